/* What Annotate's keys and its drawing share. */
#pragma once

#include "core/query/annotate/listing.h"
#include "ui/views/views.h"

enum {
	ANNOTATE_MODE = ACTION_OWN,
	ANNOTATE_UNFOLD,
};

enum {
	ANNOTATE_TRAIL_STEPS = 32
};

/* A call that was followed: the function and the row that Esc returns to. */
struct annotate_step {
	uint32_t function;
	uint64_t key;
};

struct annotate_state {
	uint32_t function;
	struct list list;
	struct listing_options options;
	struct annotate_step trail[ANNOTATE_TRAIL_STEPS];
	size_t trail_length;
	bool moved; /* Until then the cursor follows the hottest row. */
	/* The cursor's row goes to the middle once the result of this request has come. */
	uint32_t request;
	uint32_t centred_request;
	int shift_columns;
	char search[SEARCH_BYTES]; /* The search that last moved the cursor. */
};

struct annotate_result {
	struct annotation annotation;
	struct listing_rows listing;
	uint32_t request;
};

/* Puts the cursor where a new result or a new search wants it, for a list this high. */
void annotate_place_cursor(struct annotate_state *state, const struct annotate_result *result,
			   const char *search, int height);

void annotate_draw(const struct view_context *view, struct area area);
