#include "core/query/stacks/calltree.h"

#include "core/query/stacks/branches.h"

struct pending {
	struct branch branch;
	uint32_t parent;
	uint64_t before;
};

struct growth {
	const struct code *code;
	const struct calltree_request *request;
	struct calltree *tree;
	struct branches branches;
	struct branch_list children;
	ARRAY(struct pending) pending;
	bool *matches; /* By function, or NULL. */
	bool zooming;
	double least_period;
};

static int compare_by_name(const void *first_branch, const void *second_branch, void *growth)
{
	const struct function *functions = ((const struct growth *)growth)->code->functions.items;
	const uint32_t first = ((const struct branch *)first_branch)->function;
	const uint32_t second = ((const struct branch *)second_branch)->function;
	const int by_name = strcmp(functions[first].name, functions[second].name);
	return by_name ? by_name : COMPARE(first, second);
}

static struct calltree_node node_of(const struct growth *growth, const struct pending *pending)
{
	struct calltree_node node = {
		.parent = pending->parent,
		.function = pending->branch.function,
		.name = "all",
		.object_name = "",
		.total = pending->branch.total,
		.before = pending->before,
	};
	if (node.function == NO_ID)
		return node;
	const struct function *function = &growth->code->functions.items[node.function];
	const struct object *object = &growth->code->objects.items[function->object];
	node.depth = growth->tree->nodes.items[node.parent].depth + 1;
	node.name = function->name;
	node.symbol = function->symbol;
	node.aliases = function->aliases;
	node.object_name = object->name;
	node.object_kind = object->kind;
	node.inlined = function->inlined;
	node.matches = growth->matches && growth->matches[node.function];
	return node;
}

/* The child that the zoom goes on to, or NO_ID once it has arrived. */
static uint32_t follow_zoom(struct growth *growth, uint32_t number)
{
	const struct calltree_node *node = &growth->tree->nodes.items[number];
	if (!growth->zooming)
		return NO_ID;
	ARRAY_EACH(child, &growth->children)
		if (node->depth < growth->request->zoom_length &&
		    child->function == growth->request->zoom[node->depth])
			return child->function;
	growth->zooming = false;
	growth->tree->zoomed = number;
	growth->least_period = growth->request->least_share * (double)node->total.period;
	return NO_ID;
}

static void grow(struct growth *growth, struct pending pending)
{
	const uint32_t number = (uint32_t)growth->tree->nodes.count;
	const struct calltree_node node = node_of(growth, &pending);
	ARRAY_PUSH(&growth->tree->nodes, node);
	struct branch_list *children = &growth->children;
	children->count = 0;
	branches_open(&growth->branches, pending.branch.handle, children);
	const uint32_t only = follow_zoom(growth, number);
	if (children->count > 1)
		qsort_r(children->items, children->count, sizeof *children->items, compare_by_name,
			growth);
	uint64_t edge = pending.before;
	ARRAY_EACH(child, children)
		edge += child->total.period;
	growth->tree->nodes.items[number].children_period = edge - pending.before;
	/* From the right, so that the leftmost is taken up first. */
	for (size_t index = children->count; index--;) {
		const struct branch *child = &children->items[index];
		edge -= child->total.period;
		if (only == NO_ID ? (double)child->total.period >= growth->least_period
				  : child->function == only)
			ARRAY_PUSH(&growth->pending, (struct pending){*child, number, edge});
	}
}

static void search(struct growth *growth)
{
	const struct paths *paths = growth->branches.paths;
	growth->matches = memory_zeroed(growth->code->functions.count, sizeof *growth->matches);
	for (size_t function = 0; function < growth->code->functions.count; function++)
		growth->matches[function] = strcasestr(growth->code->functions.items[function].name,
						       growth->request->search) != NULL;
	AUTO_FREE bool *counted = memory_zeroed(paths->links.count, sizeof *counted);
	for (uint32_t path = 1; path < paths->links.count; path++) {
		counted[path] = counted[stacks_parent(&paths->tree, path)];
		if (!counted[path] && growth->matches[stacks_frame(&paths->tree, path)]) {
			counted[path] = true;
			weight_add(&growth->tree->matched, growth->branches.totals[path]);
		}
	}
}

void calltree_query(struct queries *queries, const struct selection *selection,
		    const struct calltree_request *request, struct calltree *tree)
{
	*tree = (struct calltree){0};
	struct growth growth = {
		.code = &queries->profile->code, .request = request, .tree = tree, .zooming = true};
	branches_init(&growth.branches, queries, selection, request->bottom_up);
	if (request->search && *request->search)
		search(&growth);
	grow(&growth, (struct pending){.branch = growth.branches.root, .parent = NO_ID});
	while (growth.pending.count)
		grow(&growth, growth.pending.items[--growth.pending.count]);
	branches_deinit(&growth.branches);
	ARRAY_FREE(&growth.children);
	ARRAY_FREE(&growth.pending);
	free(growth.matches);
}

void calltree_deinit(struct calltree *tree)
{
	ARRAY_FREE(&tree->nodes);
}

void calltree_weigh(struct queries *queries, const struct selection *selection, bool bottom_up,
		    const struct calltree *tree, struct weight *weights)
{
	CLEANUP(map_deinit) struct map numbers = {0};
	for (size_t number = 1; number < tree->nodes.count; number++)
		*map_at(&numbers, map_pair(tree->nodes.items[number].parent,
					   tree->nodes.items[number].function)) = number;
	CLEANUP(branches_deinit) struct branches branches;
	branches_init(&branches, queries, selection, bottom_up);
	AUTO_FREE struct branch *found = memory_zeroed(tree->nodes.count, sizeof *found);
	struct branch_list children = {0};
	found[0] = branches.root;
	for (uint32_t number = 0; number < tree->nodes.count; number++) {
		weights[number] = found[number].total;
		children.count = 0;
		if (weights[number].samples || weights[number].period)
			branches_open(&branches, found[number].handle, &children);
		ARRAY_EACH(child, &children) {
			const uint64_t same = map_get(&numbers, map_pair(number, child->function));
			if (same)
				found[same] = *child;
		}
	}
	ARRAY_FREE(&children);
}
