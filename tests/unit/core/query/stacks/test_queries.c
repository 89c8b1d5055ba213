/* Each query against a count of the plain samples. Few functions make for much recursion. */
#include "core/query/stacks/calls.h"
#include "core/query/stacks/calltree.h"
#include "core/query/stacks/diff.h"
#include "core/query/stacks/trends.h"
#include "support/made_up.h"
#include "unit.h"

enum {
	FUNCTIONS = 6
};

static bool has_call(const struct plain_sample *sample, uint32_t caller, uint32_t callee)
{
	for (uint32_t level = 0; level < sample->depth; level++)
		if (sample->functions[level] == callee &&
		    (caller == NO_ID || (level && sample->functions[level - 1] == caller)))
			return true;
	return false;
}

static bool is_selected(const struct made_up *made_up, const struct selection *selection,
			const struct plain_sample *sample)
{
	const struct function *functions = made_up->queries.profile->code.functions.items;
	return sample->time_ns >= selection->from_ns && sample->time_ns < selection->to_ns &&
	       (selection->cpu == NO_CPU || selection->cpu == sample->cpu) &&
	       (selection->function == NO_ID ||
		has_call(sample, NO_ID, made_up_number(functions[selection->function].name)));
}

static uint64_t count_calls(const struct made_up *made_up, const struct selection *selection,
			    uint32_t caller, uint32_t callee)
{
	uint64_t period = 0;
	ARRAY_EACH(sample, &made_up->samples)
		period +=
			is_selected(made_up, selection, sample) && has_call(sample, caller, callee)
				? sample->period
				: 0;
	return period;
}

static uint64_t count_path(const struct made_up *made_up, const struct selection *selection,
			   const uint32_t *path, uint32_t length, bool bottom_up)
{
	uint64_t period = 0;
	ARRAY_EACH(sample, &made_up->samples) {
		bool follows = length <= sample->depth && is_selected(made_up, selection, sample);
		for (uint32_t level = 0; follows && level < length; level++)
			follows =
				sample->functions[bottom_up ? sample->depth - 1 - level : level] ==
				path[level];
		period += follows ? sample->period : 0;
	}
	return period;
}

static void check_functions(struct made_up *made_up, const struct selection *selection)
{
	struct function_table table;
	functions_query(&made_up->queries, selection, &table);
	ck_assert_uint_eq(table.all.period, count_path(made_up, selection, NULL, 0, false));
	uint64_t self = 0;
	ARRAY_EACH(row, &table.rows) {
		const uint32_t number = made_up_number(row->name);
		self += row->self.period;
		ck_assert_uint_eq(row->self.period,
				  count_path(made_up, selection, &number, 1, true));
		ck_assert_uint_eq(row->total.period,
				  count_calls(made_up, selection, NO_ID, number));
		struct calls calls;
		calls_query(&made_up->queries, selection, row->function, &calls);
		uint64_t by_caller[FUNCTIONS] = {0};
		ARRAY_EACH(caller, &calls.callers)
			by_caller[made_up_number(caller->name)] = caller->weight.period;
		for (uint32_t caller = 0; caller < FUNCTIONS; caller++)
			ck_assert_uint_eq(by_caller[caller],
					  count_calls(made_up, selection, caller, number));
		calls_deinit(&calls);
	}
	ck_assert_uint_eq(self, table.all.period);
	function_table_deinit(&table);
}

static void check_tree(struct made_up *made_up, const struct selection *selection, bool bottom_up)
{
	struct calltree tree;
	calltree_query(&made_up->queries, selection,
		       &(struct calltree_request){
			       .bottom_up = bottom_up, .least_share = 0.01, .search = "F3"},
		       &tree);
	ck_assert_uint_eq(tree.matched.period, count_calls(made_up, selection, NO_ID, 3));
	const struct selection everything = selection_all();
	AUTO_FREE struct weight *overall = memory_zeroed(tree.nodes.count, sizeof *overall);
	calltree_weigh(&made_up->queries, &everything, bottom_up, &tree, overall);
	uint32_t path[MADE_UP_DEPTH + 1];
	ARRAY_EACH(node, &tree.nodes) {
		path[node->depth] = made_up_number(node->name);
		ck_assert_uint_eq(node->total.period,
				  count_path(made_up, selection, path + 1, node->depth, bottom_up));
		ck_assert_uint_eq(
			overall[node - tree.nodes.items].period,
			count_path(made_up, &everything, path + 1, node->depth, bottom_up));
		const struct calltree_node *parent =
			node->depth ? &tree.nodes.items[node->parent] : node;
		ck_assert_uint_ge(node->before, parent->before);
		ck_assert_uint_le(node->before + node->total.period,
				  parent->before + parent->total.period);
	}
	calltree_deinit(&tree);
}

START_TEST(sums_follow_a_growing_profile_and_a_moving_selection)
{
	struct made_up made_up;
	made_up_init(&made_up, FUNCTIONS, 0);
	struct selection selection = selection_all();
	uint64_t seed = 2;
	for (int round = 0; round < 60; round++) {
		made_up_add(&made_up, 20);
		selection.from_ns += unit_random(&seed) % 25 * NS_PER_MS;
		if (round % 6 == 5) {
			selection.from_ns = unit_random(&seed) % made_up.samples.count * NS_PER_MS;
			selection.to_ns =
				round % 4 == 1 ? selection.from_ns + 100 * NS_PER_MS : UNKNOWN;
			selection.cpu = (int32_t)(unit_random(&seed) % 3) - 1;
			selection.function = unit_random(&seed) % 2
						     ? NO_ID
						     : MARK_COUNT + unit_random(&seed) % FUNCTIONS;
		}
		check_functions(&made_up, &selection);
		check_tree(&made_up, &selection, round % 2);
	}
	made_up_deinit(&made_up);
}
END_TEST

START_TEST(a_zoom_keeps_only_its_ancestors_and_its_own_tree)
{
	struct made_up made_up;
	made_up_init(&made_up, FUNCTIONS, 0);
	made_up_add(&made_up, 500);
	const struct selection selection = selection_all();
	const uint32_t zoom[] = {MARK_COUNT, MARK_COUNT + 2, MARK_FOLDED};
	struct calltree tree;
	calltree_query(&made_up.queries, &selection,
		       &(struct calltree_request){.zoom = zoom, .zoom_length = 3}, &tree);
	ck_assert_uint_eq(tree.zoomed, 2);
	ck_assert_uint_eq(tree.nodes.items[2].function, zoom[1]);
	ck_assert_uint_gt(tree.nodes.count, 3);
	for (size_t index = 3; index < tree.nodes.count; index++)
		ck_assert_uint_gt(tree.nodes.items[index].depth, 2);
	calltree_deinit(&tree);
	made_up_deinit(&made_up);
}
END_TEST

START_TEST(the_same_change_is_noise_in_a_short_run_and_not_in_a_long_one)
{
	const struct change brief = diff_change((struct weight){10, 10}, (struct weight){100, 100},
						(struct weight){30, 30}, (struct weight){200, 200});
	const struct change thorough =
		diff_change((struct weight){1000, 1000}, (struct weight){10000, 10000},
			    (struct weight){3000, 3000}, (struct weight){20000, 20000});
	ck_assert_double_eq_tol(brief.points, 5, 1e-9);
	ck_assert_double_eq_tol(thorough.points, 5, 1e-9);
	ck_assert(brief.within_noise);
	ck_assert(!thorough.within_noise);
}
END_TEST

UNIT_TESTS(sums_follow_a_growing_profile_and_a_moving_selection,
	   a_zoom_keeps_only_its_ancestors_and_its_own_tree,
	   the_same_change_is_noise_in_a_short_run_and_not_in_a_long_one)
