#include "core/unwind/unwinder.h"

#include "core/unwind/conventions.h"
#include "core/unwind/reference.h"
#include "core/unwind/trail.h"

enum {
	RECENT_BITS = 15,
	MOST_TAGS = 4096,
	TRAIL_BITS = 4,
	/* Threads' stacks usually lie this far apart. */
	STACK_SPACING_BITS = 23,
	/* Fewer frames are walked as quickly as they are checked. */
	SHORTEST_TRAIL = 48,
	/* Each frame's address depends on the last frame, so cache misses are most of the cost. */
	PREFETCH_BYTES = 1024,
	/* A key is an address with the number of its address space above it. */
	ADDRESS_BITS = 48,
	/* A function without a frame is short. */
	FRAMELESS_CODE_BYTES = 2048,
	/* The kernel shortens the largest copies, to leave room for the rest of the record. */
	COPY_SLACK_BYTES = 2048,
};

struct recent_rule {
	uint64_t key;
	struct rule rule;
};

struct unwinder {
	enum unwinder_kind kind;
	struct map table_of_binary;
	struct map tag_of_version;
	struct reference *reference;
	struct stack_top last_top;
	uint64_t last_use_bytes;
	bool recent_is_stale;
	struct trail trails[1 << TRAIL_BITS];
	trail_frames walked; /* By the fast path, in its present run. */
	/* A cache of rules by address. Most frames hit it, and skip the search for the mapping and
	 * its table. */
	struct recent_rule recent[1 << RECENT_BITS];
};

/* One pass over one sample. */
struct unwind_pass {
	struct unwinder *unwinder;
	const struct unwind_space *space;
	uint64_t tag;
	bool all_registers; /* Recover every register in every frame, which few stacks need. */
	bool copied_to_top;
	bool left_stack; /* The walk ended at a caller on another stack. */
	struct walk walk;
	uint64_t *next;
	uint64_t *end;
};

struct unwinder *unwinder_new(enum unwinder_kind kind)
{
	struct unwinder *unwinder = NEW(struct unwinder);
	unwinder->kind = kind;
	unwinder->reference = reference_new();
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	struct map_slot slot;
	for (size_t position = 0; map_next(&unwinder->table_of_binary, &position, &slot);)
		unwind_table_free(map_pointer(slot.value));
	map_deinit(&unwinder->table_of_binary);
	map_deinit(&unwinder->tag_of_version);
	reference_free(unwinder->reference);
	for (size_t index = 0; index < COUNT_OF(unwinder->trails); index++)
		ARRAY_FREE(&unwinder->trails[index].frames);
	ARRAY_FREE(&unwinder->walked);
	free(unwinder);
}

void unwinder_forget(struct unwinder *unwinder, const struct binary *binary)
{
	struct unwind_table *table =
		map_pointer(map_get(&unwinder->table_of_binary, (uintptr_t)binary));
	if (!table)
		return;
	map_remove(&unwinder->table_of_binary, (uintptr_t)binary);
	unwind_table_free(table);
	/* Its rules may be better next time, if its file has been downloaded. */
	unwinder->recent_is_stale = true;
}

static const struct machine *machine_of(enum architecture architecture)
{
	if (architecture == ARCH_X86_64)
		return &MACHINE_X86_64;
	return architecture == ARCH_AARCH64 ? &MACHINE_AARCH64 : NULL;
}

static uint64_t space_tag_of(struct unwinder *unwinder, uint64_t version)
{
	struct map *tags = &unwinder->tag_of_version;
	if (tags->count >= MOST_TAGS || unwinder->recent_is_stale) {
		unwinder->recent_is_stale = false;
		map_deinit(tags);
		memset(unwinder->recent, 0, sizeof unwinder->recent);
		for (size_t index = 0; index < COUNT_OF(unwinder->trails); index++)
			unwinder->trails[index].tag = 0;
	}
	uint64_t *tag = map_at(tags, version);
	if (!*tag)
		*tag = (version ? tags->count + 1 : 1) << ADDRESS_BITS;
	return *tag;
}

/* The table is NULL for generated code, whose addresses are too many and short-lived to cache. */
static bool locate(const struct unwind_pass *pass, uint64_t address, struct unwind_table **table,
		   uint64_t *offset)
{
	struct unwind_code code;
	*table = NULL;
	if (!pass->space->locate(pass->space->context, address, &code))
		return false;
	*offset = address - code.start + code.offset;
	if (!code.binary || frame_traits(binary_frame_kind(code.binary))->per_process)
		return true;
	uint64_t *kept = map_at(&pass->unwinder->table_of_binary, (uintptr_t)code.binary);
	if (!*kept)
		*kept = (uintptr_t)unwind_table_new(code.binary, pass->walk.machine);
	*table = map_pointer(*kept);
	return true;
}

static struct rule find_rule(const struct unwind_pass *pass, uint64_t address)
{
	struct unwind_table *table = NULL;
	uint64_t offset = 0;
	if (!locate(pass, address, &table, &offset))
		return RULE_OF(RULE_UNMAPPED);
	return table ? unwind_table_rule(table, offset) : RULE_FRAME_RECORD(RULE_FRAME_POINTER);
}

static inline struct recent_rule *recent_slot(struct recent_rule *recent, uint64_t key)
{
	return &recent[key * 0x9e3779b97f4a7c15ULL >> (64 - RECENT_BITS)];
}

static struct rule rule_at(const struct unwind_pass *pass, uint64_t address)
{
	if (address >> ADDRESS_BITS)
		return find_rule(pass, address);
	const uint64_t key = address | pass->tag;
	struct recent_rule *slot = recent_slot(pass->unwinder->recent, key);
	if (slot->key != key)
		*slot = (struct recent_rule){key, find_rule(pass, address)};
	return slot->rule;
}

static inline void prefetch(const struct stack_copy *stack, uint64_t address)
{
	__builtin_prefetch((const void *)((uintptr_t)stack->bytes + (address - stack->start)));
}

/* Does what `step` would for a frame with a simple rule. False for any other. */
static inline bool step_simply(const struct unwind_pass *pass, const struct stack_copy *stack,
			       const struct trail_frame *frame, struct rule rule,
			       struct trail_frame *caller)
{
	const struct machine *machine = pass->walk.machine;
	const enum rule_kind last_kind =
		machine->link == NO_REGISTER ? RULE_FRAME_POINTER : RULE_FROM_FP;
	const uint64_t cfa =
		(rule.kind == RULE_FROM_SP ? frame->sp : frame->fp) + (uint64_t)rule.cfa_offset;
	prefetch(stack, cfa + PREFETCH_BYTES);
	prefetch(stack, cfa + PREFETCH_BYTES + CACHE_LINE_BYTES);
	*caller = (struct trail_frame){.sp = cfa, .fp = frame->fp};
	if (rule.kind > last_kind || cfa <= frame->sp || !rule.return_offset ||
	    !stack_read(stack, cfa + (uint64_t)rule.return_offset, &caller->pc) || !caller->pc ||
	    (rule.fp_offset && !stack_read(stack, cfa + (uint64_t)rule.fp_offset, &caller->fp)))
		return false;
	caller->pc &= machine->address_mask;
	return true;
}

static struct trail *trail_of(const struct unwind_pass *pass)
{
	const uint64_t key = pass->walk.stack.start >> STACK_SPACING_BITS | pass->tag;
	struct trail *trail = &pass->unwinder->trails[hash_number(key) % (1 << TRAIL_BITS)];
	if (trail->tag != pass->tag)
		trail->frames.count = 0;
	trail->tag = pass->tag;
	return trail;
}

/* The fast path: keeps pc, sp and fp in local variables, and takes the outer frames from the trail
 * if they have not changed. Stops at the first frame that needs more. */
static void walk_simple_frames(struct unwind_pass *pass)
{
	struct walk *walk = &pass->walk;
	const struct machine *machine = walk->machine;
	const struct stack_copy stack = walk->stack;
	struct trail *trail = trail_of(pass);
	trail_frames *walked = &pass->unwinder->walked;
	struct trail_frame frame = {walk->registers[machine->pc], walk->registers[machine->sp],
				    walk->registers[machine->fp]};
	uint64_t *next = pass->next;
	size_t left = trail->frames.count;
	bool joined = false;
	for (walked->count = 0; next < pass->end && !((frame.pc - 1) >> ADDRESS_BITS);) {
		joined = left && trail->frames.items[left - 1].sp <= frame.sp &&
			 trail_is_joined(trail, &left, frame, &stack, machine->address_mask) &&
			 left <= (size_t)(pass->end - next);
		if (joined)
			break;
		const uint64_t key = (frame.pc - 1) | pass->tag;
		const struct recent_rule *slot = recent_slot(pass->unwinder->recent, key);
		const struct rule rule =
			slot->key == key ? slot->rule : rule_at(pass, frame.pc - 1);
		struct trail_frame caller;
		if (!step_simply(pass, &stack, &frame, rule, &caller))
			break;
		ARRAY_PUSH(walked, (struct trail_frame){frame.pc, frame.sp, frame.fp,
							rule.return_offset, rule.fp_offset});
		*next++ = frame.pc;
		frame = caller;
	}
	if (joined) {
		for (size_t index = left - 1; index; index--)
			*next++ = trail->frames.items[index].pc;
		frame = trail->frames.items[0];
		trail_update(trail, left, walked);
	} else if (walked->count >= SHORTEST_TRAIL) {
		ARRAY_PUSH(walked, frame);
		trail_update(trail, 0, walked);
	}
	if (next == pass->next)
		return;
	pass->next = next;
	walk->known = 0;
	walk_set(walk, machine->pc, frame.pc);
	walk_set(walk, machine->sp, frame.sp);
	walk_set(walk, machine->fp, frame.fp);
}

/* Whether the return address is still where the call left it. A word on the stack could be left
 * over from any call, so its call must lead to just before the sampled address. */
static bool called_without_frame(const struct unwind_pass *pass, struct unwind_table *table,
				 uint64_t offset)
{
	const struct machine *machine = pass->walk.machine;
	struct walk at_entry = pass->walk;
	struct unwind_table *callers_table = NULL;
	uint64_t call_offset = 0;
	if (walk_by_rule(&at_entry, machine->at_entry) != STEP_DONE ||
	    !locate(pass, walk_pc(&at_entry), &callers_table, &call_offset))
		return false;
	uint64_t target = 0;
	const bool leads_here = callers_table == table &&
				conventions_call_target(table, call_offset, &target) &&
				offset - target < FRAMELESS_CODE_BYTES;
	if (machine->link == NO_REGISTER)
		return leads_here;
	/* In a function with a frame, the link register is its record's or points into itself. */
	struct walk by_record = pass->walk;
	return (leads_here || callers_table != table) &&
	       (walk_by_rule(&by_record, RULE_FRAME_RECORD(RULE_FRAME_POINTER)) != STEP_DONE ||
		walk_pc(&by_record) != walk_pc(&at_entry));
}

static enum step_result step_without_cfi(struct unwind_pass *pass, struct unwind_table *table,
					 uint64_t offset)
{
	struct walk *walk = &pass->walk;
	const struct machine *machine = walk->machine;
	if (table && walk->interrupted) {
		const struct rule rule = conventions_for_frameless(table, offset);
		if (rule.kind != RULE_NONE)
			return walk_by_rule(walk, rule);
		if (called_without_frame(pass, table, offset))
			return walk_by_rule(walk, machine->at_entry);
	}
	/* Only Go keeps frame pointers so strictly that a null one proves the end. */
	if (table && table->is_go && walk_knows(walk, machine->fp) && !walk->registers[machine->fp])
		return STEP_OUTERMOST;
	const enum step_result result = walk_by_rule(walk, RULE_FRAME_RECORD(RULE_FRAME_POINTER));
	/* A pointer past the top of the stack was never a frame pointer. */
	return result == STEP_PAST_COPY && pass->copied_to_top ? STEP_BROKEN : result;
}

static enum step_result step_by_cfi(struct unwind_pass *pass, struct rule rule,
				    struct unwind_table *table, uint64_t offset)
{
	struct walk *walk = &pass->walk;
	Dwarf_Frame *row = rule.kind == RULE_UNREADABLE ? NULL : unwind_table_row(table, offset);
	if (!row && rule.kind <= RULE_FROM_FP)
		return walk_by_rule(walk, rule);
	enum step_result result = row ? walk_by_row(walk, row) : STEP_UNSUPPORTED;
	if (result != STEP_UNSUPPORTED)
		return result;
	if (!pass->all_registers)
		return STEP_NEEDS_REGISTER;
	result = reference_step(pass->unwinder->reference, walk, table, offset,
				pass->space->version);
	return result == STEP_UNSUPPORTED && !row ? step_without_cfi(pass, table, offset) : result;
}

static enum step_result step(struct unwind_pass *pass, struct rule rule)
{
	struct walk *walk = &pass->walk;
	const struct machine *machine = walk->machine;
	if (rule.kind <= RULE_FROM_FP && (!pass->all_registers || walk->sp_guessed))
		return walk_by_rule(walk, rule);
	if (rule.kind == RULE_OUTERMOST && pass->unwinder->kind == UNWINDER_FAST)
		return STEP_OUTERMOST;
	pass->left_stack = rule.kind == RULE_OTHER_STACK;
	if (pass->left_stack)
		return STEP_PAST_COPY;
	if (rule.kind == RULE_SIGNAL_RETURN)
		return walk_by_signal_frame(walk);
	if (rule.kind == RULE_CLONE)
		return walk_knows(walk, machine->result) && !walk->registers[machine->result]
			       ? STEP_OUTERMOST
			       : walk_by_rule(walk, machine->at_entry);

	struct unwind_table *table = NULL;
	uint64_t offset = 0;
	locate(pass, walk_lookup_address(walk), &table, &offset);
	if (table && pass->unwinder->kind == UNWINDER_LIBUNWIND) {
		const enum step_result result = reference_step(pass->unwinder->reference, walk,
							       table, offset, pass->space->version);
		if (result != STEP_UNSUPPORTED)
			return result;
	}
	if (rule.kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;
	if (!table || rule.kind == RULE_FRAME_POINTER || rule.kind == RULE_COROUTINE_END)
		return step_without_cfi(pass, table, offset);
	return step_by_cfi(pass, rule, table, offset);
}

static enum step_result walk_frames(struct unwind_pass *pass)
{
	struct walk *walk = &pass->walk;
	for (const uint64_t *first = pass->next;;) {
		if (!pass->all_registers && !walk->interrupted && !walk->sp_guessed &&
		    walk_knows(walk, walk->machine->fp))
			walk_simple_frames(pass);
		const bool exact = walk->interrupted;
		/* Sampled addresses seldom recur, and would evict return addresses from the cache.
		 */
		const struct rule rule =
			(exact ? find_rule : rule_at)(pass, walk_lookup_address(walk));
		if (rule.kind == RULE_UNMAPPED && !exact)
			return STEP_BROKEN;
		if (pass->next == pass->end)
			return STEP_PAST_COPY;
		uint64_t *frame = pass->next++;
		*frame = walk_pc(walk) + (exact && frame != first);
		if (rule.kind == RULE_COROUTINE_END && !exact) {
			++*frame;
			return STEP_OUTERMOST;
		}
		const enum step_result result = step(pass, rule);
		if (result != STEP_DONE)
			return result;
		/* A handler returns to the first byte of the trampoline, which made no call. */
		*frame += walk->interrupted && !exact;
		/* Coroutine libraries end the stacks that they make with a null return address. */
		if (!walk_pc(walk) && !walk->interrupted)
			return rule.kind <= RULE_FROM_FP ? STEP_OUTERMOST : STEP_BROKEN;
	}
}

static void start_walk(struct walk *walk, const struct sample_record *sample)
{
	const struct machine *machine = walk->machine;
	uint8_t position_of_bit[64];
	uint8_t position = 0;
	for (uint64_t left = sample->register_mask; left; left &= left - 1)
		position_of_bit[__builtin_ctzll(left)] = position++;
	walk->known = 0;
	for (unsigned number = 0; number <= machine->pc; number++) {
		const uint8_t bit = machine->sampled_bit[number];
		if (sample->register_mask & register_bit(bit))
			walk_set(walk, number, sample->registers[position_of_bit[bit]]);
	}
	const bool has_words = sample->stack && sample->stack_bytes >= sizeof(uint64_t);
	walk->stack = (struct stack_copy){
		.bytes = sample->stack,
		.start = walk->registers[machine->sp],
		.word_starts = has_words ? sample->stack_bytes - sizeof(uint64_t) + 1 : 0};
	for (unsigned ahead = 0; ahead < PREFETCH_BYTES; ahead += CACHE_LINE_BYTES)
		prefetch(&walk->stack, walk->stack.start + ahead);
	walk->interrupted = true;
	walk->sp_guessed = false;
}

static struct stack_top top_of(const struct walk *walk)
{
	struct stack_top top = {.address = walk->registers[walk->machine->sp]};
	const bool returns_there =
		stack_read(&walk->stack, top.address - sizeof top.last_word, &top.last_word) &&
		top.last_word == walk_pc(walk);
	return returns_there ? top : (struct stack_top){0};
}

struct stack_top unwinder_last_top(const struct unwinder *unwinder)
{
	return unwinder->last_top;
}

uint64_t unwinder_last_use_bytes(const struct unwinder *unwinder)
{
	return unwinder->last_use_bytes;
}

enum stack_end unwinder_walk(struct unwinder *unwinder, const struct unwind_space *space,
			     const struct sample_record *sample, uint64_t *addresses,
			     size_t capacity, size_t *count)
{
	*count = 0;
	unwinder->last_top = (struct stack_top){0};
	unwinder->last_use_bytes = 0;
	/* A kernel thread has no user stack to miss. */
	if (!sample->registers)
		return STACK_COMPLETE;
	const struct machine *machine = machine_of(space->architecture);
	if (!machine || !capacity)
		return STACK_BROKEN;
	struct unwind_pass pass = {.unwinder = unwinder,
				   .space = space,
				   .tag = space_tag_of(unwinder, space->version),
				   .all_registers = unwinder->kind == UNWINDER_LIBUNWIND,
				   .copied_to_top = sample->stack_bytes &&
						    sample->stack_bytes + COPY_SLACK_BYTES <
							    sample->stack_limit_bytes,
				   .walk.machine = machine,
				   .next = addresses,
				   .end = addresses + capacity};
	start_walk(&pass.walk, sample);
	if (!walk_knows(&pass.walk, machine->pc))
		return STACK_BROKEN;
	if (sample->register_abi == PERF_SAMPLE_REGS_ABI_32 ||
	    !walk_knows(&pass.walk, machine->sp)) {
		addresses[(*count)++] = walk_pc(&pass.walk);
		return STACK_BROKEN;
	}

	/* Within exec the registers are still those of a program whose code and stack are gone. */
	const uint64_t pc = walk_pc(&pass.walk);
	if (!sample->stack_bytes && sample->ip != pc && rule_at(&pass, pc).kind == RULE_UNMAPPED)
		return STACK_COMPLETE;

	enum step_result result = walk_frames(&pass);
	if (result == STEP_NEEDS_REGISTER && !pass.all_registers) {
		pass.all_registers = true;
		pass.next = addresses;
		start_walk(&pass.walk, sample);
		result = walk_frames(&pass);
	}
	*count = (size_t)(pass.next - addresses);
	const bool wants_more = result == STEP_PAST_COPY && !pass.left_stack &&
				!pass.copied_to_top && sample->stack_bytes;
	const uint64_t climbed_bytes = pass.walk.registers[machine->sp] - pass.walk.stack.start;
	unwinder->last_use_bytes = wants_more ? UNKNOWN : MIN(climbed_bytes, sample->stack_bytes);
	if (result != STEP_OUTERMOST)
		return result == STEP_PAST_COPY ? STACK_TRUNCATED : STACK_BROKEN;
	unwinder->last_top = top_of(&pass.walk);
	return STACK_COMPLETE;
}

static int position_of(const struct machine *machine, uint8_t number, uint64_t register_mask)
{
	const uint64_t bit = register_bit(machine->sampled_bit[number]);
	return register_mask & bit ? __builtin_popcountll(register_mask & (bit - 1)) : -1;
}

struct register_positions unwinder_positions(enum architecture architecture, uint64_t register_mask)
{
	const struct machine *machine = machine_of(architecture);
	if (!machine)
		return (struct register_positions){-1, -1};
	return (struct register_positions){position_of(machine, machine->pc, register_mask),
					   position_of(machine, machine->sp, register_mask)};
}

bool unwinder_lacks_frame(struct unwinder *unwinder, const struct unwind_space *space,
			  uint64_t address)
{
	const struct unwind_pass pass = {.unwinder = unwinder,
					 .space = space,
					 .walk.machine = machine_of(space->architecture)};
	return pass.walk.machine && find_rule(&pass, address).kind == RULE_FROM_SP;
}

bool unwinder_reached_start(struct unwinder *unwinder, const struct unwind_space *space,
			    uint64_t outermost)
{
	const struct unwind_pass pass = {.unwinder = unwinder,
					 .space = space,
					 .walk.machine = machine_of(space->architecture)};
	struct unwind_table *table = NULL;
	uint64_t offset = 0;
	return pass.walk.machine &&
	       locate(&pass, (outermost & pass.walk.machine->address_mask) - 1, &table, &offset) &&
	       table && conventions_starts_thread(table, offset);
}
