/* Finds out why a spot is on small pages, and puts that into words. */
#pragma once

#include "core/query/pages/pages.h"

/* What is known of one spot, and the cause that follows from it. */
struct small_case {
	const struct pages *pages;
	const struct page_segment *segment;
	const struct spot *spot;
	const struct mapping *mapping;        /* Or NULL. */
	const struct backing_record *backing; /* Or NULL. */
	struct address_range bounds; /* The addresses that one huge page has to lie within. */
	int32_t pid;
	enum small_cause cause;
};

struct small_case small_case_diagnose(const struct profile *profile, const struct pages *pages,
				      const struct page_segment *segment, const struct spot *spot);
void small_case_explain(const struct small_case *found, struct page_advice *advice);
