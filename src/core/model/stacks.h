/* Every distinct stack, once. A stack is the number of its leaf's node, and a parent is always
 * numbered below its children. A stack that is not complete hangs from a mark that says so. */
#pragma once

#include "core/model/code/code.h"

/* The stack with no frames: the parent of every outermost frame. */
enum {
	STACK_ROOT = 0
};

struct stack_node {
	uint32_t parent;
	uint32_t frame : 30;
	/* Recursion must not count twice. Both are valid after stacks_mark_repeats. */
	uint32_t function_repeats : 1; /* An ancestor is in the same function. */
	uint32_t call_repeats : 1;     /* An ancestor has the same caller, too. */
};

struct stacks {
	ARRAY(struct stack_node) nodes;
	/* Finds the nodes that do not come straight after their parent. Most do. The key is a hash
	 * of the parent and the frame; where two collide, the later takes the next free key. */
	struct small_map branches;
	size_t marked;
};

void stacks_init(struct stacks *stacks);
void stacks_deinit(struct stacks *stacks);
size_t stacks_bytes(const struct stacks *stacks);

/* For stacks_child: the node that does not come straight after its parent, or 0 if it is new and
 * is to be the next one. */
uint32_t stacks_branch(struct stacks *stacks, uint32_t parent, uint32_t frame);

static inline uint32_t stacks_child(struct stacks *stacks, uint32_t parent, uint32_t frame)
{
	const uint32_t next = parent + 1;
	const uint32_t fresh = (uint32_t)stacks->nodes.count;
	if (next != fresh) {
		small_map_prefetch(&stacks->branches, hash_pair(parent, frame));
		const struct stack_node node = stacks->nodes.items[next];
		const uint32_t known = node.parent == parent && node.frame == frame
					       ? next
					       : stacks_branch(stacks, parent, frame);
		if (known)
			return known;
	}
	ARRAY_PUSH(&stacks->nodes,
		   (struct stack_node){.parent = parent, .frame = frame & 0x3fffffff});
	return fresh;
}

/* Adds a real frame and then, with `inlined`, the frames inlined at it. */
uint32_t stacks_call(struct stacks *stacks, struct code *code, uint32_t parent, uint32_t frame,
		     bool inlined);

/* Marks the nodes added since the last call. Set `marked` to 0 first if names have changed. */
void stacks_mark_repeats(struct stacks *stacks, const struct code *code);

/* The same, if that is due. It costs least while the nodes' ancestors are still in the cache. */
static inline void stacks_mark_recent_repeats(struct stacks *stacks, const struct code *code)
{
	enum {
		FEWEST_NODES = 2048,
		/* Each call clears a word for each function. */
		FUNCTIONS_PER_NODE = 8,
		MOST_BATCHES = 8,
	};
	const size_t due = MAX(FEWEST_NODES, code->functions.count / FUNCTIONS_PER_NODE);
	const size_t waiting = stacks->nodes.count - stacks->marked;
	/* Many more mean that names have changed, as they may again before the next query. */
	if (waiting >= due && waiting < MOST_BATCHES * due)
		stacks_mark_repeats(stacks, code);
}

static inline uint32_t stacks_parent(const struct stacks *stacks, uint32_t stack)
{
	return stacks->nodes.items[stack].parent;
}

static inline uint32_t stacks_frame(const struct stacks *stacks, uint32_t stack)
{
	return stacks->nodes.items[stack].frame;
}
