/* A process's /tmp/perf-PID.map, followed as it grows. The process owns that file and ptop may be
 * root, so nothing but a plain file of that process's user is read. */
#pragma once

#include "core/symbols/files/search.h"

struct jit_map;

/* For a live process, notes at once what cannot be learnt after it has gone. */
struct jit_map *jit_map_new(const struct file_search *search, int32_t pid);
void jit_map_free(struct jit_map *map);

bool jit_map_find(struct jit_map *map, uint64_t address, struct symbol *symbol);
/* Reads what is new. Returns how often the names have changed. */
uint32_t jit_map_refresh(struct jit_map *map);

/* Reads the map for the last time: its name may now pass to another process. */
void jit_map_end(struct jit_map *map);

size_t jit_map_bytes(const struct jit_map *map);
void jit_map_unload(struct jit_map *map);

/* The map was too large, so entries may have been replaced unnoticed. */
bool jit_map_is_incomplete(const struct jit_map *map);
const char *jit_map_problem(struct jit_map *map);
