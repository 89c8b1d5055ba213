/* `ptop report`: sections that each print one query as text, JSON or CSV. */
#pragma once

#include "core/query/stacks/groups.h"
#include "output/json.h"

enum report_format {
	REPORT_TEXT,
	REPORT_JSON,
	REPORT_CSV
};

/* Gives the registered section for each index from 0, and then NULL. */
typedef const struct report_section *section_list(size_t index);

struct report {
	section_list *sections;
	struct queries *queries;
	struct selection selection;
	enum report_format format;
	enum grouping grouping;            /* What a row of the Functions table is. */
	const struct report_section *view; /* NULL for the usual ones. */
	const char *annotate;              /* A function's name, or NULL. */
	uint32_t annotated_function;       /* What report_write finds for that name. */
	size_t row_limit; /* For the tables of a text report. JSON and CSV have every row. */
	size_t columns;   /* Where text wraps. */
};

/* A name and a query make a whole section: its table is printed as its columns say, in JSON under
 * that name. CSV is always that table. The three functions may each be NULL. */
struct report_section {
	const char *name;
	table_query *query;
	/* In place of `query`, if the table takes more than a selection. The caller frees it. */
	struct table (*table)(const struct report *report);
	/* For a section that says more than its table. */
	void (*text)(const struct report *report, struct stream *stream);
	void (*json)(const struct report *report,
		     struct json *json); /* Adds members to the root. */
};

/* It can fail only before it has written anything. The stream tells of a write that failed. */
bool report_write(const struct report *report, struct stream *stream, struct error *error);

/* Whether it shows more of the samples' times than a digest keeps. */
bool report_needs_times(const struct report *report);
