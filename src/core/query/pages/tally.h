/* The sums that the page queries share. When the selection moves, only the samples that enter or
 * leave it are counted. */
#pragma once

#include "core/query/pages/pages.h"

struct segment_key {
	const char *path; /* Of a file of data; otherwise NULL. */
	uint32_t owner;   /* The object for code, the process for data. */
	uint32_t kind;
};

/* The samples of one function on one spot. */
struct page_site {
	uint32_t spot;
	uint32_t function;
	struct weight weight;
};

struct page_tally {
	struct window window;
	enum pages_side side;
	uint64_t base_bytes;
	struct intern_table segments; /* Of segment_key. */
	struct intern_table spot_keys;
	ARRAY(struct spot) spots;
	ARRAY(uint32_t) order; /* The spots by segment, place and page size. */
	struct map site_of_pair;
	ARRAY(struct page_site) sites;
	ARRAY(uint32_t) site_of_entry; /* Valid for the selected entries. */
};

/* Updates the side's tally so that it sums the selection. */
const struct page_tally *page_tally_move(struct queries *queries, const struct selection *selection,
					 enum pages_side side);

/* The site of an entry that a scan of the tally's selection gave. */
static inline const struct page_site *page_tally_site(const struct page_tally *tally,
						      const struct profile *profile,
						      const struct entry *entry)
{
	return &tally->sites
			.items[tally->site_of_entry.items[entry - profile->history.entries.items]];
}

void size_shares_add(size_shares *sizes, uint64_t bytes, struct weight weight);

/* Explains the cause that holds the most weight among these spots of a segment. */
void pages_advise(const struct profile *profile, const struct pages *pages,
		  const struct page_segment *segment, const struct spot *spots, size_t count,
		  struct page_advice *advice);

void pages_measure_hot_sets(const struct pages *pages, struct page_segment *segment);
