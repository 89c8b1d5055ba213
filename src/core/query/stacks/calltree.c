#include "core/query/stacks/calltree.h"

#include "core/query/stacks/branches.h"

struct pending {
	struct branch branch;
	uint32_t parent;
	uint32_t depth;
	uint64_t before;
};

struct calltree_builder {
	const struct code *code;
	const struct calltree_request *request;
	calltree_visitor *visit;
	void *context;
	uint32_t node_count;
	uint32_t zoomed;
	struct branches branches;
	branch_list children;
	ARRAY(struct pending) pending;
	bool *matches; /* By function, or NULL. */
	bool zooming;
	double least_period;
};

static int compare_by_name(const void *first_branch, const void *second_branch, void *builder)
{
	const struct function *functions =
		((const struct calltree_builder *)builder)->code->functions.items;
	const uint32_t first = ((const struct branch *)first_branch)->function;
	const uint32_t second = ((const struct branch *)second_branch)->function;
	return strcmp(functions[first].name, functions[second].name) ?: COMPARE(first, second);
}

static struct calltree_node node_of(const struct calltree_builder *builder,
				    const struct pending *pending)
{
	struct calltree_node node = {
		.parent = pending->parent,
		.function = pending->branch.function,
		.depth = pending->depth,
		.name = "all",
		.object_name = "",
		.total = pending->branch.total,
		.before = pending->before,
	};
	if (node.function == NO_ID)
		return node;
	const struct function *function = &builder->code->functions.items[node.function];
	const struct object *object = &builder->code->objects.items[function->object];
	node.name = function->name;
	node.symbol = function->symbol;
	node.aliases = function->aliases;
	node.object_name = object->name;
	node.object_kind = object->kind;
	node.inlined = function->inlined;
	node.matches = builder->matches && builder->matches[node.function];
	return node;
}

/* The child that the zoom goes on to, or NO_ID once it has arrived. */
static uint32_t follow_zoom(struct calltree_builder *builder, const struct calltree_node *node)
{
	if (!builder->zooming)
		return NO_ID;
	ARRAY_EACH(child, &builder->children)
		if (node->depth < builder->request->zoom_length &&
		    child->function == builder->request->zoom[node->depth])
			return child->function;
	builder->zooming = false;
	builder->zoomed = builder->node_count;
	builder->least_period = builder->request->least_share * (double)node->total.period;
	return NO_ID;
}

static void add_node(struct calltree_builder *builder, struct pending pending)
{
	struct calltree_node node = node_of(builder, &pending);
	branch_list *children = &builder->children;
	children->count = 0;
	branches_open(&builder->branches, pending.branch.handle, children);
	const uint32_t only = follow_zoom(builder, &node);
	const uint32_t number = builder->node_count++;
	if (children->count > 1)
		qsort_r(children->items, children->count, sizeof *children->items, compare_by_name,
			builder);
	uint64_t edge = pending.before;
	ARRAY_EACH(child, children)
		edge += child->total.period;
	node.children_period = edge - pending.before;
	builder->visit(builder->context, &node);
	/* From the right, so that the leftmost is taken up first. */
	for (size_t index = children->count; index--;) {
		const struct branch *child = &children->items[index];
		edge -= child->total.period;
		if (only == NO_ID ? (double)child->total.period >= builder->least_period
				  : child->function == only)
			ARRAY_PUSH(&builder->pending,
				   (struct pending){*child, number, node.depth + 1, edge});
	}
}

static void search(struct calltree_builder *builder, struct weight *matched)
{
	const struct paths *paths = builder->branches.paths;
	builder->matches = memory_zeroed(builder->code->functions.count, sizeof *builder->matches);
	for (size_t function = 0; function < builder->code->functions.count; function++)
		builder->matches[function] =
			strcasestr(builder->code->functions.items[function].name,
				   builder->request->search) != NULL;
	AUTO_FREE bool *counted = memory_zeroed(paths->links.count, sizeof *counted);
	for (uint32_t path = 1; path < paths->links.count; path++) {
		counted[path] = counted[stacks_parent(&paths->tree, path)];
		if (!counted[path] && builder->matches[stacks_frame(&paths->tree, path)]) {
			counted[path] = true;
			weight_add(matched, builder->branches.totals[path]);
		}
	}
}

/* Visits the nodes, and frees the builder. */
static void build(struct calltree_builder *builder)
{
	add_node(builder, (struct pending){.branch = builder->branches.root, .parent = NO_ID});
	while (builder->pending.count)
		add_node(builder, builder->pending.items[--builder->pending.count]);
	branches_deinit(&builder->branches);
	ARRAY_FREE(&builder->children);
	ARRAY_FREE(&builder->pending);
	free(builder->matches);
}

static void keep_node(void *tree, const struct calltree_node *node)
{
	ARRAY_PUSH(&((struct calltree *)tree)->nodes, *node);
}

void calltree_query(struct queries *queries, const struct selection *selection,
		    const struct calltree_request *request, struct calltree *tree)
{
	*tree = (struct calltree){0};
	struct calltree_builder builder = {.code = &queries->profile->code,
					   .request = request,
					   .visit = keep_node,
					   .context = tree,
					   .zooming = true};
	branches_init(&builder.branches, queries, selection, request->bottom_up);
	if (request->search && *request->search)
		search(&builder, &tree->matched);
	build(&builder);
	tree->zoomed = builder.zoomed;
}

void calltree_walk(struct queries *queries, const struct selection *selection,
		   calltree_visitor *visit, void *context)
{
	struct calltree_builder builder = {
		.code = &queries->profile->code, .visit = visit, .context = context};
	branches_init(&builder.branches, queries, selection, false);
	build(&builder);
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
	branch_list children = {0};
	found[0] = branches.root;
	for (uint32_t number = 0; number < tree->nodes.count; number++) {
		weights[number] = found[number].total;
		children.count = 0;
		if (!weight_is_zero(weights[number]))
			branches_open(&branches, found[number].handle, &children);
		ARRAY_EACH(child, &children) {
			const uint64_t same = map_get(&numbers, map_pair(number, child->function));
			if (same)
				found[same] = *child;
		}
	}
	ARRAY_FREE(&children);
}
