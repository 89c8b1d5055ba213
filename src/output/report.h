/* `ptop report`: sections that each print one query as text, JSON or CSV. */
#pragma once

#include <json-c/json.h>

#include "core/base/buffer.h"
#include "core/query/queries.h"

enum report_format {
	REPORT_TEXT,
	REPORT_JSON,
	REPORT_CSV
};

struct report {
	struct queries *queries;
	struct selection selection;
	enum report_format format;
	const char *view;            /* A section's name, or NULL for the usual ones. */
	const char *annotate;        /* A function's name, or NULL. */
	uint32_t annotated_function; /* What report_write finds for that name. */
	size_t row_limit; /* For the tables of a text report. JSON and CSV have every row. */
	size_t columns;   /* Where text wraps. */
};

struct report_section {
	const char *name;
	void (*text)(const struct report *report, struct buffer *out);
	/* Adds its members to the report's one object. */
	void (*json)(const struct report *report, json_object *root);
	void (*csv)(const struct report *report, struct buffer *out);
};

bool report_write(const struct report *report, struct buffer *out, struct error *error);

/* Whether it shows more of the samples' times than a digest keeps. */
bool report_needs_times(const struct report *report);

/* The section's name for each index from 0, then NULL. */
const char *report_view_name(size_t index);
