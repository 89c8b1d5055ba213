/* Whether a build has a function, sampled or not. */
#pragma once

#include "core/symbols/binary.h"

enum presence {
	PRESENCE_UNKNOWN, /* The file or its symbols are missing. */
	ABSENT,
	PRESENT
};

/* Looks in the symbol table that names the code at `offset`. The texts are as in struct symbol. */
enum presence presence_beside(struct binary *binary, uint64_t offset, const char *name,
			      const char *source);
