#include "core/query/stacks/paths.h"

#include "core/query/stacks/stack_sums.h"

void paths_free(struct paths *paths)
{
	if (!paths)
		return;
	stacks_deinit(&paths->tree);
	ARRAY_FREE(&paths->links);
	ARRAY_FREE(&paths->path_of_stack);
	for (size_t index = 0; index < COUNT_OF(paths->weights); index++)
		ARRAY_FREE(&paths->weights[index].totals);
	free(paths);
}

static struct paths *add_new_stacks(struct queries *queries)
{
	const struct profile *profile = queries->profile;
	struct paths *paths = queries->paths;
	if (!paths || paths->revision != profile->revision) {
		paths_free(paths);
		paths = queries->paths = NEW(struct paths);
		paths->revision = profile->revision;
		stacks_init(&paths->tree);
		ARRAY_EXTEND(&paths->links, 1);
		ARRAY_EXTEND(&paths->path_of_stack, 1);
	}
	for (uint32_t stack = (uint32_t)paths->path_of_stack.count;
	     stack < profile->stacks.nodes.count; stack++) {
		const uint32_t parent =
			paths->path_of_stack.items[stacks_parent(&profile->stacks, stack)];
		const uint32_t path =
			stacks_child(&paths->tree, parent, profile_function_of(profile, stack));
		ARRAY_PUSH(&paths->path_of_stack, path);
		if (path == paths->links.count) {
			ARRAY_PUSH(&paths->links, (struct path_links){0});
			paths_link(paths->links.items, parent, path);
		}
	}
	return paths;
}

const struct weight *paths_weigh(struct queries *queries, const struct selection *selection)
{
	struct paths *paths = add_new_stacks(queries);
	struct path_weights *weights = &paths->weights[0];
	if (!window_reaches(&weights->window, queries, selection)) {
		const struct path_weights older = paths->weights[1];
		paths->weights[1] = *weights;
		*weights = older;
	}
	struct window_change change = window_move(&weights->window, queries, selection);
	if (change.restart)
		weights->totals.count = 0;
	ARRAY_EXTEND(&weights->totals, paths->links.count);
	struct weight *totals = weights->totals.items;
	struct stack_sums sums = stack_sums_start(queries);
	struct weight weight;
	for (const struct entry *entry; (entry = window_next(&change, &weight));) {
		weight_add(&totals[STACK_ROOT], weight);
		stack_sums_add(&sums, entry->stack, weight);
	}
	struct stack_sum batch[STACK_SUMS_BATCH];
	for (size_t count; (count = stack_sums_next(&sums, batch));)
		for (const struct stack_sum *sum = batch; sum < batch + count; sum++)
			weight_add(&totals[paths->path_of_stack.items[sum->node]], sum->total);
	return totals;
}
