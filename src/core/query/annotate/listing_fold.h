/* Decides which rows of a listing stay, and sums up the others. */
#pragma once

#include "core/query/annotate/listing.h"

struct listing_builder {
	const struct annotation *annotation;
	const struct listing_options *options;
	const char *search;
	struct code_heat threshold;    /* A row above it is hot. */
	size_t context_rows;           /* Shown on each side of a hot row. */
	ARRAY(struct listing_row) all; /* Before any is folded. */
};

void listing_fold(struct listing_builder *builder, struct listing_rows *rows);
