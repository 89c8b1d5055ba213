/* What is known about code that has no CFI, or misleading CFI: where programs, threads and
 * goroutines start, PLT stubs, signal trampolines and functions without a frame. */
#pragma once

#include "core/unwind/table.h"

/* For an address that .eh_frame does not cover. RULE_NONE if nothing is known. */
struct rule conventions_rule(struct unwind_table *table, uint64_t offset, uint64_t address);

/* The rule for clone or the return from a signal, if this is either. */
struct rule conventions_for_system_call(struct unwind_table *table, uint64_t offset,
					struct rule otherwise);

/* For an instruction at which the frame pointer is still, or again, the caller's; else RULE_NONE.
 */
struct rule conventions_for_frameless(struct unwind_table *table, uint64_t offset);

/* Whether a direct call ends at this offset, and the offset that it calls. */
bool conventions_call_target(struct unwind_table *table, uint64_t offset, uint64_t *target);

/* Whether this is in code that starts a thread, or that calls its first function. */
bool conventions_starts_thread(struct unwind_table *table, uint64_t offset);
