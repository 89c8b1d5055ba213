/* `ptop diff` without a terminal. */
#pragma once

#include "core/query/stacks/diff.h"
#include "output/report.h"

struct diff_report {
	struct diff_side before;
	struct diff_side after;
	struct diff_table table;
	enum report_format format;
	size_t row_limit;
};

void diff_write(const struct diff_report *report, struct stream *stream);
