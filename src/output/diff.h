/* `ptop diff` without a terminal. */
#pragma once

#include "core/query/stacks/diff.h"
#include "output/report.h"

struct diff_side {
	const char *path;
	const char *event_name;
	uint64_t duration_ns; /* Or UNKNOWN. */
	uint64_t lost;
	uint64_t dropped;
	struct event_kind kind;
};

struct diff_report {
	struct diff_side before;
	struct diff_side after;
	struct diff_table table;
	enum report_format format;
	size_t row_limit;
};

void diff_write(const struct diff_report *report, struct buffer *out);
