#include "core/query/stacks/branches.h"

static void start_cursors(struct branches *branches)
{
	const struct path_links *links = branches->paths->links.items;
	branches->root.handle = NO_ID;
	for (uint32_t path = 1; path < branches->paths->links.count; path++) {
		struct weight self = branches->totals[path];
		if (weight_is_zero(self))
			continue;
		for (uint32_t child = links[path].first_child; child;
		     child = links[child].next_sibling)
			self = weight_minus(self, branches->totals[child]);
		if (weight_is_zero(self))
			continue;
		ARRAY_PUSH(&branches->cursors,
			   (struct caller_cursor){path, branches->root.handle, self});
		branches->root.handle = (uint32_t)branches->cursors.count - 1;
	}
}

void branches_init(struct branches *branches, struct queries *queries,
		   const struct selection *selection, bool bottom_up)
{
	const struct weight *totals = paths_weigh(queries, selection);
	*branches = (struct branches){
		.paths = queries->paths,
		.totals = totals,
		.root = {.function = NO_ID, .handle = STACK_ROOT, .total = totals[STACK_ROOT]},
		.bottom_up = bottom_up,
	};
	if (bottom_up) {
		branches->branch_of_function = memory_zeroed(queries->profile->code.functions.count,
							     sizeof *branches->branch_of_function);
		start_cursors(branches);
	}
}

void branches_deinit(struct branches *branches)
{
	ARRAY_FREE(&branches->cursors);
	free(branches->branch_of_function);
}

static void open_callers(struct branches *branches, uint32_t handle, branch_list *children)
{
	const struct stacks *tree = &branches->paths->tree;
	const size_t first = children->count;
	for (uint32_t next; handle != NO_ID; handle = next) {
		struct caller_cursor *cursor = &branches->cursors.items[handle];
		next = cursor->next;
		if (cursor->path == STACK_ROOT)
			continue;
		const uint32_t function = stacks_frame(tree, cursor->path);
		uint32_t *number = &branches->branch_of_function[function];
		if (!*number) {
			ARRAY_PUSH(children,
				   (struct branch){.function = function, .handle = NO_ID});
			*number = (uint32_t)children->count;
		}
		struct branch *child = &children->items[*number - 1];
		weight_add(&child->total, cursor->weight);
		cursor->path = stacks_parent(tree, cursor->path);
		cursor->next = child->handle;
		child->handle = handle;
	}
	for (size_t index = first; index < children->count; index++)
		branches->branch_of_function[children->items[index].function] = 0;
}

void branches_open(struct branches *branches, uint32_t handle, branch_list *children)
{
	if (branches->bottom_up) {
		open_callers(branches, handle, children);
		return;
	}
	const struct path_links *links = branches->paths->links.items;
	for (uint32_t child = links[handle].first_child; child; child = links[child].next_sibling)
		if (!weight_is_zero(branches->totals[child]))
			ARRAY_PUSH(children,
				   (struct branch){stacks_frame(&branches->paths->tree, child),
						   child, branches->totals[child]});
}
