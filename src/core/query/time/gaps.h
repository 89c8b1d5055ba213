/* Where samples are missing within a range, and what would have prevented it. */
#pragma once

#include "core/base/text.h"
#include "core/query/time/counters.h"

typedef ARRAY(struct gap) gap_list;

/* The gaps that touch a range, in order of time. A loss keeps its whole count, because the times
 * of its samples are not known. Throttled time is cut to the range. */
void gaps_query(const struct profile *profile, struct range range, gap_list *gaps);

/* Adds up the same gaps by kind. */
void gaps_total(const struct profile *profile, struct range range, uint64_t totals[GAP_KIND_COUNT]);

/* "16.2 s to 17.7 s", with as many decimals as it takes to tell them apart. */
struct sentence range_text(struct range range);

/* "16.2 s to 17.7 s on CPU 1: 1,480 lost" */
struct sentence gap_text(const struct gap *gap);

/* "Try -m 16M." */
struct sentence gap_remedy(const struct profile *profile, const struct gap *gap);
