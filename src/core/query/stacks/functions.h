/* Where the time goes, by function. */
#pragma once

#include "core/base/names/short_names.h"
#include "core/query/queries.h"

struct function_row {
	uint32_t function;
	uint32_t object;
	const char *name; /* Unique within its object. */
	const char *object_name;
	const char *symbol; /* These two are as in struct function. */
	const char *aliases;
	enum frame_kind object_kind;
	bool named;
	bool inlined;
	struct weight self;
	struct weight total; /* Recursion counts once. */
	uint64_t page_bytes; /* The page size that most of its self time was on, or 0. */
	bool mixed_pages;    /* Some of that time was on another size. */
	/* Only in a row that is a process or a thread (see groups.h). A pool has -1. */
	int32_t pid;
	int32_t tid;
};

struct function_table {
	const struct code *code; /* Only for the profile's thread. */
	struct weight all;
	ARRAY(struct function_row) rows; /* By self, then total, then name. */
};

extern const struct column FUNCTION_COLUMNS[];

void functions_query(struct queries *queries, const struct selection *selection,
		     struct function_table *table);
void function_table_sort(struct function_table *table);
void function_table_deinit(struct function_table *table);

enum {
	FUNCTION_NAME_COLUMNS = 44 /* In a text report. */
};

/* The names of the first rows, as a text report shows them. */
struct short_names function_table_short_names(const struct function_table *table, size_t rows);
