/* The timeline as a table: equal slices of a range, each with its samples and counter rates. */
#pragma once

#include "core/query/time/timeline.h"

struct time_slice {
	struct range range; /* The last one ends with the selection. */
	struct timeline_cell cell;
	double rates[METRIC_COUNT];
	bool polled; /* Switches were not recorded in a part of it, so its rates are coarser. */
};

/* The length of a slice, if there are to be at most `most`: a round time that a digest keeps. */
uint64_t slices_length_ns(const struct profile *profile, const struct selection *selection,
			  size_t most);

/* The rows are struct time_slice. Free them with table_deinit. */
void slices_query(struct queries *queries, const struct selection *selection, size_t most,
		  struct table *table);

/* As many slices as a digest keeps. */
table_query slices_query_all;
