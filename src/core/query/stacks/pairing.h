/* Finds the same function in two profiles, which may be of two builds. Between builds addresses
 * move, clones are renumbered, Rust's hashes change and the program may get another name. */
#pragma once

#include "core/query/stacks/functions.h"

struct paired_name {
	const char *name;
	const char *object_name;
};

/* Names each row of `before` and then each of `after`. Two get equal names if they are one
 * function, and no others do. New texts are the pool's. The caller frees the array. */
struct paired_name *pairing_name_rows(const struct function_table *before,
				      const struct function_table *after, struct text_pool *texts);
