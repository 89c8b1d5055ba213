/* The interface of a capture: one way to get a target's samples and side-band records (mappings,
 * names, forks, exits and context switches) out of the kernel.
 *
 * A capture owns the kernel's events and buffers, and hands each record to the intake. The choice
 * of events, the queue, the loss ledger, /proc and the cost are shared, and are not its concern. To
 * add one, fill in a `struct capture_ops` in a folder of its own and list it in recorder.c. */
#pragma once

#include "pmu/capture/counters.h"

/* What to capture, and where it goes. All of it outlives the capture. */
struct capture_request {
	const struct kernel *kernel;
	const struct recorder_options *options;
	const struct resolved_target *target;
	const struct negotiation *negotiation; /* For events that the capture adds. */
	/* The capture may resize their stack copies, and drop a last one that is a companion. */
	event_list *events;
	bool patched;        /* The kernel has the patches in kernel/. */
	struct usage *usage; /* Lists the target's processes, from `attach` on. */
	struct intake *intake;
	struct unit_costs *unit_costs;
};

/* The first member of an implementation's own struct. */
struct capture {
	const struct capture_ops *ops;
	/* Set by `open` and `attach`. `drain` may add descriptors. */
	ARRAY(int) descriptors; /* One becomes readable when a buffer needs draining. */
	uint64_t buffer_bytes;  /* For each CPU. */
	bool has_switches;
	bool has_data_mappings;
	bool counts_without_proc; /* Its counters have the target's time and faults. */
	bool wants_lifetimes;     /* The recorder is to add up the CPU time of threads that exit. */
	/* Set by `drain`: when to drain again at the latest, or 0 for the usual pace. */
	uint64_t drain_by_ns;
};

typedef ARRAY(struct record) record_list;

/* In the order of their first call. All but `filter` and the two notes are called from one
 * thread at a time. */
struct capture_ops {
	const char *name;
	/* May be NULL. False, with the reason, if this machine or user rules it out. Only
	 * `thorough` finds all that `open` would, and takes longer. */
	bool (*check)(const struct kernel *kernel, bool thorough, struct error *error);
	bool on_cpus; /* It opens its events on CPUs whatever the target, so they are tried there.
		       */
	/* Sets up the buffers and adds them to the loss ledger, without touching the target. If
	 * this, `attach` or the first `start` fails, the next capture is tried. */
	struct capture *(*open)(const struct capture_request *request, struct error *error);
	/* Starts the side band and the counters. For a command, at its exec. */
	bool (*attach)(struct capture *capture, struct error *error);
	/* Starts sampling at the events' present rates. It is called again after they change. */
	bool (*start)(struct capture *capture, uint64_t start_ns, struct error *error);
	/* Gives every waiting record to the intake, in any order. */
	void (*drain)(struct capture *capture);
	loss_counter *count_lost;
	/* Overwrites the readings of the counters that it has. */
	void (*read_counters)(struct capture *capture, struct read_record readings[COUNTER_COUNT]);
	/* May be NULL. Follows each reading of the counters. `cpu_ns` is the target's CPU time. */
	void (*poll)(struct capture *capture, uint64_t cpu_ns, bool last);
	/* What a patched kernel has measured so far. It is not called on any other. */
	struct cost_record (*read_kernel_cost)(struct capture *capture);
	/* May be NULL, if it cannot tell. With `last`, it may wait for a measurement. */
	uint64_t (*cost_to_others_ns)(struct capture *capture, bool last);
	/* For -p and -t. */
	bool (*target_has_exited)(struct capture *capture);
	/* Stops sampling, and with `for_good` all else. What is in the buffers stays there. */
	void (*stop)(struct capture *capture, bool for_good);
	/* Gives back all that it holds in the kernel. */
	void (*detach)(struct capture *capture);
	/* May be NULL. Runs on the reader's thread, and sees the queued records in order of time.
	 * It may change the record or append others to go before it. False hides it. */
	bool (*filter)(struct capture *capture, struct record *record, record_list *before);
	/* These two may be NULL, and run on the reader's thread: see `struct source`. */
	void (*note_stack_top)(struct capture *capture, int32_t tid, struct stack_top top);
	void (*note_stack_use)(struct capture *capture, int32_t pid, uint64_t bytes);
	/* Frees it, after `detach`. */
	void (*close)(struct capture *capture);
};

extern const struct capture_ops CPU_CAPTURE;
extern const struct capture_ops THREAD_CAPTURE;

/* recorder_open, on any kernel and with any captures. The list ends in NULL. */
struct source *recorder_open_with(const struct kernel *kernel,
				  const struct capture_ops *const *captures,
				  const struct recorder_options *options, struct error *error);
