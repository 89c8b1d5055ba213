/* The state and the result of the Timeline view. Columns are seconds, and rows their fractions. */
#pragma once

#include "core/query/stacks/hottest.h"
#include "core/query/time/timeline.h"
#include "ui/views/views.h"

enum {
	TIMELINE_LABEL_COLUMNS = 9,
	TIMELINE_GAPS_SHOWN = 2
};

struct timeline_state {
	bool moved; /* Until then the cursor follows a live run's end. */
	bool marking;
	uint64_t cursor_ns;
	uint64_t anchor_ns; /* Where the marking began. */
	uint64_t column_ns; /* 0 leaves the choice to the view. */
	uint64_t left_ns;   /* Where the screen last began. */
	struct area grid;
};

struct timeline_result {
	bool timed;
	struct timeline timeline;
	uint64_t column_ns;
	uint64_t cell_ns;
	uint64_t end_ns;    /* Of the run. */
	uint64_t cursor_ns; /* Until the cursor is moved. */
	size_t rows;
	size_t columns; /* That fit. */
	int cell_width;
	ARRAY(double) cpu_percents; /* For each column that has cells. */
	/* The marked cells, the chosen range while the cursor is in it, or the cursor's cell. */
	struct range pane_range;
	struct hottest hottest;
	double cpu_percent;
	bool cpu_is_polled; /* Then it is a mean over more time than a short range has. */
	size_t gap_count;
	struct sentence gaps[TIMELINE_GAPS_SHOWN];
};

uint64_t timeline_cursor_ns(const struct timeline_state *state,
			    const struct timeline_result *result);

/* From the anchor's cell to the cursor's; the cursor's alone if nothing is being marked. */
struct range timeline_marked(const struct timeline_state *state,
			     const struct timeline_result *result);

void timeline_draw(const struct view_context *view, struct area area);
