/* Runs long work on a thread of its own, and keeps its side of a dialogue for a pane to show. */
#pragma once

#include <stdint.h>

#include "core/base/array.h"
#include "core/base/dialogue.h"

struct conversation;

struct remark {
	char *heading;
	char *text;
};

struct transcript {
	ARRAY(struct remark) remarks;
	char *question; /* NULL unless one is open. */
	bool done;
	bool failed;
	struct error error;
};

typedef bool conversation_work(int32_t pid, struct dialogue *dialogue, struct error *error);

struct conversation *conversation_start(conversation_work *work, int32_t pid, struct error *error);

/* Readable when the work has said or asked something, or has ended. */
int conversation_descriptor(const struct conversation *conversation);

/* Takes that into the transcript. False if there was nothing. */
bool conversation_update(struct conversation *conversation);
const struct transcript *conversation_transcript(const struct conversation *conversation);
void conversation_answer(struct conversation *conversation, bool yes);
void conversation_cancel(struct conversation *conversation);

/* Cancels the work and waits for it. NULL is allowed. */
void conversation_free(struct conversation *conversation);
