/* The bodies of ptop's records about a run as a whole: its machine, warnings, progress and cost. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	LIMIT_CPUS = 1 << 16
};

enum architecture {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_AARCH64,
	ARCH_I386,
	ARCH_ARM
};

/* The first record of every source. Texts are "" and sizes 0 where unknown. */
struct run_record {
	uint64_t start_ns; /* When sampling began; UNKNOWN means at the first sample. */
	uint64_t date_ns;  /* The same moment, since 1970; or 0. */
	enum architecture architecture;
	const char *target; /* As the header shows it: "postgres 4121", "all CPUs". */
	const char *host;
	const char *kernel_release;
	const char *capture;        /* "cpus" or "threads". */
	const char *capture_reason; /* Why a better one was passed over. */
	uint64_t page_bytes;
	uint64_t huge_page_bytes;
	uint64_t ring_bytes;
	uint32_t cpu_count;
	bool timed;       /* Samples have times. */
	bool counts_loss; /* False where loss cannot be known, as in folded stacks. */
	bool system_wide;
	bool has_switches; /* SWITCH records are on. */
};

/* A warning for the user, in whole sentences. Repeats are shown once. */
struct notice_record {
	const char *text;
	bool tells_of_damage; /* A part of the recording had to be left out. */
};

/* A live run's heartbeat: several a second, even when the target sleeps, and one at the end.
 * Times are totals since the start, or UNKNOWN. */
struct status_record {
	uint64_t target_user_ns; /* The target's CPU time by the scheduler's own account. */
	uint64_t target_system_ns;
	uint64_t self_ns; /* ptop's CPU time, and its stages. */
	uint64_t collect_ns;
	uint64_t analyse_ns;
	uint64_t draw_ns;
	uint64_t memory_bytes;
	uint64_t memory_budget_bytes;
	uint64_t ring_peak_bytes;
	bool target_exited;
	bool side_band_lost; /* At any time so far: some context switches may be missing. */
};

enum cost_part {
	COST_SAMPLING,
	COST_SIDE_BAND,
	COST_MULTIPLEXING,
	COST_BIRTHS, /* Copying the events to each new thread or child, and freeing them. */
	COST_PART_COUNT
};

/* What profiling has cost the target since the start. Parts not measured are UNKNOWN. */
struct cost_record {
	bool from_kernel; /* It measured a part. Otherwise all is an estimate from calibration. */
	uint64_t count[COST_PART_COUNT];
	uint64_t ns[COST_PART_COUNT];
	/* With `from_kernel`: how much of `ns` the kernel cannot see, and calibration added. */
	uint64_t estimated_ns[COST_PART_COUNT];
	uint64_t others_ns; /* An estimate of what other programs on its CPUs have lost. */
};

/* How much the target has run, in the unit of record.event. Capture compares it with the samples'
 * periods to find the time that no sample covers. */
struct run_time_record {
	uint64_t amount; /* Since the first reading. */
	/* About how much of it the event could not sample: in a hidden kernel, or late in exits. */
	uint64_t hidden;
	uint64_t cpu_ns;
	bool last;
};
