/* The inlined calls that a recording brought for one object, so that they outlast its file. */
#pragma once

#include "core/symbols/binary.h"

struct saved_calls;

struct saved_calls *saved_calls_new(void);
void saved_calls_free(struct saved_calls *saved);
size_t saved_calls_bytes(const struct saved_calls *saved);

/* The calls at one offset come in order, from the outermost. */
void saved_calls_add(struct saved_calls *saved, uint64_t offset, const struct inlined_record *call);

/* As binary_places, but without lines or the real function. `saved` may be NULL. */
size_t saved_calls_find(const struct saved_calls *saved, uint64_t offset,
			struct source_place *places, size_t capacity);
