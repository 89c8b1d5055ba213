#include "core/model/stacks.h"

enum {
	/* Queries keep sums and a tree of paths beside the nodes, and those grow with them. */
	QUERY_BYTES_PER_NODE = 16,
	NODES_FORESEEN = 32,
};

void stacks_init(struct stacks *stacks)
{
	*stacks = (struct stacks){0};
	ARRAY_PUSH(&stacks->nodes, (struct stack_node){.frame = MARK_UNKNOWN});
}

void stacks_deinit(struct stacks *stacks)
{
	ARRAY_FREE(&stacks->nodes);
	small_map_deinit(&stacks->branches);
}

size_t stacks_bytes(const struct stacks *stacks)
{
	return ARRAY_BYTES(&stacks->nodes) + stacks->nodes.count * QUERY_BYTES_PER_NODE +
	       small_map_bytes(&stacks->branches);
}

uint32_t stacks_branch(struct stacks *stacks, uint32_t parent, uint32_t frame)
{
	uint32_t key = hash_pair(parent, frame);
	for (uint32_t node; (node = small_map_get(&stacks->branches, key)); key++)
		if (stacks_parent(stacks, node) == parent && stacks_frame(stacks, node) == frame)
			return node;
	small_map_add(&stacks->branches, key, (uint32_t)stacks->nodes.count);
	return 0;
}

uint32_t stacks_call(struct stacks *stacks, struct code *code, uint32_t parent, uint32_t frame,
		     bool inlined)
{
	uint32_t stack = stacks_child(stacks, parent, frame);
	uint32_t first = 0;
	const uint32_t count = inlined ? code_inlined_frames(code, frame, &first) : 0;
	for (uint32_t index = 0; index < count; index++)
		stack = stacks_child(stacks, stack, first + index);
	return stack;
}

/* One path from the root, with each function's occurrences on it linked. */
struct path_step {
	uint32_t node;
	uint32_t function;
	uint32_t caller;
	uint32_t earlier; /* The same function's previous depth, or 0. */
};

struct path {
	ARRAY(struct path_step) steps;
	uint32_t *deepest; /* By function. */
	ARRAY(uint32_t) pending;
};

static inline struct path_step path_push(struct path *path, uint32_t node, uint32_t function)
{
	const struct path_step step = {node, function, ARRAY_LAST(&path->steps)->function,
				       path->deepest[function]};
	path->deepest[function] = (uint32_t)path->steps.count;
	ARRAY_PUSH(&path->steps, step);
	return step;
}

/* Goes up to the ancestor that the path shares with `node`, then down to it. */
static void path_move(struct path *path, const struct stacks *stacks, const struct frame *frames,
		      uint32_t node)
{
	for (const struct path_step *last; (last = ARRAY_LAST(&path->steps))->node != node;) {
		if (last->node > node) {
			path->deepest[last->function] = last->earlier;
			path->steps.count--;
		} else {
			__builtin_prefetch(&frames[stacks_frame(stacks, node)]);
			ARRAY_PUSH(&path->pending, node);
			node = stacks_parent(stacks, node);
		}
	}
	while (path->pending.count) {
		node = path->pending.items[--path->pending.count];
		path_push(path, node, frames[stacks_frame(stacks, node)].function);
	}
}

void stacks_mark_repeats(struct stacks *stacks, const struct code *code)
{
	if (stacks->marked == stacks->nodes.count)
		return;
	struct stack_node *nodes = stacks->nodes.items;
	const uint32_t count = (uint32_t)stacks->nodes.count;
	const struct frame *frames = code->frames.items;
	struct path path = {.deepest = memory_zeroed(code->functions.count, sizeof *path.deepest)};
	ARRAY_PUSH(&path.steps, (struct path_step){.node = STACK_ROOT, .function = NO_ID});
	for (uint32_t number = (uint32_t)MAX(stacks->marked, 1); number < count; number++) {
		struct stack_node node = nodes[number];
		__builtin_prefetch(&frames[nodes[MIN(number + NODES_FORESEEN, count - 1)].frame]);
		if (node.parent != ARRAY_LAST(&path.steps)->node)
			path_move(&path, stacks, frames, node.parent);
		const struct path_step step = path_push(&path, number, frames[node.frame].function);
		uint32_t earlier = step.earlier;
		while (earlier && path.steps.items[earlier].caller != step.caller)
			earlier = path.steps.items[earlier].earlier;
		node.function_repeats = step.earlier != 0;
		node.call_repeats = earlier != 0;
		nodes[number] = node;
	}
	stacks->marked = count;
	ARRAY_FREE(&path.steps);
	ARRAY_FREE(&path.pending);
	free(path.deepest);
}
