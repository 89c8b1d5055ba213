#include "core/unwind/fast_path.h"

enum {
	/* Threads' stacks usually lie this far apart. */
	STACK_SPACING_BITS = 23,
	/* Fewer frames are walked as quickly as they are checked. */
	SHORTEST_TRAIL = 48,
};

void fast_path_deinit(struct fast_path *path)
{
	for (size_t index = 0; index < COUNT_OF(path->trails); index++)
		trail_deinit(&path->trails[index]);
	ARRAY_FREE(&path->walked);
}

/* Does what walk_by_rule would, for a frame whose saved words lie in it. False for any other. */
static inline bool step_simply(const struct machine *machine, const struct stack_copy *stack,
			       const struct trail_frame *frame, struct rule rule,
			       struct trail_frame *caller)
{
	const enum rule_kind last_kind =
		machine->link == NO_REGISTER ? RULE_FRAME_POINTER : RULE_FROM_FP;
	const uint64_t cfa =
		(rule.kind == RULE_FROM_SP ? frame->sp : frame->fp) + (uint64_t)rule.cfa_offset;
	const uint64_t return_slot = cfa + (uint64_t)rule.return_offset;
	const uint64_t fp_slot = cfa + (uint64_t)rule.fp_offset;
	stack_prefetch(stack, cfa + STACK_PREFETCH_BYTES);
	stack_prefetch(stack, cfa + STACK_PREFETCH_BYTES + CACHE_LINE_BYTES);
	*caller = (struct trail_frame){.sp = cfa, .fp = frame->fp};
	if (rule.kind > last_kind || cfa <= frame->sp || !rule.return_offset ||
	    MIN(return_slot, fp_slot) < frame->sp || !stack_read(stack, return_slot, &caller->pc) ||
	    !caller->pc || (rule.fp_offset && !stack_read(stack, fp_slot, &caller->fp)))
		return false;
	caller->pc &= machine->address_mask;
	return true;
}

static struct trail *trail_of(struct fast_path *path, const struct space_rules *rules, uint64_t sp)
{
	const uint64_t key = sp >> STACK_SPACING_BITS | rules->tag;
	struct trail *trail = &path->trails[hash_number(key) % FAST_PATH_TRAILS];
	const uint64_t tag = rules->tag | rules->all->epoch;
	if (trail->tag != tag)
		trail->frames.count = 0;
	trail->tag = tag;
	return trail;
}

uint64_t *fast_path_walk(struct fast_path *path, const struct space_rules *rules, struct walk *walk,
			 uint64_t *next, const uint64_t *end)
{
	const struct space_rules near = *rules;
	const struct machine *machine = walk->machine;
	const struct stack_copy stack = walk->stack;
	struct trail *trail = trail_of(path, rules, stack.start);
	trail_frames *walked = &path->walked;
	struct trail_frame frame = {walk->registers[machine->pc], walk->registers[machine->sp],
				    walk->registers[machine->fp]};
	uint64_t *const first = next;
	size_t left = trail->frames.count;
	bool joined = false;
	for (walked->count = 0; next < end;) {
		joined = left && trail->frames.items[left - 1].sp <= frame.sp &&
			 trail_is_joined(trail, &left, frame, &stack, machine->address_mask) &&
			 left <= (size_t)(end - next);
		if (joined)
			break;
		const struct rule rule = rules_at(&near, frame.pc - 1);
		struct trail_frame caller;
		if (!step_simply(machine, &stack, &frame, rule, &caller))
			break;
		/* Member by member: copying the whole would wait for the stores that made it. */
		ARRAY_RESERVE(walked, walked->count + 1);
		struct trail_frame *kept = &walked->items[walked->count++];
		*next++ = kept->pc = frame.pc;
		kept->sp = frame.sp;
		kept->fp = frame.fp;
		kept->return_offset = rule.return_offset;
		kept->fp_offset = rule.fp_offset;
		frame.pc = caller.pc;
		frame.sp = caller.sp;
		frame.fp = caller.fp;
	}
	if (joined) {
		trail_update(trail, left, walked, &stack);
		next = trail_copy_addresses(trail, first);
		frame = trail->frames.items[0];
	} else if (walked->count >= SHORTEST_TRAIL) {
		ARRAY_PUSH(walked, frame);
		trail_update(trail, 0, walked, &stack);
	}
	if (next == first)
		return next;
	walk->known = 0;
	walk_set(walk, machine->pc, frame.pc);
	walk_set(walk, machine->sp, frame.sp);
	walk_set(walk, machine->fp, frame.fp);
	return next;
}
