/* Machine code as text, in objdump's syntax. */
#pragma once

#include "core/base/error.h"
#include "core/record/record.h"

struct machine_code {
	uint16_t elf_machine;
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

struct decoded {
	uint64_t address;
	const char *text; /* It lasts until the visitor returns. */
	uint64_t target;  /* Of a direct jump or call; otherwise UNKNOWN. */
};

typedef void decoded_visitor(void *context, const struct decoded *decoded);

/* Visits each instruction in order: through Zydis for x86 if ptop has it, or else objdump. */
bool disassemble(const struct machine_code *code, decoded_visitor *visit, void *context,
		 struct error *error);
bool disassemble_with_objdump(const struct machine_code *code, decoded_visitor *visit,
			      void *context, struct error *error);
