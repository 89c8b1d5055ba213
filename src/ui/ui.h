/* The screens, as the command line and the tests drive them. They need no terminal: keys go in
 * and a canvas comes out. */
#pragma once

#include <poll.h>

#include "ui/frame/saving.h"
#include "ui/view.h"

/* What one view shows or works on, from outside the profile. Its header says of what type. */
struct ui_subject {
	const struct view *view;
	const void *data;
};

struct ui_options {
	view_list *views;
	const struct view *first_view; /* NULL for the first tab. */
	struct ui_subject subjects[3];
	/* Queries run as jobs of `worker`, or else at once on `queries`. With neither there is no
	 * profile, and so no header and no tabs. */
	struct worker *worker;
	struct queries *queries;
	bool live;
	bool inlined;
	bool ascii;
	uint64_t from_ns; /* The range to start with, unless both are 0. */
	uint64_t to_ns;
	const char *recording; /* The file that the run is being written to, or NULL. */
	/* Both get `context`, and may be NULL. The first runs on the profile's thread, and the
	 * second on one of its own. */
	event_chooser *first_event;
	run_saver *save;
	void *context;
};

struct ui *ui_new(const struct ui_options *options);
/* Stop the worker first: a running job uses the ui. */
void ui_free(struct ui *ui);

void ui_resize(struct ui *ui, int width, int height);

/* Queues a key or a click, whose action need not be set. Ctrl-C quits at once. */
void ui_input(struct ui *ui, struct keystroke input);
/* Takes back the oldest input that has not been acted on. False if there is none. */
bool ui_take_input(struct ui *ui, struct keystroke *input);

/* Asks for a refresh with the samples that have come since the last one. */
void ui_tick(struct ui *ui);

/* Takes in finished work, acts on the keys that can be acted on, and starts the next job.
 * Never waits. True if the screen may have changed. */
bool ui_step(struct ui *ui);

/* Adds the descriptors that become readable when there is work for ui_step or ui_receive. */
typedef ARRAY(struct pollfd) poll_list;
void ui_watch(const struct ui *ui, poll_list *list);

/* Takes in what has come for the panes. True if the screen has changed. */
bool ui_receive(struct ui *ui);

const struct canvas *ui_draw(struct ui *ui);
/* The area that the top view gets. */
struct area ui_body(struct ui *ui);

const struct ui_status *ui_status(const struct ui *ui);

/* The user has quit, and no save is still to be done. */
bool ui_done(const struct ui *ui);
