#include "core/unwind/unwinder.h"

#include "core/unwind/conventions.h"
#include "core/unwind/fast_path.h"
#include "core/unwind/reference.h"

enum {
	/* A function without a frame is short. */
	FRAMELESS_CODE_BYTES = 2048,
	/* The kernel shortens the largest copies, to leave room for the rest of the record. */
	COPY_SLACK_BYTES = 2048,
};

struct unwinder {
	enum unwinder_kind kind;
	struct reference *reference;
	struct stack_top last_top;
	uint64_t last_use_bytes;
	struct fast_path fast_path;
	struct rules rules;
};

/* One pass over one sample. */
struct unwind_pass {
	struct unwinder *unwinder;
	struct space_rules rules;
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
	rules_deinit(&unwinder->rules);
	fast_path_deinit(&unwinder->fast_path);
	reference_free(unwinder->reference);
	free(unwinder);
}

void unwinder_forget(struct unwinder *unwinder, const struct binary *binary)
{
	rules_forget(&unwinder->rules, binary);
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
	    !rules_locate(&pass->rules, walk_pc(&at_entry), &callers_table, &call_offset))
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
				pass->rules.space->version);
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
	rules_locate(&pass->rules, walk_lookup_address(walk), &table, &offset);
	if (table && pass->unwinder->kind == UNWINDER_LIBUNWIND) {
		const enum step_result result = reference_step(
			pass->unwinder->reference, walk, table, offset, pass->rules.space->version);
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
			pass->next = fast_path_walk(&pass->unwinder->fast_path, &pass->rules, walk,
						    pass->next, pass->end);
		const bool exact = walk->interrupted;
		/* Sampled addresses seldom recur, and would evict return addresses from the cache.
		 */
		const struct rule rule =
			(exact ? rules_find : rules_at)(&pass->rules, walk_lookup_address(walk));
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
		.word_starts = has_words ? sample->stack_bytes - sizeof(uint64_t) + 1 : 0,
		.number = sample->stack_number,
		.kept_from = walk->registers[machine->sp] + sample->stack_bytes -
			     sample->stack_kept_bytes};
	for (unsigned ahead = 0; ahead < STACK_PREFETCH_BYTES; ahead += CACHE_LINE_BYTES)
		stack_prefetch(&walk->stack, walk->stack.start + ahead);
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
	const struct machine *machine = rules_machine(space->architecture);
	if (!machine || !capacity)
		return STACK_BROKEN;
	struct unwind_pass pass = {.unwinder = unwinder,
				   .rules = rules_of_space(&unwinder->rules, space),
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
	if (!sample->stack_bytes && sample->ip != pc &&
	    rules_at(&pass.rules, pc).kind == RULE_UNMAPPED)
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
	const struct machine *machine = rules_machine(architecture);
	if (!machine)
		return (struct register_positions){-1, -1};
	return (struct register_positions){position_of(machine, machine->pc, register_mask),
					   position_of(machine, machine->sp, register_mask)};
}

bool unwinder_lacks_frame(struct unwinder *unwinder, const struct unwind_space *space,
			  uint64_t address)
{
	const struct space_rules rules = rules_of_space(&unwinder->rules, space);
	return rules.machine && rules_find(&rules, address).kind == RULE_FROM_SP;
}

bool unwinder_reached_start(struct unwinder *unwinder, const struct unwind_space *space,
			    uint64_t outermost)
{
	const struct space_rules rules = rules_of_space(&unwinder->rules, space);
	struct unwind_table *table = NULL;
	uint64_t offset = 0;
	return rules.machine &&
	       rules_locate(&rules, (outermost & rules.machine->address_mask) - 1, &table,
			    &offset) &&
	       table && conventions_starts_thread(table, offset);
}
