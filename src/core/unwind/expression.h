/* The DWARF expressions that compilers and linkers put in CFI: PLT stubs, signal frames and
 * realigned stacks. There are no branches, so every evaluation ends. */
#pragma once

#include "core/unwind/walk.h"

enum step_result expression_evaluate(const struct walk *walk, const Dwarf_Op *operations,
				     size_t count, uint64_t cfa, uint64_t *result);
