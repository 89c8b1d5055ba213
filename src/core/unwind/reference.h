/* Steps by libunwind, which reads .eh_frame with code of its own. It knows only the architecture
 * that ptop was built for. */
#pragma once

#include "core/unwind/table.h"
#include "core/unwind/walk.h"

struct reference;

struct reference *reference_new(void);
void reference_free(struct reference *reference);

/* The frame's code is at `offset` in the table's binary. `version` is the address space's. */
enum step_result reference_step(struct reference *reference, struct walk *walk,
				struct unwind_table *table, uint64_t offset, uint64_t version);
