/* Source lines and inlined functions. Each compilation unit is indexed when it is first hit. */
#pragma once

#include "core/symbols/binary.h"

struct lines;

struct lines *lines_new(Dwarf *dwarf);
void lines_free(struct lines *lines);

/* As binary_places, for an address. */
size_t lines_find(struct lines *lines, uint64_t address, struct source_place *places,
		  size_t capacity);
