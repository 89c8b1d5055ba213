/* What a run measured beside its samples: where they are missing, what they cost, and counters.
 * Times count from the start of sampling. */
#pragma once

#include "core/base/map.h"
#include "core/model/time/clock.h"
#include "core/model/time/digest.h"
#include "core/record/record.h"

enum gap_kind {
	GAP_RING = LOSS_RING,
	GAP_HARDWARE = LOSS_HARDWARE,
	GAP_DROPPED = LOSS_DROPPED,
	GAP_THROTTLED,
	GAP_KIND_COUNT,
};

/* A stretch on one CPU in which samples are missing. Close neighbours are joined into one. */
struct gap {
	enum gap_kind kind;
	int32_t cpu;
	uint64_t from_ns; /* Both UNKNOWN if the records have no times. */
	uint64_t to_ns;
	uint64_t amount; /* Records; for GAP_THROTTLED, nanoseconds. */
	bool exact;      /* Otherwise its ends are bounds. */
};

struct open_throttle {
	uint64_t stream_id;
	uint64_t from_ns;
	int32_t tid;
	int32_t cpu;
};

/* The values of the tracks. Those of `cost` are the parts of enum cost_part. */
enum {
	COUNTER_VALUE,
	COUNTER_ENABLED_NS, /* Both stay 0 if they were not read. */
	COUNTER_RUNNING_NS,
};
enum {
	TARGET_USER_NS,
	TARGET_SYSTEM_NS
};

struct counter {
	char *name;
	int32_t pid;
	int32_t tid;
	struct track polled;
	uint64_t exited_value; /* The sum of its exit_reads, forgotten ones included. */
	uint64_t exited_threads;
};

/* The final count of a thread. */
struct exit_read {
	struct track_point point;
	uint32_t counter;
	int32_t pid;
	int32_t tid;
};

#define LEDGER_FIRST_JOIN_NS (50 * NS_PER_MS)

/* Set the first three members, and leave the rest zero. */
struct ledger {
	const struct digest *digest;
	uint64_t budget_bytes;
	uint64_t join_ns; /* Gaps this close are joined. It doubles when there are too many. */
	bool system_wide;
	bool thinned;           /* Older readings were averaged, to stay within the budget. */
	ARRAY(struct gap) gaps; /* In the order in which they became known. */
	ARRAY(struct open_throttle) throttles;
	ARRAY(struct counter) counters;
	ARRAY(struct exit_read) exit_reads;
	struct track target;
	struct track cost;
	struct status_record latest_status; /* Valid if has_status. */
	struct cost_record latest_cost;     /* Valid if cost has points. */
	uint64_t status_ns;
	bool has_status;
	struct map latest_gaps; /* By kind and CPU, counted from 1. */
	size_t gaps_after_joining;
};

void ledger_deinit(struct ledger *ledger);
size_t ledger_bytes(const struct ledger *ledger);

/* Takes any record, and keeps what is of use. */
void ledger_add(struct ledger *ledger, struct run_clock clock, const struct record *record);

/* Ends the throttling that no record will end. */
void ledger_finish(struct ledger *ledger, uint64_t now_ns);

/* NULL if it was never read. */
const struct counter *ledger_counter(const struct ledger *ledger, const char *name);
