/* What the debug info calls an inlined function. One that is private to its source file often has
 * no symbol there, only its last name: `get`, or `operator()` for every lambda. It is given its
 * scopes, and the place of its declaration. All zeroes is an empty set of names. */
#pragma once

#include "core/base/intern.h"
#include "core/symbols/binary.h"

struct inlined_names {
	struct map known; /* From a declaration to its place among `places`, counted from 1. */
	ARRAY(struct source_place) places;
	struct text_pool texts;
};

void inlined_names_deinit(struct inlined_names *names);

/* Fills in all of `place` but its file and line. The texts last as long as `names`. */
void inlined_name(struct inlined_names *names, Dwarf_Die *call, struct source_place *place);

/* The symbol of a function that has code of its own, or else its last name; or NULL. */
const char *inlined_name_of_host(Dwarf_Die *function);
