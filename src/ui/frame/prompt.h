/* A question in place of the footer, and the text that is typed in answer. */
#pragma once

#include <limits.h>

#include "core/base/text.h"
#include "ui/widgets/canvas.h"

enum prompt_kind {
	PROMPT_NONE,
	PROMPT_TEXT,    /* Answered by Enter, and not after Esc. */
	PROMPT_CONFIRM, /* Answered by y, and not after any other key. */
	PROMPT_SEARCH,  /* Answered at each edit, and with "" after Esc. */
};

/* All zeroes asks nothing. */
struct prompt {
	enum prompt_kind kind;
	struct sentence question;
	const char *suggestion; /* The answer if nothing is typed. */
	void (*answered)(void *context, const char *text);
	void *context;
	char typed[PATH_MAX]; /* For PROMPT_CONFIRM, what `answered` gets. It is not shown. */
};

/* False if the key ended a search and is meant for the view, as an arrow is. */
bool prompt_input(struct prompt *prompt, uint32_t key);
void prompt_draw(const struct prompt *prompt, struct area line);
