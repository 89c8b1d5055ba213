/* Chooses the names of pools. The few with the most samples are kept. Of the others, those that
 * differ only in their numbers become one pattern, as in "worker-*", and the rest become "*". */
#pragma once

#include "core/base/intern.h"

struct name_votes {
	const char *name;
	const char *pattern; /* NULL if the name is kept. */
	const char *outcome;
	double weight;
	uint32_t first_thread;
	bool shared; /* More than one thread had it. */
};

/* Set `texts`; the rest starts as zeroes. */
struct pool_names {
	struct text_pool *texts;
	ARRAY(struct name_votes) votes;
	struct map votes_of_name; /* Counted from 1. */
};

void pool_names_deinit(struct pool_names *names);

/* `thread` is NO_ID for a pool, which stands for many. Weights are shares of the whole run. */
void pool_names_vote(struct pool_names *names, const char *name, uint32_t thread, double weight);
void pool_names_decide(struct pool_names *names);

/* What a name has become. One that had no vote stays as it is. */
const char *pool_names_outcome(const struct pool_names *names, const char *name);
