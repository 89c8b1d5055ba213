/* Has the kernel merge small pages into huge ones, and finds out whether it can. */
#pragma once

#include "core/record/record.h"

/* Whether this kernel knows MADV_COLLAPSE. */
bool collapse_exists(void);

/* Whether the kernel would collapse this file's text, were it aligned: BACKING_FILE_COLLAPSES,
 * BACKING_FILE_STAYS_SMALL, or 0 if it cannot tell. It changes nothing. */
uint32_t collapse_probe_file(const char *path, uint64_t huge_bytes);

/* A handle that goes on meaning this process even if its pid is reused; or -1. */
int collapse_open(int32_t pid, struct error *error);

/* Checks that the kernel and ptop's privileges allow collapse_page. */
bool collapse_permitted(int process, struct error *error);

/* Collapses the one huge page at `address`. */
bool collapse_page(int process, uint64_t address, uint64_t huge_bytes, struct error *error);
