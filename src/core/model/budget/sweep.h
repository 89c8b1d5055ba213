/* Frees what nothing in a profile refers to any more. No query's result changes. */
#pragma once

#include "core/model/profile.h"

/* Sample contexts, data pages and mappings, which get new numbers. */
void sweep_places(struct profile *profile);

/* Frames, which get new numbers, and functions, objects and binaries, which keep theirs. */
void sweep_code(struct profile *profile);

void sweep_names(struct profile *profile);

/* By object: whether a process has it mapped. The caller frees it. */
bool *sweep_mapped_objects(const struct profile *profile);

/* Call it when an object has been mapped. Now and then it frees the symbols, debug info and unwind
 * rules of binaries that no process has mapped. They load again if they are needed. */
void sweep_idle_binaries(struct profile *profile);
