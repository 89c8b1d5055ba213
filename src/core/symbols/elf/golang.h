/* The table of functions that Go's runtime needs, and that `-ldflags=-s` therefore leaves in. */
#pragma once

#include "core/symbols/elf/symtab.h"

/* Adds its functions. False if the image has no table of Go 1.18 or later. */
bool golang_add_functions(struct symtab *symtab, struct image *image);
