/* Keeps the top view's result up to date. One job at a time runs that view's query, on the
 * profile's thread, and the screen shows the last result meanwhile. */
#pragma once

#include "ui/frame/focus.h"
#include "ui/frame/stack.h"

/* Set all but the last three members. */
struct jobs {
	/* Without a worker, a job runs at once. Without `queries`, there is no profile. */
	struct worker *worker;
	struct queries *queries;
	event_chooser *first_event; /* May be NULL. */
	void *context;
	struct view_stack *stack;
	struct focus *focus;
	struct ui_status *status;
	struct message *message;

	struct job *running;
	bool tick_due;          /* The next job takes in the samples that have come. */
	uint64_t advice_due_ns; /* When in the run to ask for advice again. */
};

/* Starts a job if one is needed, for a body of this size. True if the job is already done. */
bool jobs_start(struct jobs *jobs, struct area body);

/* Takes in a finished job and the worker's status. True if the screen may have changed. */
bool jobs_collect(struct jobs *jobs);

/* While the screens are paused, the end of the range stays where it is. */
void jobs_toggle_pause(struct jobs *jobs);
void jobs_deinit(struct jobs *jobs);
