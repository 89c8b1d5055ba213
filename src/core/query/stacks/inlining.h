/* Where inlined functions were asked for and cannot be shown. */
#pragma once

#include "core/query/stacks/functions.h"

/* Whole sentences on why, and what to do; NULL if little or nothing is missing. The caller frees
 * it. */
char *inlining_problem(const struct function_table *table);
