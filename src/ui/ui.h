/* The screens, as the command line and the tests drive them. They need no terminal: keys go in
 * and a canvas comes out. */
#pragma once

#include "core/analyser/worker.h"
#include "core/base/process_table.h"
#include "core/query/stacks/diff.h"
#include "core/query/time/gaps.h"
#include "ui/frame/conversation.h"
#include "ui/view.h"

/* What the screens need from the layers beside them. Each may be NULL. */
struct ui_hooks {
	void *context;
	/* On the profile's thread. */
	bool (*first_event)(void *context, const struct profile *profile, uint32_t *event,
			    struct error *error);
	/* `note` gets what the file holds and lacks. */
	bool (*save)(void *context, struct queries *queries, const char *path,
		     struct sentence *note, struct error *error);
	/* On a thread of its own. */
	conversation_work *try_huge_pages;
	/* For the picker. `attach` ends the picker by succeeding. */
	void (*list_processes)(void *context, struct process_table *table);
	bool (*attach)(void *context, int32_t pid, struct error *error);
};

struct ui_compared {
	const char *path;
	const char *event;
	uint64_t duration_ns; /* Or UNKNOWN, as may `lost` be. */
	uint64_t lost;
	uint64_t dropped;
};

/* The subject of VIEW_DIFF. */
struct ui_comparison {
	const struct diff_table *table;
	struct ui_compared before;
	struct ui_compared after;
};

struct ui_options {
	enum view_id first_view;
	/* Queries run as jobs of `worker`, or else at once on `queries`. With neither there is no
	 * profile, and so no header and no tabs. */
	struct worker *worker;
	struct queries *queries;
	const void *subject; /* What a view without a profile shows. */
	bool live;
	bool inlined;
	bool has_output; /* There is a command, whose output will be passed in. */
	bool ascii;
	uint64_t from_ns; /* The range to start with, unless both are 0. */
	uint64_t to_ns;
	const char *recording; /* The file that the run is being written to, or NULL. */
	struct ui_hooks hooks;
};

struct ui *ui_new(const struct ui_options *options);
/* Stop the worker first: a job in hand uses the ui. */
void ui_free(struct ui *ui);

void ui_resize(struct ui *ui, int width, int height);

/* Queues a key or a click, whose action need not be set. */
void ui_input(struct ui *ui, struct keystroke input);
void ui_add_output(struct ui *ui, const char *bytes, size_t size);
/* A line of output as a terminal would have left it, without its colours. `line` holds it. */
const char *ui_tidy_output(const uint8_t *text, const uint8_t *end, struct buffer *line);

/* Asks for a refresh with the samples that have come since the last one. */
void ui_tick(struct ui *ui);

/* Takes in finished work, acts on the keys that can be acted on, and starts the next job.
 * Never waits. True if the screen may have changed. */
bool ui_step(struct ui *ui);

const struct canvas *ui_draw(struct ui *ui);

/* Runs on the terminal until the user quits. `output` is read into the output pane, unless it is
 * negative. */
struct terminal;
bool ui_run(struct ui *ui, struct terminal *terminal, int output, struct error *error);

/* The user has quit, and no save is still to be done. */
bool ui_done(const struct ui *ui);
