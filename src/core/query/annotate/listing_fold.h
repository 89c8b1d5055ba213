/* Decides which rows of a listing stay, and sums up the others. */
#pragma once

#include "core/query/annotate/listing.h"

struct listing_builder {
	const struct annotation *annotation;
	const struct listing_options *options;
	const char *search;
	struct code_heat threshold;
	size_t context_rows;
	ARRAY(struct listing_row) all;
};

void listing_fold(struct listing_builder *builder, struct listing_rows *rows);
