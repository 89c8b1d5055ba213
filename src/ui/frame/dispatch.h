/* The queue of keys and clicks. Each goes to the prompt, or else to the top view, or else to the
 * part of the frame that it is for. A key waits until the rows that it is meant for have come. */
#pragma once

#include "ui/frame/jobs.h"
#include "ui/frame/saving.h"

/* Set the first four members, and leave the rest as zeroes. */
struct dispatch {
	struct view_stack *stack;
	struct jobs *jobs;
	struct saving *saving;
	struct ui_status *status;

	ARRAY(struct keystroke) inputs;
	struct prompt prompt;
};

void dispatch_queue(struct dispatch *dispatch, struct keystroke input);

/* Whether dispatch_act can act on the oldest input now. A click is looked up on `shown`. */
bool dispatch_is_ready(struct dispatch *dispatch, const struct canvas *shown);
void dispatch_act(struct dispatch *dispatch, const struct view_context *top);
