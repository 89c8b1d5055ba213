/* The Functions table with other rows: the samples added up by process, object, CPU or thread. */
#pragma once

#include "core/query/stacks/functions.h"

enum grouping {
	GROUP_FUNCTIONS,
	GROUP_PROCESSES,
	GROUP_OBJECTS,
	GROUP_CPUS,
	GROUP_THREADS,
	GROUP_THREAD_NAMES, /* The name that a thread had when it was sampled. */
	GROUP_COUNT,
};

/* Each grouping as --sort spells it, then NULL. */
extern const char *const GROUPING_KEYS[GROUP_COUNT + 1];

/* What so many of its rows are: "process" or "processes". */
const char *grouping_noun(enum grouping grouping, size_t count);

/* In a row that is no function, `function` is the number of the process, object, CPU or thread.
 * An object's total is left equal to its self. */
void groups_query(struct queries *queries, const struct selection *selection,
		  enum grouping grouping, struct function_table *table);

struct table groups_table(const struct function_table *groups, enum grouping grouping);

/* Gives each object the samples whose stack holds it, and adds those that were only called
 * through. It walks every distinct stack, which is too much for each refresh of a screen. */
void groups_add_object_totals(struct queries *queries, const struct selection *selection,
			      struct function_table *table);

/* What follows the name of a process or thread: its id, or "(pooled)". */
struct label group_id_label(const struct function_row *row, enum grouping grouping);
