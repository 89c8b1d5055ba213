/* Chooses the heaviest threads, functions or pages that fit in a number of bytes. */
#pragma once

#include "core/model/profile.h"

struct candidate {
	uint32_t number;
	size_t bytes;
	double weight;
};

typedef ARRAY(struct candidate) shortlist;

/* Sets stays[number] for the heaviest that fit in `bytes`, or at least `fewest`. Frees the list. */
void shortlist_choose(shortlist *list, size_t bytes, size_t fewest, bool *stays);

/* An entry's share of its event, which lets the weights of different events be added. */
double shortlist_weight(const struct profile *profile, const struct entry *entry);
