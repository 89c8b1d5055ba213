/* The Functions table as the screen has it: compared with a baseline, searched and sorted. */
#pragma once

#include "core/query/stacks/diff.h"
#include "core/query/stacks/groups.h"

enum ranking_order {
	ORDER_SELF,
	ORDER_TOTAL,
	ORDER_NAME,
	ORDER_OBJECT,
	ORDER_COUNT,
};

struct ranking_options {
	enum grouping grouping;
	enum ranking_order order;
	const struct selection *baseline; /* NULL unless changes are wanted. */
	const char *search;
	uint32_t kept; /* The row to keep even if it does not match the search, or NO_ID. */
};

struct rank {
	struct function_row row; /* First, so that its columns describe a rank too. */
	/* Since the baseline. They are set only if ranking.baseline has samples. */
	struct change self;
	struct change total;
};

struct ranking {
	enum grouping grouping;
	ARRAY(struct rank) ranks;
	struct weight all;
	struct weight baseline;
	double matched_percent; /* The self time of the rows that match the search. */
	/* These are of all rows, so that a search leaves the columns as they are. */
	bool has_stacks;
	bool has_page_sizes;
	int longest_name;
	int longest_object;
	double largest; /* Of the shares or changes that the bars show. */
};

void ranking_query(struct queries *queries, const struct selection *selection,
		   const struct ranking_options *options, struct ranking *ranking);
void ranking_deinit(struct ranking *ranking);

struct table ranking_table(const struct ranking *ranking);

/* Where the baseline has samples, these take the places of the shares on the screen. */
extern const struct column RANK_CHANGE_COLUMNS[];
