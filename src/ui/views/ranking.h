/* The rows of the Functions view: functions, or the groups that they add up to. */
#pragma once

#include "core/query/stacks/functions.h"
#include "ui/view.h"

enum grouping {
	GROUP_FUNCTIONS,
	GROUP_PROCESSES,
	GROUP_OBJECTS,
	GROUP_CPUS,
	GROUP_COUNT,
};

enum order {
	ORDER_SELF,
	ORDER_TOTAL,
	ORDER_NAME,
	ORDER_OBJECT,
	ORDER_COUNT,
};

struct rank {
	/* For a group, `function` is the group's number and only `self` is set. */
	struct function_row row;
	int32_t pid; /* Of a process. */
	double self_percent;
	double total_percent;
	/* In points since the baseline; NAN unless the difference is shown. */
	double self_change;
	double total_change;
	bool self_is_noise;
	bool total_is_noise;
};

struct ranking {
	ARRAY(struct rank) ranks;
	struct weight all;
	struct weight baseline;
	double matched_percent; /* The own time of the rows that match the search. */
	/* These are of all rows, so that a search leaves the columns as they are. */
	bool has_stacks;
	bool has_page_sizes;
	int longest_name;
	int longest_object;
	double largest; /* Of the shares or changes that the bars show. */
};

/* Leaves out the rows that do not match the search, except the one numbered `kept`. */
void ranking_query(struct queries *queries, const struct view_scope *scope, enum grouping grouping,
		   enum order order, uint32_t kept, struct ranking *ranking);
void ranking_deinit(struct ranking *ranking);

/* What a row's bar shows. */
double rank_measure(const struct rank *rank, enum order order);

struct rows ranking_rows(const struct ranking *ranking);

/* What follows the name of a process. */
struct label ranking_pid(const struct rank *rank);
