/* The collector runs a capture: it drains the buffers into the queue, polls the counters, and
 * reports losses, cost and status. It touches no file but a few small ones in /proc. */
#pragma once

#include "pmu/capture/capture.h"
#include "pmu/cost/overhead_limit.h"
#include "pmu/target/command.h"

struct collector {
	struct capture_request request;
	struct capture *capture;
	const struct launched_command *command; /* Its pid is 0 if there is none. */
	struct usage usage;
	struct intake intake;
	uint64_t counters[COUNTER_COUNT]; /* At the last poll. */
	struct unit_costs unit_costs;
	struct total_cost total_cost;
	struct overhead_limit overhead_limit;
	uint64_t start_ns;
	uint64_t end_ns;     /* UNKNOWN if there is no --duration. */
	int stop_descriptor; /* Any thread may signal it to end the run. */
	/* The outcome, once the queue has ended. */
	int command_status;
	atomic_bool has_generated_code; /* Set by the reader. */
	bool failed;
	struct error failure;
};

/* Starts sampling. It fills in the request from `patched` on. After a failure, `capture` is NULL if
 * the target has not been touched. Call collector_deinit whatever the result. */
bool collector_init(struct collector *collector, const struct capture_ops *ops,
		    struct capture_request request, const struct launched_command *command,
		    struct queue *queue, struct error *error);
void collector_deinit(struct collector *collector);

/* Empties the buffers once. For the time before collector_run. */
void collector_drain(void *collector);

/* The body of its thread, given the collector. It ends the queue when the run is over. */
void *collector_run(void *context);
