#include "core/unwind/x86_code.h"

#include <string.h>

/* Of a ModR/M byte, with the index and displacement that it calls for. */
static unsigned operand_length(const uint8_t *modrm)
{
	const unsigned mode = *modrm >> 6;
	const bool indexed = mode != 3 && (*modrm & 7) == 4;
	const bool absolute = !mode && (modrm[indexed] & 7) == 5;
	return 1U + indexed + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

static struct x86_instruction instruction_of(enum x86_kind kind, unsigned length)
{
	return (struct x86_instruction){kind, (uint8_t)length, 0};
}

/* Its operand is the last `operand_bytes` of its `length`. */
static struct x86_instruction branch(enum x86_kind kind, const uint8_t *code, unsigned length,
				     unsigned operand_bytes)
{
	int32_t operand = code[length - 1] - (code[length - 1] & 0x80 ? 0x100 : 0);
	if (operand_bytes == sizeof operand)
		memcpy(&operand, code + length - sizeof operand, sizeof operand);
	return (struct x86_instruction){kind, (uint8_t)length, (int64_t)length + operand};
}

struct x86_instruction x86_decode(const uint8_t *code)
{
	/* bnd, rep, notrack or the linker's padding; then REX. */
	unsigned at = code[0] == 0xf2 || code[0] == 0xf3 || code[0] == 0x3e || code[0] == 0x67;
	const uint8_t rex = (code[at] & 0xf0) == 0x40 ? code[at++] : 0;
	const uint8_t opcode = code[at++];
	const unsigned operation = code[at] >> 3 & 7;
	if (opcode == X86_CALL_OPCODE || opcode == 0xe9)
		return branch(opcode == X86_CALL_OPCODE ? X86_CALL : X86_JUMP, code, at + 4, 4);
	if (opcode == 0xeb || (opcode & 0xf0) == 0x70)
		return branch(X86_JUMP, code, at + 1, 1);
	if (opcode == 0x0f && (code[at] & 0xf0) == 0x80)
		return branch(X86_JUMP, code, at + 5, 4);
	if (opcode == 0xc3)
		return instruction_of(X86_RETURN, at);
	if (opcode == 0xff && (operation == 2 || operation == 4 || operation == 6))
		return instruction_of(operation == 2   ? X86_INDIRECT_CALL
				      : operation == 4 ? X86_INDIRECT_JUMP
						       : X86_MOVES_STACK,
				      at + operand_length(code + at));
	if ((opcode & 0xf0) == 0x50 || opcode == 0xc9)
		return instruction_of(X86_MOVES_STACK, at);
	if (opcode == 0x6a || opcode == 0x68)
		return instruction_of(X86_MOVES_STACK, at + (opcode == 0x6a ? 1 : 4));
	if (rex == 0x48 && (opcode == 0x83 || opcode == 0x81) &&
	    (code[at] == 0xc4 || code[at] == 0xec))
		return instruction_of(X86_MOVES_STACK, at + (opcode == 0x83 ? 2 : 5));
	return instruction_of(X86_OTHER, 0);
}
