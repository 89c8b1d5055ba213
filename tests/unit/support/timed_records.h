/* Profiles written out record by record. Times are milliseconds from the start of sampling. */
#pragma once

#include "core/query/queries.h"

#define MS NS_PER_MS
#define START_NS (50 * NS_PER_S)
#define TEXT UINT64_C(0x40000000)

enum {
	PID = 100,
	CLOCK_EVENT = 0,
	WAIT_EVENT = 1,
	/* Functions lie a page apart from TEXT on, and those before UNNAMED are called f0, f1, ...
	 */
	UNNAMED = 200,
};

/* Samples of the clock stand for 1 ms each. */
struct queries timed_start(bool has_switches, uint64_t budget_bytes);
void timed_end(struct queries *queries);

struct record timed_record(enum record_kind kind, uint64_t ms, int32_t tid);
void timed_add(struct queries *queries, struct record record);

struct record timed_sample(uint64_t ms, int32_t tid, uint32_t function);
void timed_run(struct queries *queries, uint64_t ms, int32_t tid);
void timed_preempt(struct queries *queries, uint64_t ms, int32_t tid);
void timed_block(struct queries *queries, uint64_t ms, int32_t tid);
/* An off-cpu sample. */
void timed_leave(struct queries *queries, uint64_t ms, int32_t tid, uint32_t function);
void timed_lose(struct queries *queries, uint64_t from_ms, uint64_t to_ms, int32_t cpu,
		uint64_t count);
void timed_throttle(struct queries *queries, enum record_kind kind, uint64_t ms, uint64_t stream);
void timed_status(struct queries *queries, uint64_t ms, uint64_t user_ms, uint64_t system_ms);
void timed_poll(struct queries *queries, uint64_t ms, const char *name, uint64_t value,
		uint64_t running_ms);

struct selection timed_range(uint64_t from_ms, uint64_t to_ms);
