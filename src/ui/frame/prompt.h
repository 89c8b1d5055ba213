/* A question in place of the footer, and the text that is typed in answer. */
#pragma once

#include "ui/widgets/canvas.h"

enum prompt_kind {
	PROMPT_NONE,
	PROMPT_TEXT,    /* Answered by Enter, and not after Esc. */
	PROMPT_CONFIRM, /* Answered by y, and not after any other key. */
	PROMPT_SEARCH,  /* Answered at each edit, and with "" after Esc. */
};

typedef void prompt_answer(void *context, const char *text);

/* All zeroes asks nothing. */
struct prompt {
	enum prompt_kind kind;
	struct buffer question;
	const char *suggestion; /* The answer if nothing is typed. */
	struct buffer typed;
	prompt_answer *answered;
	void *context;
};

void prompt_start(struct prompt *prompt, enum prompt_kind kind, const char *question,
		  const char *suggestion, prompt_answer *answered, void *context);
void prompt_deinit(struct prompt *prompt);

/* False if the key ended a search and is meant for the view, as an arrow is. */
bool prompt_input(struct prompt *prompt, uint32_t key);
void prompt_draw(struct prompt *prompt, struct area line);
