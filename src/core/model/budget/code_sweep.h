/* Takes out of `struct code` what is no longer used. */
#pragma once

#include "core/model/code/code.h"

/* Keeps the frames that are `used`, and those inlined at them. Returns each one's new number, which
 * the caller frees. */
uint32_t *code_sweep_frames(struct code *code, bool *used);

/* Vacates the numbers of the functions that have no frame. */
void code_sweep_functions(struct code *code);

/* Where the names that came with a recording take over `bytes`, drops JIT names that it will give
 * again before it needs them. */
void code_sweep_saved_names(struct code *code, size_t bytes);

/* It must have no functions left. */
void code_remove_object(struct code *code, uint32_t number);

/* Stops looking for new names in the objects that are no longer `loaded`. */
void code_forget_unloaded(struct code *code);

void code_mark_texts(const struct code *code, struct map *used);
