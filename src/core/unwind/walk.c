#include "core/unwind/walk.h"

#include <dwarf.h>

#include "core/base/units.h"
#include "core/unwind/expression.h"

/* No frame is taken to be larger than a usual stack. */
#define LARGEST_FRAME_BYTES (8 * MIB)

enum step_result walk_missing(const struct walk *walk, uint64_t address)
{
	const uint64_t above_sp = address - walk->registers[walk->machine->sp];
	return above_sp < LARGEST_FRAME_BYTES ? STEP_PAST_COPY : STEP_BROKEN;
}

/* An epilogue's CFI may still name the slot of a register that it has popped. */
static bool already_restored(const struct walk *walk, uint64_t slot)
{
	return walk->interrupted && slot < walk->registers[walk->machine->sp];
}

static enum step_result find_cfa(const struct walk *walk, struct rule rule, uint64_t *cfa)
{
	const struct machine *machine = walk->machine;
	/* The frame pointer points at where the old one is saved, which places the frame. */
	const bool by_record = rule.kind == RULE_FROM_SP && walk->sp_guessed && rule.fp_offset;
	const unsigned base = rule.kind == RULE_FROM_SP && !by_record ? machine->sp : machine->fp;
	if (!walk_knows(walk, base))
		return STEP_NEEDS_REGISTER;
	*cfa = walk->registers[base] + (uint64_t)(by_record ? -rule.fp_offset : rule.cfa_offset);
	const bool rises = *cfa > walk->registers[machine->sp] ||
			   (*cfa == walk->registers[machine->sp] && !rule.return_offset);
	return rises ? STEP_DONE : STEP_BROKEN;
}

enum step_result walk_by_rule(struct walk *walk, struct rule rule)
{
	const struct machine *machine = walk->machine;
	uint64_t cfa = 0;
	const enum step_result found = find_cfa(walk, rule, &cfa);
	if (found != STEP_DONE)
		return found;

	uint64_t caller = 0;
	const uint64_t return_slot = cfa + (uint64_t)rule.return_offset;
	if (!rule.return_offset || already_restored(walk, return_slot)) {
		if (!walk->interrupted || !walk_knows(walk, machine->link))
			return STEP_BROKEN;
		caller = walk->registers[machine->link];
	} else if (!stack_read(&walk->stack, return_slot, &caller)) {
		return walk_missing(walk, return_slot);
	}

	walk->known &= register_bit(machine->fp);
	const uint64_t fp_slot = cfa + (uint64_t)rule.fp_offset;
	if (rule.fp_offset && !already_restored(walk, fp_slot))
		walk->known = stack_read(&walk->stack, fp_slot, &walk->registers[machine->fp])
				      ? register_bit(machine->fp)
				      : 0;
	walk_set(walk, machine->sp, cfa);
	walk_set(walk, machine->pc, caller & machine->address_mask);
	walk->interrupted = false;
	walk->sp_guessed = rule.kind == RULE_FRAME_POINTER && machine->link != NO_REGISTER;
	return STEP_DONE;
}

/* The caller's value of one register. STEP_OUTERMOST if the row calls it undefined. */
static enum step_result recover(const struct walk *walk, Dwarf_Frame *row, unsigned number,
				uint64_t cfa, uint64_t *value)
{
	Dwarf_Op space[3];
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	if (dwarf_frame_register(row, (int)number, space, &operations, &count))
		return STEP_UNSUPPORTED;
	if (!count && operations)
		return STEP_OUTERMOST;

	uint64_t source = number;
	if (count == 1 && operations->atom == DW_OP_regx) {
		source = operations->number;
	} else if (count) {
		const bool is_value = operations[count - 1].atom == DW_OP_stack_value;
		uint64_t result = 0;
		const enum step_result step =
			expression_evaluate(walk, operations, count - is_value, cfa, &result);
		*value = result;
		if (step != STEP_DONE || is_value || stack_read(&walk->stack, result, value))
			return step;
		if (!already_restored(walk, result) || number == walk->machine->pc)
			return walk_missing(walk, result);
	}
	if (!walk_knows(walk, source))
		return STEP_NEEDS_REGISTER;
	*value = walk->registers[source];
	return STEP_DONE;
}

enum step_result walk_by_row(struct walk *walk, Dwarf_Frame *row)
{
	const struct machine *machine = walk->machine;
	bool signal = false;
	const int return_column = dwarf_frame_info(row, NULL, NULL, &signal);
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	if (return_column < 0 || dwarf_frame_cfa(row, &operations, &count) || !count)
		return STEP_UNSUPPORTED;

	uint64_t cfa = 0;
	uint64_t value = 0;
	enum step_result step = expression_evaluate(walk, operations, count, 0, &cfa);
	if (step == STEP_DONE)
		step = recover(walk, row, (unsigned)return_column, cfa, &value);
	if (step != STEP_DONE)
		return step;

	struct walk caller = *walk;
	walk_set(&caller, machine->pc, value & machine->address_mask);
	for (unsigned number = 0; number < machine->pc; number++) {
		step = recover(walk, row, number, cfa, &value);
		/* libdw calls some untouched registers undefined, so those keep their value. */
		if (step == STEP_DONE)
			walk_set(&caller, number, value);
		else if (step != STEP_OUTERMOST)
			caller.known &= ~register_bit(number);
	}
	/* longjmp and its kin give the stack pointer a rule of its own. */
	if (!walk_knows(&caller, machine->sp) ||
	    caller.registers[machine->sp] == walk->registers[machine->sp])
		walk_set(&caller, machine->sp, cfa);
	if (!signal && !walk->interrupted && cfa == walk->registers[machine->sp])
		return STEP_BROKEN;
	caller.interrupted = signal;
	caller.sp_guessed = false;
	*walk = caller;
	return STEP_DONE;
}

enum step_result walk_by_signal_frame(struct walk *walk)
{
	const struct machine *machine = walk->machine;
	struct walk caller = *walk;
	for (unsigned number = 0; number <= machine->pc; number++) {
		const uint64_t slot = walk->registers[machine->sp] +
				      machine->signal_word[number] * sizeof(uint64_t);
		if (!stack_read(&walk->stack, slot, &caller.registers[number]))
			return STEP_PAST_COPY;
		caller.known |= register_bit(number);
	}
	caller.interrupted = true;
	caller.sp_guessed = false;
	*walk = caller;
	return STEP_DONE;
}
