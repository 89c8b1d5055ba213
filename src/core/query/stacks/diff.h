/* What grew and what shrank. Shares are compared, so the lengths of the two runs do not matter. */
#pragma once

#include "core/query/stacks/functions.h"

/* Percentages are NAN for a side with no samples, and the change is then within noise. */
struct change diff_change(struct weight before, struct weight before_all, struct weight after,
			  struct weight after_all);

struct diff_row {
	const char *name;
	const char *object_name;
	const char *symbol; /* These two are as in struct function, in either profile. */
	const char *aliases;
	enum frame_kind object_kind;
	struct weight self_before;
	struct weight self_after;
	struct weight total_before;
	struct weight total_after;
	struct change self;
	struct change total;
};

/* The variants of its table. A screen shows one of the two changes at a time. */
enum {
	DIFF_BOTH,
	DIFF_SELF,
	DIFF_TOTAL
};

extern const struct column DIFF_COLUMNS[];

/* One of two recordings that are compared. */
struct diff_side {
	const char *path;
	const char *event_name;
	uint64_t duration_ns; /* Or UNKNOWN, as may `lost` be. */
	uint64_t lost;
	uint64_t dropped;
	struct event_kind kind;
	struct weight all;
};

extern const struct column DIFF_SIDE_COLUMNS[];

struct diff_table {
	ARRAY(struct diff_row) rows; /* The largest change in self first. */
	struct text_pool texts;
};

/* The tables may be of different profiles, which must outlast the result. See pairing.h. */
void diff_query(const struct function_table *before, const struct function_table *after,
		struct diff_table *diff);
void diff_table_deinit(struct diff_table *diff);
