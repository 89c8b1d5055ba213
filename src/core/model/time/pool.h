/* What many threads did before they exited, added up in steps of time. The steps grow longer as the
 * pool grows, and never reach across an end of a digest's range. All zeroes is an empty pool. */
#pragma once

#include "core/base/array.h"
#include "core/model/time/digest.h"
#include "core/record/record.h"

/* The first four are those of a thread's track. */
enum pool_value {
	POOL_LIVED_NS = TRACK_VALUES,
	POOL_THREADS_BORN,
	POOL_THREADS_ENDED,
	POOL_PROCESSES_BORN,
	POOL_PROCESSES_ENDED,
	POOL_VALUE_COUNT
};

struct pool_step {
	uint64_t from_ns; /* From the start of sampling. */
	uint64_t to_ns;
	uint64_t values[POOL_VALUE_COUNT];
};

struct pool {
	ARRAY(struct pool_step) steps; /* In order of time. */
	uint64_t step_ns;
};

/* Where a step that starts at this time has to end. */
uint64_t pool_step_end(const struct pool *pool, const struct digest_options *range,
		       uint64_t from_ns);

void pool_add(struct pool *pool, const struct digest_options *range, const struct pool_step *step);

/* The growth of the threads' tracks. Its time_ns is how long they lived within the range. */
struct track_point pool_between(const struct pool *pool, uint64_t from_ns, uint64_t to_ns);

/* How many threads lived within the range, and how many processes that were pooled whole. */
uint64_t pool_threads_between(const struct pool *pool, uint64_t from_ns, uint64_t to_ns);
uint64_t pool_processes_between(const struct pool *pool, uint64_t from_ns, uint64_t to_ns);
