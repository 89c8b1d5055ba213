#include "core/model/stacks.h"

/* Queries keep sums and a tree of paths beside the nodes, and those grow with them. */
enum {
	QUERY_BYTES_PER_NODE = 16
};

void stacks_init(struct stacks *stacks)
{
	*stacks = (struct stacks){0};
	ARRAY_PUSH(&stacks->nodes, (struct stack_node){.frame = MARK_UNKNOWN});
}

void stacks_deinit(struct stacks *stacks)
{
	ARRAY_FREE(&stacks->nodes);
	map_deinit(&stacks->branches);
}

size_t stacks_bytes(const struct stacks *stacks)
{
	return ARRAY_BYTES(&stacks->nodes) + stacks->nodes.count * QUERY_BYTES_PER_NODE +
	       map_bytes(&stacks->branches);
}

uint32_t stacks_child(struct stacks *stacks, uint32_t parent, uint32_t frame)
{
	const uint32_t next = parent + 1;
	const uint32_t fresh = (uint32_t)stacks->nodes.count;
	if (next != fresh) {
		if (stacks_parent(stacks, next) == parent && stacks_frame(stacks, next) == frame)
			return next;
		uint64_t *branch = map_at(&stacks->branches, map_pair(parent, frame));
		if (*branch)
			return (uint32_t)*branch;
		*branch = fresh;
	}
	ARRAY_PUSH(&stacks->nodes,
		   (struct stack_node){.parent = parent, .frame = frame & 0x3fffffff});
	return fresh;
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
struct step {
	uint32_t node;
	uint32_t function;
	uint32_t earlier; /* The same function's previous depth, or 0. */
};

struct path {
	ARRAY(struct step) steps;
	uint32_t *deepest; /* By function. */
	ARRAY(uint32_t) pending;
};

static void path_push(struct path *path, const struct stacks *stacks, const struct code *code,
		      uint32_t node)
{
	const uint32_t function = code->frames.items[stacks_frame(stacks, node)].function;
	const uint32_t depth = (uint32_t)path->steps.count;
	ARRAY_PUSH(&path->steps, (struct step){node, function, path->deepest[function]});
	path->deepest[function] = depth;
}

/* Goes up to the ancestor that the path shares with `node`, then down to it. */
static void path_move(struct path *path, const struct stacks *stacks, const struct code *code,
		      uint32_t node)
{
	for (const struct step *last; (last = ARRAY_LAST(&path->steps))->node != node;) {
		if (last->node > node) {
			path->deepest[last->function] = last->earlier;
			path->steps.count--;
		} else {
			ARRAY_PUSH(&path->pending, node);
			node = stacks_parent(stacks, node);
		}
	}
	while (path->pending.count)
		path_push(path, stacks, code, path->pending.items[--path->pending.count]);
}

void stacks_mark_repeats(struct stacks *stacks, const struct code *code)
{
	if (stacks->marked == stacks->nodes.count)
		return;
	struct path path = {.deepest = memory_zeroed(code->functions.count, sizeof *path.deepest)};
	ARRAY_PUSH(&path.steps, (struct step){.node = STACK_ROOT, .function = NO_ID});
	for (uint32_t node = (uint32_t)MAX(stacks->marked, 1); node < stacks->nodes.count; node++) {
		path_move(&path, stacks, code, stacks_parent(stacks, node));
		path_push(&path, stacks, code, node);
		const struct step *steps = path.steps.items;
		const size_t depth = path.steps.count - 1;
		uint32_t earlier = steps[depth].earlier;
		stacks->nodes.items[node].function_repeats = earlier != 0;
		while (earlier && steps[earlier - 1].function != steps[depth - 1].function)
			earlier = steps[earlier].earlier;
		stacks->nodes.items[node].call_repeats = earlier != 0;
	}
	stacks->marked = stacks->nodes.count;
	ARRAY_FREE(&path.steps);
	ARRAY_FREE(&path.pending);
	free(path.deepest);
}
