#include "core/formats/folded/survey.h"

#include <math.h>

#include "core/base/text.h"
#include "core/formats/folded/names.h"
#include "core/record/record.h"

enum {
	/* Of the largest count. More would be the noise of floating point. */
	KEPT_DIGITS = 9,
	/* Later names cost as much to survey as to read, so only this many are. */
	SURVEYED_CALLEES = 20000,
};

enum trait {
	LOOK_MASK = 7, /* An enum folded_look. */
	LOOKED_AT = 1 << 3,
	IS_ROOT = 1 << 4,
	STANDS_ALONE = 1 << 5,
	LEADS = 1 << 6, /* It starts a line of several names. */
	IS_CALLED = 1 << 7,
	PRECEDES_ROOT = 1 << 8, /* On some line, so it is a thread on the others too. */
};

struct survey_counts {
	double largest;
	uint64_t stacks;
	uint64_t counted_twice;
	uint64_t callees;
	uint64_t leaders;
	uint64_t code_leaders;
};

const char *folded_survey_name(struct folded_survey *survey, const char *name)
{
	return intern_text(&survey->names, *name ? name : "[unknown]");
}

static const char *copy_name(struct folded_survey *survey, struct cursor name)
{
	survey->scratch.count = 0;
	buffer_append(&survey->scratch, name.next, name.left);
	return folded_survey_name(survey, buffer_text(&survey->scratch));
}

/* Returns those that it had. */
static uint64_t add_traits(struct folded_survey *survey, const char *name, uint64_t added)
{
	uint64_t *traits = map_at(&survey->traits, (uintptr_t)name);
	if (!(*traits & LOOKED_AT) && added != IS_CALLED)
		*traits |= LOOKED_AT | folded_look_of(name) | (folded_is_root(name) ? IS_ROOT : 0);
	const uint64_t before = *traits;
	*traits |= added;
	return before;
}

bool folded_survey_is_message(struct folded_survey *survey, const struct folded_line *line)
{
	struct cursor rest = line->stack;
	const struct cursor first = folded_take_name(&rest);
	/* A sentence has a space after its semicolon. */
	if (rest.left && *rest.next != ' ')
		return false;
	const char *name = copy_name(survey, first);
	const uint64_t traits = map_get(&survey->traits, (uintptr_t)name);
	return survey->nested && !(traits & (LEADS | IS_CALLED)) && folded_is_prose(name);
}

/* Whether the stack starts only at `second`. Code that starts a program calls main too. */
static bool starts_at(struct folded_survey *survey, const char *second, enum folded_look first_look)
{
	const bool is_main = !strcmp(second, "main") || text_ends_with(second, ".main");
	return add_traits(survey, second, 0) & IS_ROOT &&
	       !(is_main && first_look == FOLDED_LOOKS_LIKELY_CODE);
}

static void survey_second(struct folded_survey *survey, const char *first, struct cursor rest)
{
	const char *second = copy_name(survey, folded_take_name(&rest));
	const enum folded_look look = add_traits(survey, first, 0) & LOOK_MASK;
	const bool is_root = starts_at(survey, second, look);
	add_traits(survey, first, is_root ? PRECEDES_ROOT : 0);
	survey->shows_threads |=
		look == FOLDED_LOOKS_THREAD ||
		(look < FOLDED_LOOKS_LIKELY_CODE && *first != '[' && (is_root || *second == '['));
}

static void survey_names(struct folded_survey *survey, struct cursor stack,
			 struct survey_counts *counts)
{
	const char *first = copy_name(survey, folded_take_name(&stack));
	if (!stack.left) {
		add_traits(survey, first, STANDS_ALONE);
		return;
	}
	if (*stack.next == ' ' && folded_is_prose(first))
		return;
	survey->nested = true;
	const uint64_t traits = add_traits(survey, first, LEADS);
	counts->leaders += !(traits & LEADS);
	counts->code_leaders +=
		!(traits & LEADS) && (traits & LOOK_MASK) >= FOLDED_LOOKS_LIKELY_CODE;
	survey_second(survey, first, stack);
	for (; stack.left && counts->callees < SURVEYED_CALLEES; counts->callees++) {
		const char *name = copy_name(survey, folded_take_name(&stack));
		/* A thread is often named after the function that it runs. */
		if (name != first)
			add_traits(survey, name, IS_CALLED);
	}
}

static void survey_count(struct folded_survey *survey, struct folded_line line,
			 struct survey_counts *counts)
{
	survey->places = MAX(survey->places, line.places);
	counts->largest = MAX(counts->largest, line.count);
	counts->stacks++;
	counts->counted_twice += folded_drop_first_count(&line);
}

void folded_survey_init(struct folded_survey *survey, struct cursor start, bool whole)
{
	*survey = (struct folded_survey){0};
	struct survey_counts counts = {0};
	/* A line of one name may be a message, which shows only once the others are known. */
	ARRAY(struct cursor) doubtful = {0};
	for (struct cursor text; folded_take_line(&start, whole, &text);) {
		const struct folded_line line = folded_parse(text);
		if (line.kind != FOLDED_STACK)
			continue;
		survey_names(survey, line.stack, &counts);
		if (folded_is_nested(&line) && !folded_survey_is_message(survey, &line))
			survey_count(survey, line, &counts);
		else
			ARRAY_PUSH(&doubtful, text);
	}
	ARRAY_EACH(text, &doubtful) {
		const struct folded_line line = folded_parse(*text);
		if (!folded_survey_is_message(survey, &line))
			survey_count(survey, line, &counts);
	}
	ARRAY_FREE(&doubtful);
	survey->places = MIN(survey->places, EVENT_DECIMALS_LIMIT);
	while (survey->places && counts.largest * pow(10, survey->places) >= pow(10, KEPT_DIGITS))
		survey->places--;
	survey->scale = pow(10, survey->places);
	survey->differential = counts.stacks > 1 && counts.counted_twice == counts.stacks;
	survey->has_no_threads = 3 * counts.code_leaders > 2 * counts.leaders;
}

void folded_survey_deinit(struct folded_survey *survey)
{
	text_pool_deinit(&survey->names);
	map_deinit(&survey->traits);
	buffer_deinit(&survey->scratch);
}

bool folded_survey_is_code(struct folded_survey *survey, const char *first, const char *second)
{
	const uint64_t traits = add_traits(survey, first, second ? LEADS : STANDS_ALONE);
	if (!second)
		return true;
	const enum folded_look look = traits & LOOK_MASK;
	if (first == second || look == FOLDED_LOOKS_THREAD)
		return false;
	const bool starts_over = starts_at(survey, second, look);
	if (look == FOLDED_LOOKS_CODE || traits & STANDS_ALONE)
		return !starts_over || strcmp(first, "main") != 0;
	if (starts_over || traits & PRECEDES_ROOT)
		return false;
	return look == FOLDED_LOOKS_LIKELY_CODE || traits & IS_CALLED || survey->has_no_threads ||
	       (look == FOLDED_LOOKS_PLAIN_CODE && !survey->shows_threads);
}
