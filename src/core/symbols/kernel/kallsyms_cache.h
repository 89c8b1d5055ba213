/* Keeps the running kernel's own symbols in the user's cache until the next boot, since listing
 * them takes the kernel longer than most reports take ptop. The file has no addresses, only
 * distances from the first symbol, so it does not tell where the kernel is. */
#pragma once

#include "core/symbols/kernel/symbol_list.h"

/* Takes the start of the list from /proc. If the cache has the whole, it replaces it with that. */
bool kallsyms_cache_load(struct symbol_list *core);

/* Makes the cache's folder. False if there is none that is this user's to write to. */
bool kallsyms_cache_prepare(void);

/* Takes the whole list from /proc. A failure costs only time, and is not reported. */
void kallsyms_cache_save(const struct symbol_list *core);
