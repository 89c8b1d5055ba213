#include "core/unwind/expression.h"

#include <dwarf.h>

#include "core/base/memory.h"

struct operands {
	uint64_t values[16];
	size_t count;
};

static enum step_result push(struct operands *operands, uint64_t value)
{
	if (operands->count == COUNT_OF(operands->values))
		return STEP_UNSUPPORTED;
	operands->values[operands->count++] = value;
	return STEP_DONE;
}

static enum step_result push_register(struct operands *operands, const struct walk *walk,
				      uint64_t number, uint64_t offset)
{
	if (!walk_knows(walk, number))
		return STEP_NEEDS_REGISTER;
	return push(operands, walk->registers[number] + offset);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_shr:
		*left = right < 64 ? *left >> right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_lt:
		*left = (int64_t)*left < (int64_t)right;
		return true;
	default:
		return false;
	}
}

static enum step_result apply(struct operands *operands, const struct walk *walk,
			      const Dwarf_Op *operation, uint64_t cfa)
{
	const uint8_t atom = operation->atom;
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return push(operands, atom - (unsigned)DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return push(operands, operation->number);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return push_register(operands, walk, atom - (unsigned)DW_OP_breg0,
				     operation->number);
	if (atom == DW_OP_bregx)
		return push_register(operands, walk, operation->number, operation->number2);
	if (atom == DW_OP_call_frame_cfa)
		return push(operands, cfa);
	if (!operands->count)
		return STEP_UNSUPPORTED;

	uint64_t *top = &operands->values[operands->count - 1];
	switch (atom) {
	case DW_OP_plus_uconst:
		*top += operation->number;
		return STEP_DONE;
	case DW_OP_deref:
		return stack_read(&walk->stack, *top, top) ? STEP_DONE : walk_missing(walk, *top);
	case DW_OP_dup:
		return push(operands, *top);
	case DW_OP_drop:
		operands->count--;
		return STEP_DONE;
	default:
		return --operands->count && combine(atom, top - 1, *top) ? STEP_DONE
									 : STEP_UNSUPPORTED;
	}
}

enum step_result expression_evaluate(const struct walk *walk, const Dwarf_Op *operations,
				     size_t count, uint64_t cfa, uint64_t *result)
{
	struct operands operands = {0};
	for (size_t index = 0; index < count; index++) {
		const enum step_result step = apply(&operands, walk, &operations[index], cfa);
		if (step != STEP_DONE)
			return step;
	}
	if (!operands.count)
		return STEP_UNSUPPORTED;
	*result = operands.values[operands.count - 1];
	return STEP_DONE;
}
