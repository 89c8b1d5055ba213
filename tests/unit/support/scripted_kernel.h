/* A kernel that follows a script, for the hardware and the kernel versions that are not at hand.
 * It has four CPUs. On a hybrid or big.LITTLE one, 0 and 1 are large and 2 and 3 small. */
#pragma once

#include "pmu/capture/capture.h"

enum script_pmu {
	PMU_NONE,
	PMU_INTEL,
	PMU_AMD,
	PMU_AMD_IBS,
	PMU_ARM,
	PMU_APPLE,
	PMU_HYBRID,
	PMU_BIG_LITTLE,
};

enum {
	SCRIPT_CPUS = 4,
	SCRIPT_EVENT_LIMIT = 4096,
	TYPE_LITTLE = 8,
	TYPE_BIG = 9,
	TYPE_ATOM = 10,
	TYPE_IBS = 11,
};

/* All zeroes is a new kernel with no PMU, run as root. */
struct script {
	enum script_pmu pmu;
	unsigned most_precise; /* Intel's. */
	unsigned version;      /* 510 for 5.10. */
	bool unprivileged;
	int paranoid_level;
	size_t descriptor_limit;
	size_t locked_limit_bytes;
	pid_t exited_tid;
	/* With `interrupts`, a thread that samples itself does get samples, if its event counts on
	 * `own_cpu`. Otherwise it gets none. */
	bool interrupts;
	int own_cpu;
};

struct script_event {
	struct perf_event_attr attr;
	pid_t tid;
	int cpu;
	unsigned long flags;
	int leader;
	int descriptor; /* -1 once closed. */
	bool disabled;
	uint64_t id;
	struct script_event *output;
	uint64_t value;
	uint64_t lost;
	uint64_t running_ns; /* Of one that carries the side band. */
	struct perf_event_mmap_page *page;
	uint64_t ring_bytes;
	uint64_t unannounced; /* Losses that no LOST record has told of yet. */
};

const struct kernel *script_start(struct script wanted);
/* Fails the test if anything is still open or mapped. */
void script_finish(void);

/* The open event on this CPU with this type and config, or NULL. */
struct script_event *script_find(int cpu, uint32_t type, uint64_t config);
/* The same, where a precise and a plain one may both be open. */
struct script_event *script_find_precise(int cpu, uint32_t type, uint64_t config, bool precise);
/* The part of its time on this CPU for which the event counts: 0 if it is bound to another kind of
 * core, and less than 1 if it takes turns on IBS. */
double script_running_share(const struct script_event *event, int cpu);
/* The event that carries a CPU's side band. */
struct script_event *script_tracker(int cpu);
/* The one that records its context switches, which may be the same. */
struct script_event *script_switcher(int cpu);

/* Writes a record as the kernel would, or loses it if the ring is full. A time of 0 is now. */
bool script_emit(struct script_event *event, struct record record);

extern const struct capture_ops *const SCRIPT_CAPTURES[];

/* Options that sample this process. */
struct recorder_options script_options(const char *events);

/* Waits for the next record of a kind. False at the end. */
bool script_next(struct source *source, enum record_kind kind, struct record *record);
