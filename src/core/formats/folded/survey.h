/* Looks over the start of a file for what no single line shows: the precision of the counts, which
 * first names are functions and not threads, and which lines only look like stacks. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/intern.h"
#include "core/formats/folded/line.h"

enum {
	FOLDED_SURVEY_BYTES = 4 << 20
};

struct folded_survey {
	int places;   /* Counts are kept to this many decimals, */
	double scale; /* so a count of 1 is this many samples. */
	bool differential;
	bool nested;         /* Some lines have several names. */
	bool has_no_threads; /* Most first names are plainly code, so the others are too. */
	bool shows_threads;  /* Some first name is plainly a thread. */
	struct text_pool names;
	struct map traits; /* Of a name. */
	struct buffer scratch;
};

/* `whole` if the file has no more than `start`. */
void folded_survey_init(struct folded_survey *survey, struct cursor start, bool whole);
void folded_survey_deinit(struct folded_survey *survey);

/* Equal names get the same pointer, which lasts as long as the survey. */
const char *folded_survey_name(struct folded_survey *survey, const char *name);

/* Whether the line is a tool's message that happens to end in a number. */
bool folded_survey_is_message(struct folded_survey *survey, const struct folded_line *line);

/* Whether a line's first name is a function. `second` is NULL if the line has no other. */
bool folded_survey_is_code(struct folded_survey *survey, const char *first, const char *second);
