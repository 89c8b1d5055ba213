/* The kernel's symbols. Listing them costs the kernel tens of milliseconds, so they are read only
 * as far as the lookups reach, and cached. */
#pragma once

#include "core/symbols/files/search.h"

struct kallsyms;

struct kallsyms *kallsyms_new(struct file_search *search);
void kallsyms_free(struct kallsyms *kallsyms);

/* Starts to read the running kernel's symbols with any CPU time that is left over, for the first
 * struct kallsyms whose search names the result. Free that after it. */
struct kallsyms_ahead *kallsyms_read_ahead(void);
void kallsyms_ahead_free(struct kallsyms_ahead *ahead);

/* The build-id of the running kernel, or one of size 0. */
struct build_id kallsyms_running_build_id(void);

/* Takes the recording's [kernel.kallsyms] mapping, which says which kernel ran, and where. */
void kallsyms_describe(struct kallsyms *kallsyms, const struct mmap_record *mapping);

/* Whether a recording's module is still loaded at the same address. */
bool kallsyms_has_module(struct kallsyms *kallsyms, const char *path, uint64_t address);

/* Looks beyond the kernel's own text, in modules and BPF programs, only if `beyond_core`. */
bool kallsyms_find(struct kallsyms *kallsyms, uint64_t address, bool beyond_core,
		   struct symbol *symbol);
/* Reads modules and BPF programs again when that is due. Returns how often they have changed. */
uint32_t kallsyms_refresh(struct kallsyms *kallsyms);
const char *kallsyms_problem(const struct kallsyms *kallsyms);
