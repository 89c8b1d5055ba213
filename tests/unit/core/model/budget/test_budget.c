#include "core/query/stacks/functions.h"
#include "support/made_up.h"
#include "unit.h"

enum {
	FUNCTIONS = 200,
	MANY_FUNCTIONS = 3000,
};
#define BUDGET (2 * MIB)

static bool has_folded_row(struct made_up *made_up, uint64_t from_ns)
{
	struct selection selection = selection_all();
	selection.from_ns = from_ns;
	struct function_table table;
	functions_query(&made_up->queries, &selection, &table);
	bool found = false;
	ARRAY_EACH(row, &table.rows)
		found |= row->function == MARK_FOLDED;
	function_table_deinit(&table);
	return found;
}

START_TEST(memory_stays_flat_and_totals_stay_exact)
{
	struct made_up made_up;
	made_up_init(&made_up, FUNCTIONS, BUDGET);
	for (int round = 0; round < 100; round++) {
		made_up_add(&made_up, 3000);
		ck_assert_uint_le(profile_bytes(made_up.queries.profile), BUDGET * 5 / 4);
	}
	struct weight expected[FUNCTIONS] = {{0}};
	ARRAY_EACH(sample, &made_up.samples)
		weight_add(&expected[sample->functions[sample->depth - 1]],
			   (struct weight){1, sample->period});

	const struct selection selection = selection_all();
	struct function_table table;
	functions_query(&made_up.queries, &selection, &table);
	ck_assert_uint_eq(table.all.samples, made_up.samples.count);
	ck_assert_uint_eq(table.rows.count, FUNCTIONS + 1);
	ARRAY_EACH(row, &table.rows) {
		const uint32_t number = made_up_number(row->name);
		ck_assert_uint_eq(row->self.samples,
				  number == NO_ID ? 0 : expected[number].samples);
		ck_assert_uint_eq(row->self.period, number == NO_ID ? 0 : expected[number].period);
		if (number == 0)
			ck_assert_uint_eq(row->total.samples, made_up.samples.count);
	}
	function_table_deinit(&table);
	ck_assert(made_up.queries.profile->callers_folded);
	ck_assert(has_folded_row(&made_up, 0));
	ck_assert(!has_folded_row(&made_up, (made_up.samples.count - 100) * NS_PER_MS));
	made_up_deinit(&made_up);
}
END_TEST

static void check_own_periods(struct made_up *made_up)
{
	uint64_t expected[MANY_FUNCTIONS] = {0};
	ARRAY_EACH(sample, &made_up->samples)
		expected[sample->functions[sample->depth - 1]] += sample->period;
	const struct selection selection = selection_all();
	struct function_table table;
	functions_query(&made_up->queries, &selection, &table);
	ck_assert_uint_eq(table.all.samples, made_up->samples.count);
	ARRAY_EACH(row, &table.rows)
		if (row->function != MARK_FOLDED)
			ck_assert_uint_eq(row->self.period, expected[made_up_number(row->name)]);
	function_table_deinit(&table);
}

START_TEST(endless_threads_in_a_large_program_stay_within_the_budget)
{
	struct made_up made_up;
	made_up_init(&made_up, MANY_FUNCTIONS, 3 * BUDGET);
	for (int round = 0; round < 100; round++) {
		made_up_add(&made_up, 3000);
		made_up_replace_thread(&made_up);
		ck_assert_uint_le(profile_bytes(made_up.queries.profile), 4 * BUDGET);
	}
	check_own_periods(&made_up);
	/* One for the rounded addresses, and one for the pooled threads. */
	ck_assert_uint_eq(made_up.queries.profile->notices.count, 2);
	made_up_deinit(&made_up);
}
END_TEST

START_TEST(frames_that_no_stack_holds_are_let_go)
{
	struct made_up made_up;
	made_up_init(&made_up, MANY_FUNCTIONS, BUDGET);
	made_up.sites = 48;
	made_up_add(&made_up, 100000);
	/* Nearly every site has been seen by now, as a call and as a leaf. */
	ck_assert_uint_lt(made_up.queries.profile->code.frames.count,
			  MANY_FUNCTIONS * made_up.sites / 2);
	check_own_periods(&made_up);
	made_up_deinit(&made_up);
}
END_TEST

START_TEST(nothing_is_merged_within_the_budget)
{
	struct made_up made_up;
	made_up_init(&made_up, FUNCTIONS, BUDGET);
	made_up_add(&made_up, 3000);
	ck_assert_uint_eq(made_up.queries.profile->history.entries.count, 3000);
	ck_assert(!has_folded_row(&made_up, 0));
	made_up_deinit(&made_up);
}
END_TEST

UNIT_TESTS(frames_that_no_stack_holds_are_let_go,
	   endless_threads_in_a_large_program_stay_within_the_budget,
	   memory_stays_flat_and_totals_stay_exact, nothing_is_merged_within_the_budget)
