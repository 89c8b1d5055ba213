#include "core/model/time/pool.h"

#define SHORTEST_STEP_NS (100 * NS_PER_MS)

enum {
	MOST_STEPS = 128
};

static uint64_t cell_end(uint64_t step_ns, const struct digest_options *range, uint64_t time_ns)
{
	const uint64_t start_ns = time_ns - time_ns % step_ns;
	uint64_t end_ns = start_ns + MIN(step_ns, UINT64_MAX - start_ns);
	if (range->wanted && range->from_ns > time_ns)
		end_ns = MIN(end_ns, range->from_ns);
	return range->wanted && range->to_ns > time_ns ? MIN(end_ns, range->to_ns) : end_ns;
}

uint64_t pool_step_end(const struct pool *pool, const struct digest_options *range,
		       uint64_t from_ns)
{
	return cell_end(MAX(pool->step_ns, SHORTEST_STEP_NS), range, from_ns);
}

static void place(struct pool *pool, const struct digest_options *range, struct pool_step step)
{
	const uint64_t end_ns = pool_step_end(pool, range, step.from_ns);
	const size_t after = ARRAY_COUNT_WHILE(known, &pool->steps, known->from_ns < end_ns);
	if (after && pool_step_end(pool, range, pool->steps.items[after - 1].from_ns) == end_ns) {
		struct pool_step *sum = &pool->steps.items[after - 1];
		sum->from_ns = MIN(sum->from_ns, step.from_ns);
		sum->to_ns = MAX(sum->to_ns, step.to_ns);
		for (size_t value = 0; value < POOL_VALUE_COUNT; value++)
			sum->values[value] += step.values[value];
		return;
	}
	ARRAY_INSERT(&pool->steps, after, step);
}

void pool_add(struct pool *pool, const struct digest_options *range, const struct pool_step *step)
{
	if (step->to_ns <= step->from_ns)
		return;
	pool->step_ns = MAX(pool->step_ns, SHORTEST_STEP_NS);
	place(pool, range, *step);
	while (pool->steps.count > MOST_STEPS ||
	       (step->to_ns - step->from_ns > pool->step_ns && pool->step_ns <= UINT64_MAX / 2)) {
		const size_t count = pool->steps.count;
		pool->step_ns *= 2;
		pool->steps.count = 0;
		for (size_t index = 0; index < count; index++)
			place(pool, range, pool->steps.items[index]);
	}
}

static uint64_t total_before(const struct pool *pool, size_t value, uint64_t time_ns)
{
	uint64_t total = 0;
	ARRAY_EACH(step, &pool->steps) {
		if (step->from_ns >= time_ns)
			break;
		total += time_ns >= step->to_ns
				 ? step->values[value]
				 : units_scale(step->values[value], time_ns - step->from_ns,
					       step->to_ns - step->from_ns);
	}
	return total;
}

static uint64_t excess(const struct pool *pool, size_t gained, size_t lost, uint64_t from_ns,
		       uint64_t to_ns)
{
	const uint64_t total = from_ns < to_ns ? total_before(pool, gained, to_ns) : 0;
	const uint64_t earlier = total_before(pool, lost, from_ns);
	return total - MIN(total, earlier);
}

struct track_point pool_between(const struct pool *pool, uint64_t from_ns, uint64_t to_ns)
{
	struct track_point growth = {
		.time_ns = excess(pool, POOL_LIVED_NS, POOL_LIVED_NS, from_ns, to_ns)};
	for (size_t value = 0; growth.time_ns && value < TRACK_VALUES; value++)
		growth.values[value] = excess(pool, value, value, from_ns, to_ns);
	return growth;
}

uint64_t pool_threads_between(const struct pool *pool, uint64_t from_ns, uint64_t to_ns)
{
	return excess(pool, POOL_THREADS_BORN, POOL_THREADS_ENDED, from_ns, to_ns);
}

uint64_t pool_processes_between(const struct pool *pool, uint64_t from_ns, uint64_t to_ns)
{
	return excess(pool, POOL_PROCESSES_BORN, POOL_PROCESSES_ENDED, from_ns, to_ns);
}
