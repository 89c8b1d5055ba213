/* Merges the threads, functions and pages with the fewest samples, so that a profile fits its
 * budget. Totals do not change. The history's tables are edited in place, so a sweep must follow.
 */
#pragma once

#include "core/model/profile.h"

/* Pools the threads and processes that have exited, but for the busiest that fit in `bytes`. With
 * `with_entries`, their part of the history has to fit as well. True if any was. */
bool pool_threads(struct profile *profile, size_t bytes, bool with_entries);

/* Ends the threads that have been silent since records were lost, if they take over `bytes`. */
void pool_presume_exits(struct profile *profile, size_t bytes);

/* If mappings take more than `bytes`, merges those that have gone and held the same code. */
void pool_mappings(struct profile *profile, size_t bytes);

/* Where data pages take more than `bytes`, the coldest keep only their size. True if so. */
bool pool_data_pages(struct profile *profile, size_t bytes);

/* If there are over `most` different facts, all but the commonest few become unknown. True if so.
 */
bool pool_facts(struct profile *profile, size_t most);

/* Where functions, or frames, take more than `bytes`, pools the coldest. True if it did. */
bool pool_code(struct profile *profile, size_t bytes);
