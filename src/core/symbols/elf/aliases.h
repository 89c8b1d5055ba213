/* Several symbols at one address are either names for one function, as `malloc` and
 * `__libc_malloc` are, or functions that the compiler or linker folded because their code is the
 * same. A sample there may belong to any of the latter, so the user is told of them. */
#pragma once

#include "core/base/buffer.h"

struct alias {
	const char *symbol;
	bool weak;
};

/* The symbols of functions other than `chosen`, one a line, or NULL. The caller frees it. Where
 * there are too many, a last line such as `+12` counts the rest. */
char *aliases_list(const char *chosen, const struct alias *others, size_t count);

/* The functions in such a text as people read them. They show their parameters where they would
 * otherwise read like `chosen` or like one another. */
struct alias_names {
	ARRAY(char *) names;
	size_t unlisted;
};

struct alias_names alias_names_of(const char *aliases, const char *chosen);
void alias_names_deinit(struct alias_names *names);

/* Appends ` (also a, b, +12)`, made safe, or nothing if there are no aliases. The names get about
 * this many columns. */
void aliases_append_note(struct buffer *out, const char *aliases, const char *chosen,
			 size_t columns);
