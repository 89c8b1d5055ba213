/* Takes a function's name apart, as far as shortening it needs: C++, Rust, Go and JIT names. */
#pragma once

#include "core/base/array.h"

enum name_part_kind {
	PART_TEXT,
	PART_SCOPE,      /* The `::` after a scope. */
	PART_FILLER,     /* `(anonymous namespace)::`, `[abi:cxx11]`, a symbol's version. */
	PART_PARAMETERS, /* These two include their brackets. */
	PART_ARGUMENTS,
	PART_FOLDERS,
	PART_TRAIT,  /* What surrounds the type in Rust's `<Type as Trait>`. */
	PART_OBJECT, /* The file in `cc1plus+0x41ba90`. */
};

struct name_part {
	enum name_part_kind kind;
	size_t start;
	size_t end;
	size_t scope; /* How many scopes end before it. */
};

struct name_parts {
	ARRAY(struct name_part) all;
	size_t spare_scopes; /* How many scopes may be dropped. A closure always keeps the function
				that it is in. */
};

struct name_parts name_parts_of(const char *name);

/* Letters of any script, digits, `_` and `$`. */
bool name_is_word_byte(char byte);
