/* The views of a profile that draw themselves. cli/views.c registers them. */
#pragma once

#include "core/query/stacks/diff.h"
#include "core/query/stacks/groups.h"
#include "core/query/stacks/hottest.h"
#include "ui/view.h"

/* Its subject is the enum grouping to start with. */
extern const struct view FUNCTIONS_VIEW;
extern const struct view FLAME_VIEW;
extern const struct view PAGES_VIEW;
extern const struct view TIMELINE_VIEW;
extern const struct view THREADS_VIEW;
extern const struct view OVERHEAD_VIEW;
extern const struct view FINDINGS_VIEW;

/* Its argument is a uint32_t: the number of the function. */
extern const struct view ANNOTATE_VIEW;

extern const struct view DIFF_VIEW;
struct diff_subject {
	const struct diff_table *table;
	const struct diff_side *before;
	const struct diff_side *after;
};

/* A short list of functions with bars. It fills the area, in two columns if that is wide. */
void draw_hottest(struct area area, const struct hottest *hottest);
