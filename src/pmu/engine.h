/* The state of one recording, shared by the parts that set it up and the collector thread, which
 * alone touches it from engine_start until the queue ends. */
#pragma once

#include "pmu/capture/stack_tops.h"
#include "pmu/capture/threads/attachment.h"
#include "pmu/capture/threads/run_time.h"
#include "pmu/capture/threads/spawners.h"
#include "pmu/cost/patches.h"
#include "pmu/cost/prices.h"
#include "pmu/events/plan.h"
#include "pmu/target/command.h"
#include "pmu/target/usage.h"

/* Records that did not arrive, not yet told. */
struct pending_loss {
	bool open;
	bool exact;
	uint64_t from_ns;
	uint64_t to_ns;
};

/* One CPU's ring and its part of the ledger. */
struct channel {
	struct ring ring;
	uint64_t last_record_ns;
	uint64_t told;      /* The sum of the ring's LOST records. */
	uint64_t accounted; /* The lost counters' sum at the last look. */
	struct pending_loss lost;
	struct pending_loss dropped;
	uint64_t last_switch_stream;
	pid_t last_switch_tid;
	struct pending_loss timed; /* `lost`, as a patched kernel timed it. */
	uint64_t timed_total;      /* How far up the ring's count of losses `timed` reaches. */
	uint64_t settled_ns;       /* The end of the last gap that was told. */
	struct tally {
		uint64_t lost; /* Its counter at the last look. */
		uint64_t dropped;
	} * tallies; /* One for each event, and a last one for the side band. */
};

struct polled_counter {
	const char *name;
	uint64_t value; /* At the last poll. */
};

/* A count of something that costs the target time. */
struct bill {
	uint64_t count;
	uint64_t priced_count;
	uint64_t ns; /* What those cost, each at the price of its time. */
};

struct event_cost {
	struct bill samples;     /* Kept, lost or dropped. */
	uint64_t samples_before; /* At the start of the window that the budget is held over. */
};

struct engine {
	const struct kernel *kernel;
	struct recorder_options options; /* Its texts are gone once recorder_open returns. */
	struct target_scope scope;
	struct child child;
	struct text_pool texts;
	struct queue queue;
	struct stack_tops stack_tops;
	event_list events;
	struct perf_event_attr tracker;
	bool has_tracker; /* Otherwise the first event carries the side band, to save descriptors.
			   */

	struct wire_format format;
	ARRAY(struct channel) channels;
	ARRAY(struct ring) exit_rings;
	struct map exit_sums;       /* By tid, until every CPU has given its part. */
	struct attachment tracking; /* The counters and the side band. */
	struct attachment sampling; /* Opened anew when the rate changes. */
	struct usage usage;
	struct spawners spawners;
	struct run_time run_time;
	uint64_t wanted_ring_bytes; /* More than the rings have, if locked memory was short. */

	uint64_t clock_shift_ns;
	uint64_t start_ns;
	uint64_t end_ns; /* UNKNOWN if there is no --duration. */
	uint64_t next_settle_ns;
	uint64_t switches_out;
	uint64_t exit_count;
	bool told_brevity;
	uint64_t side_band_records;
	bool side_band_lost;
	bool told_side_band_lost;

	ARRAY(struct polled_counter) counters;
	uint64_t cpu_ns; /* The target's, at the last poll. */
	uint64_t cpu_before_ns;
	bool told_over_budget;
	struct event_cost *costs;
	struct bill operations[OPERATION_COUNT];
	struct cost_record
		retired_cost; /* By a patched kernel: of the samplers that were closed. */
	struct prices prices;

	int stop_descriptor;
	int command_status;
	bool failed;
	struct error failure;
};

/* engine.c. Call engine_deinit whatever engine_init returns. Sampling runs once it succeeds. */
bool engine_init(struct engine *engine, const struct kernel *kernel,
		 const struct recorder_options *options, struct error *error);
void engine_deinit(struct engine *engine);
/* Closes the events and rings. */
void engine_detach(struct engine *engine);
struct record engine_describe_event(struct engine *engine, uint32_t number, uint64_t time_ns);

/* attach.c */
bool attach_rings(struct engine *engine, struct error *error);
/* Where the rings have left no locked memory to calibrate with, lends one of them for that. */
bool attach_lend_ring(struct engine *engine, struct error *error);
/* The descriptors from this one up are left for the files that the rest of ptop reads. */
int attach_descriptor_limit(void);
bool attach_tracking(struct engine *engine, struct error *error);
/* The first time, a command's events wait for its exec. */
bool attach_sampling(struct engine *engine, bool first, struct error *error);

/* collector.c. The thread's body, and one visit to every ring. */
void *collector_run(void *context);
void collector_drain(struct engine *engine);

/* loss.c. Every sample that was raised is queued, or in exactly one LOSS record. */
void loss_note_lost(struct channel *channel, const struct record *record);
void loss_note_dropped(struct channel *channel, const struct record *record);
/* Call after giving a ring's room back, with how much of it was in use. */
void loss_note_fill(struct channel *channel, uint64_t used_bytes);
/* New kernels also count as lost the ticks that a late timer skips, as when a virtual CPU is held
 * up. Those never were samples, so what the counters gain while the rings have room is left out. */
void loss_discount_missed_ticks(struct engine *engine);
bool loss_has_gaps(const struct engine *engine);
/* Tells of the open gaps. With `closing`, the samplers are off and their counters are final. */
void loss_settle(struct engine *engine, bool closing);

/* polling.c */
void polling_add_columns(struct engine *engine);
void polling_poll(struct engine *engine);
/* At the last poll. */
uint64_t polling_switches(const struct engine *engine);

/* exits.c */
void exits_add_columns(struct engine *engine, size_t thread_count);
void exits_open_rings(struct engine *engine);
void exits_take(struct engine *engine, struct record *read);
/* Warns once if threads are too brief for a timer that has no row for unsampled time. */
void exits_check_brevity(struct engine *engine);

/* cost.c */
void cost_init(struct engine *engine);
void cost_deinit(struct engine *engine);
/* Takes each record of the side band. */
void cost_note(struct engine *engine, struct channel *channel, const struct record *record,
	       uint64_t stream_id);
/* With `closing`, waits for the calibration. */
void cost_report(struct engine *engine, bool closing);
/* Call before closing the samplers. */
void cost_retire_samplers(struct engine *engine);

/* budget.c */
void budget_start(struct engine *engine);
/* Lowers the rates if --max-overhead calls for it. True if the events must be opened anew. */
bool budget_hold(struct engine *engine);
/* Warns once if the cost so far is over the budget for good. */
void budget_check(struct engine *engine, const struct cost_record *cost, bool closing);
/* The most that any one share may keep, if all together are to be `total`, which is less than now.
 */
double budget_ceiling(const double *shares, size_t count, double total);

/* recorder.c: recorder_open, on any kernel. */
struct source *recorder_open_on(const struct kernel *kernel, const struct recorder_options *options,
				struct error *error);
