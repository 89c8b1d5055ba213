#include "core/query/stacks/functions.h"
#include "core/query/time/timeline.h"
#include "support/made_up.h"
#include "unit.h"

static struct selection start(struct made_up *made_up, uint64_t from_ns, uint64_t to_ns)
{
	made_up->queries.profile->options.digest = (struct digest_options){true, from_ns, to_ns};
	struct selection selection = selection_all();
	selection.from_ns = from_ns;
	selection.to_ns = to_ns;
	return selection;
}

static bool is_selected(const struct plain_sample *sample, const struct selection *selection)
{
	return sample->time_ns >= selection->from_ns && sample->time_ns < selection->to_ns;
}

static void check_functions(struct made_up *made_up, const struct selection *selection)
{
	AUTO_FREE struct weight *own = memory_zeroed(made_up->function_count, sizeof *own);
	uint64_t samples = 0;
	ARRAY_EACH(sample, &made_up->samples) {
		if (!is_selected(sample, selection))
			continue;
		weight_add(&own[sample->functions[sample->depth - 1]],
			   (struct weight){1, sample->period});
		samples++;
	}
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(&made_up->queries, selection, &table);
	ck_assert_uint_eq(table.all.samples, samples);
	ARRAY_EACH(row, &table.rows) {
		if (row->function == MARK_FOLDED)
			continue;
		ck_assert_uint_eq(row->self.samples, own[made_up_number(row->name)].samples);
		ck_assert_uint_eq(row->self.period, own[made_up_number(row->name)].period);
	}
}

static void check_timeline(struct made_up *made_up, const struct selection *selection)
{
	const struct range range = range_of(made_up->queries.profile, selection);
	const uint64_t step_ns =
		MAX(DIGEST_SHORTEST_STEP_NS,
		    timeline_round_up((range.to_ns - range.from_ns) / DIGEST_MOST_STEPS + 1));
	CLEANUP(timeline_deinit) struct timeline timeline;
	timeline_query(&made_up->queries, selection, step_ns, DIGEST_MOST_STEPS, &timeline);
	ck_assert_uint_gt(timeline.cells.count, 0);
	struct weight expected[DIGEST_MOST_STEPS] = {{0}};
	ARRAY_EACH(sample, &made_up->samples)
		if (is_selected(sample, selection))
			weight_add(&expected[MIN((sample->time_ns - range.from_ns) / step_ns,
						 timeline.cells.count - 1)],
				   (struct weight){1, sample->period});
	for (size_t index = 0; index < timeline.cells.count; index++) {
		ck_assert_uint_eq(timeline.cells.items[index].weight.samples,
				  expected[index].samples);
		ck_assert_uint_eq(timeline.cells.items[index].weight.period,
				  expected[index].period);
	}
}

START_TEST(more_of_the_same_stacks_take_no_more_memory)
{
	struct made_up made_up;
	made_up_init(&made_up, 1, 0);
	made_up.step_ns = NS_PER_S;
	const struct selection selection = start(&made_up, 0, UNKNOWN);
	const struct profile *profile = made_up.queries.profile;
	for (int round = 0; round < 40; round++) {
		made_up_add(&made_up, 10000);
		ck_assert_uint_lt(profile_bytes(profile), 2 * MIB);
		ck_assert_uint_le(profile->digest.series.items[DIGEST_EVENT(0)].count,
				  10 * DIGEST_MOST_STEPS);
	}
	ck_assert(!profile->callers_folded);
	check_functions(&made_up, &selection);
	check_timeline(&made_up, &selection);
	made_up_deinit(&made_up);
}

/* Runs from a minute to a month, and in every other one the budget folds stacks too. */
START_TEST(any_range_and_its_timeline_are_exact)
{
	enum {
		SAMPLES = 50000
	};
	uint64_t seed = 5;
	for (int round = 0; round < 12; round++) {
		struct made_up made_up;
		made_up_init(&made_up, round % 2 ? 40 : 2, round % 2 ? MIB : 0);
		made_up.step_ns = (NS_PER_MS + unit_random(&seed) % NS_PER_MS) << (round * 4 / 3);
		const uint64_t third_ns = made_up.step_ns * SAMPLES / 3;
		const uint64_t from_ns = round % 3 ? unit_random(&seed) % third_ns : 0;
		const uint64_t to_ns =
			round % 4 ? third_ns + unit_random(&seed) % (3 * third_ns) : UNKNOWN;
		const struct selection selection = start(&made_up, from_ns, to_ns);
		made_up_add(&made_up, SAMPLES);
		ck_assert_uint_lt(made_up.queries.profile->history.entries.count, SAMPLES);
		check_functions(&made_up, &selection);
		check_timeline(&made_up, &selection);
		made_up_deinit(&made_up);
	}
}

START_TEST(a_sum_has_the_time_of_its_last_sample)
{
	CLEANUP(history_deinit) struct history history = {0};
	const uint32_t stacks[] = {1, 1, 1, 2, 1, 2, 2, 1, 1};
	for (uint32_t index = 0; index < COUNT_OF(stacks); index++)
		history_append(
			&history,
			&(struct entry){.time_ns = index, .samples = 1, .stack = stacks[index]});
	history_sum(&history, 2, 7);
	const struct entry sums[] = {{.time_ns = 1, .samples = 2, .stack = 1},
				     {.time_ns = 4, .samples = 2, .stack = 1},
				     {.time_ns = 6, .samples = 3, .stack = 2},
				     {.time_ns = 8, .samples = 2, .stack = 1}};
	ck_assert_uint_eq(history.entries.count, COUNT_OF(sums));
	ck_assert_mem_eq(history.entries.items, sums, sizeof sums);
}

UNIT_TESTS(more_of_the_same_stacks_take_no_more_memory, any_range_and_its_timeline_are_exact,
	   a_sum_has_the_time_of_its_last_sample)
