/* Where the time goes by function, and who calls whom. */
#pragma once

#include "core/base/short_names.h"
#include "core/query/queries.h"

struct function_row {
	uint32_t function;
	uint32_t object;
	const char *name; /* With the object's, it is unlike any other row's. */
	const char *object_name;
	const char *symbol; /* These two are as in struct function. */
	const char *aliases;
	enum object_kind object_kind;
	bool named;
	bool inlined;
	struct weight self;
	struct weight total; /* Recursion counts once. */
	/* The page size that most of its own time was on, or 0; and whether others were seen.
	 */
	uint64_t page_bytes;
	bool mixed_pages;
	/* Only in a row that is a process or a thread (see groups.h). A pool has -1. */
	int32_t pid;
	int32_t tid;
};

struct function_table {
	const struct code *code; /* Only for the profile's thread. */
	struct weight all;
	/* By how the stacks ended. Time that no sample covered is in none of them. */
	struct weight stack_ends[STACK_END_COUNT];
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

/* The totals of a function_table without its rows, for less. */
void functions_totals(struct queries *queries, const struct selection *selection,
		      struct function_table *table);

struct call_row {
	uint32_t function;
	const char *name;
	struct weight weight; /* Samples with this call on their stack, each counted once. */
};

/* Its shares are of `struct calls`'s total. */
extern const struct column CALL_COLUMNS[];

/* With recursion a sample can lie under several callers, so shares may add up past the total. */
struct calls {
	struct weight total;            /* The function's own. */
	ARRAY(struct call_row) callers; /* Heaviest first. */
	ARRAY(struct call_row) callees;
};

void calls_query(struct queries *queries, const struct selection *selection, uint32_t function,
		 struct calls *calls);
void calls_deinit(struct calls *calls);

/* Every call in the selection, heaviest first. Only for the profile's thread. */
table_query call_pairs_query;

enum {
	TREND_STEPS = 8
};

/* A function's own period in equal steps of the selection's range. */
struct trend {
	uint32_t function;
	uint64_t period[TREND_STEPS];
};

/* Fills in the trends whose `function` the caller has set. */
void trends_query(struct queries *queries, const struct selection *selection, struct trend *trends,
		  size_t count);
