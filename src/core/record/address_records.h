/* The bodies of ptop's records about a process's addresses. They hold what ptop read from the
 * machine, so that a recording shows the same names and advice elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/record/side_band.h"

/* Names the function at these addresses of record.pid, as they are mapped at this point. */
struct symbol_record {
	uint64_t start;
	uint64_t size;
	const char *name;   /* As in the symbol table: not demangled. */
	bool named;         /* False if only its bounds are known. */
	const char *source; /* These two are as in struct symbol, or NULL or "". */
	const char *aliases;
};

enum {
	SYMBOL_NAME_LIMIT_BYTES = 56000
};

/* Why names are missing or doubtful in the object at this path. record.pid is as in struct object.
 */
struct name_problem_record {
	const char *path;
	const char *text; /* NULL if nothing is amiss any more. */
	bool is_doubtful;
	struct build_id build_id;
};

/* A call that is inlined at this address of record.pid. The rest is as in struct source_place. */
struct inlined_record {
	uint64_t address;
	uint32_t depth; /* 0 for the outermost, which comes first. */
	uint32_t line;
	uint64_t instance;
	const char *symbol;
	const char *source;
};

/* A user who ran the binary at this path. Files that the binary names, such as its sources, are
 * opened only if that user may read them. */
struct user_record {
	const char *path;
	uint32_t uid;
	uint32_t group_count;
	const uint32_t *groups;
};

enum backing_flag {
	BACKING_SMAPS = 1 << 0, /* The process could be read, so the next four are known. */
	BACKING_ADVISED = 1 << 1,
	BACKING_MAPPING_OPTED_OUT = 1 << 2,
	BACKING_PROCESS_OPTED_OUT = 1 << 3,
	BACKING_SHARED = 1 << 4,
	BACKING_NO_THP = 1 << 5,         /* The kernel was built without. */
	BACKING_NO_COLLAPSE = 1 << 6,    /* The kernel lacks MADV_COLLAPSE. */
	BACKING_FILE_COLLAPSES = 1 << 7, /* With neither of these, it is not known. */
	BACKING_FILE_STAYS_SMALL = 1 << 8,
};

/* What decides the page size around an address of record.pid. Texts are "" where unknown. */
struct backing_record {
	uint64_t address;
	uint64_t start; /* Of the VMA, which madvise can split without an MMAP record. */
	uint64_t end;
	uint64_t huge_bytes;    /* How much of it is on huge pages. */
	uint64_t segment_align; /* From the ELF file, or 0. */
	uint32_t flags;
	const char *file_system;
	const char *thp_enabled; /* The settings of transparent huge pages. */
	const char *thp_defrag;
	const char *thp_shmem;
};
