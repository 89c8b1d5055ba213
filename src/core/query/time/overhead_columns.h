/* The columns of what a run lost and what it cost, and the table of its counter reads. */
#pragma once

#include "core/query/time/overhead.h"

/* Both describe a struct overhead. TOTALS_COLUMNS need only its `kept` and its summary. */
extern const struct column TOTALS_COLUMNS[];
extern const struct column OVERHEAD_COLUMNS[];

/* For a struct gap_row. */
extern const struct column GAP_COLUMNS[];
enum gap_variant {
	GAPS_LOSSES,
	GAPS_THROTTLES,
};

/* For a struct counter_reading. */
extern const struct column READING_COLUMNS[];

/* The totals, the main costs, the counters and the gaps, each as a row with a name and a value. */
table_query overhead_figures_query;

/* Every counter value that was read within the range, in order of time. */
table_query reads_query;
