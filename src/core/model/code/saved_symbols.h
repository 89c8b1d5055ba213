/* The function names that a recording brought for one object. */
#pragma once

#include "core/base/intern.h"
#include "core/symbols/binary.h"

struct saved_symbols;

/* Where symbols overlap the innermost wins, or with `newest_wins` the last one added. */
struct saved_symbols *saved_symbols_new(bool newest_wins);
void saved_symbols_free(struct saved_symbols *saved);

/* The name must outlive the table. True if it names a function that had only bounds. */
bool saved_symbols_add(struct saved_symbols *saved, const struct symbol *symbol);
bool saved_symbols_find(const struct saved_symbols *saved, uint64_t offset, struct symbol *symbol);

/* Drops the symbols that have been replaced, and all before the newest `most` whose names are not
 * marked in `spared`. */
void saved_symbols_trim(struct saved_symbols *saved, size_t most, const struct map *spared);

/* These two take NULL too. */
size_t saved_symbols_bytes(const struct saved_symbols *saved);
void saved_symbols_mark_texts(const struct saved_symbols *saved, struct map *used);
