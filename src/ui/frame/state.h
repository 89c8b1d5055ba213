/* The inside of a ui, shared by the files of the frame and by its own panes. */
#pragma once

#include "core/query/summary.h"
#include "ui/ui.h"
#include "ui/widgets/roff.h"

#define RECENT_NS (10 * NS_PER_S)

enum time_span {
	SPAN_AUTOMATIC, /* The last seconds while a target runs, then the whole run. */
	SPAN_RECENT,
	SPAN_WHOLE,
};

/* What the user has asked to see in every view. Each job gets a copy. */
struct view_options {
	struct selection selection; /* Its range counts only if it was chosen. */
	bool range_chosen;
	enum time_span span;
	bool has_baseline;
	uint64_t baseline_from_ns;
	uint64_t baseline_to_ns;
	bool difference;
	bool inlined;
	uint32_t function;
};

/* One step that Esc undoes. */
struct narrowing {
	bool is_range; /* The range itself is in the view_options. */
	enum focus_kind kind;
	uint64_t value;
	char *name;
};

struct slot {
	void *state;
	void *result; /* NULL until the first query is done. */
	struct view_scope scope;
	struct summary summary;
	char search[SEARCH_BYTES];
	/* Values of ui.changes: when the result was asked for, when it last fell out of date, and
	 * when its rows last did. */
	uint64_t made_at;
	uint64_t refresh_at;
	uint64_t reload_at;
	uint64_t sweeps;   /* The profile's, when the result was made. */
	uint64_t reset_at; /* Results from before this are about something else. */
};

/* The first thing that the Findings view would say, so that nobody has to think of looking. */
struct advice {
	size_t finding_count;
	char text[400];  /* The first finding's title, or else a warning; or "". */
	uint64_t due_ns; /* When in the run to look again. */
};

struct job {
	const struct ui_options *options;
	enum view_id view;
	struct view_options view_options;
	void *state;
	char *save_path;
	bool advance; /* Move scope.now_ns up to the latest record. */
	bool find_event;
	bool running;
	bool advises;
	uint64_t made_at;
	/* What it leaves. */
	struct view_scope scope;
	struct summary summary;
	void *result;
	struct advice advice;
	uint64_t sweeps;
	bool kernel_hidden;
	bool saved;
	struct sentence save_note;
	char *inlining_problem; /* If it has just turned inlined functions on. */
	bool failed;            /* There is no such event. */
	struct error error;
	uint64_t cpu_ns;
};

enum prompt_kind {
	PROMPT_NONE,
	PROMPT_SEARCH,
	PROMPT_TEXT,
	PROMPT_CONFIRM,
};

struct prompt {
	enum prompt_kind kind;
	struct buffer question;
	struct buffer suggestion;
	struct buffer typed;
	ui_answer *answered;
};

struct hint {
	enum action action;
	char label[32];
};

/* A tab or a hint: a click on it is its key. */
struct button {
	struct area area;
	uint32_t key;
};

struct ui {
	struct ui_options options;
	struct view_options view_options;
	ARRAY(struct narrowing) narrowings;
	struct slot slots[VIEW_COUNT];
	enum view_id open[VIEW_COUNT]; /* The first view, then those opened over it. */
	size_t depth;                  /* The index of the one on top. */
	bool paused;
	bool quit;
	bool failed;
	struct error error;

	/* Keys. */
	ARRAY(struct keystroke) inputs;
	struct keystroke forwarded; /* To be acted on again, by the view that it led to. */
	/* A view to start afresh, once `act` no longer uses its state; or VIEW_COUNT. */
	enum view_id pending_reset;
	unsigned message_style;
	struct buffer message;
	struct prompt prompt;

	/* Jobs, and what the latest of them found, whichever view it was for. */
	uint64_t changes;
	struct job job;
	char *save_path; /* Waits for the next job. */
	char *path_in_question;
	uint64_t now_ns;
	uint64_t job_cpu_ns;
	struct worker_status status;
	struct advice advice;
	struct summary summary;
	bool has_summary;
	bool kernel_hidden; /* The event on screen does not see the kernel. */
	bool job_running;
	bool tick_due;
	bool event_found;

	/* The screen. */
	bool repaint;
	bool typing; /* The view takes q as text. */
	int width;
	int height;
	struct canvas canvas;
	struct area corner;
	ARRAY(struct hint) hints;
	ARRAY(struct button) buttons;

	/* What the panes show. */
	struct buffer output;
	struct conversation *trial;
	struct roff_page manual; /* Set when it is first shown. */
	char manual_section[64];
	int manual_columns;
	bool output_unread;
};

static inline enum view_id ui_view(const struct ui *ui)
{
	return ui->open[ui->depth];
}

static inline bool ui_has_profile(const struct ui *ui)
{
	return ui->options.worker || ui->options.queries;
}

/* A pause also holds the range, should the target exit meanwhile. */
static inline bool ui_is_running(const struct ui *ui)
{
	return ui->options.live && (!ui->status.ended || ui->paused);
}

/* jobs.c: keeps the top view's result up to date. */
void jobs_outdate(struct ui *ui, enum view_id view, enum outcome outcome);
void jobs_outdate_all(struct ui *ui, enum outcome outcome);
void jobs_reset_view(struct ui *ui, enum view_id id);
bool jobs_rows_are_stale(const struct ui *ui);
bool jobs_result_is_stale(const struct ui *ui); /* Because of a key: a tick does not count. */
bool jobs_collect(struct ui *ui);
bool jobs_start(struct ui *ui); /* True if the job is already done. */
void jobs_deinit(struct ui *ui);

/* selecting.c: the focus and the range. */
void view_options_range(const struct view_options *view_options, uint64_t now_ns, bool running,
			uint64_t *from_ns, uint64_t *to_ns);
bool ui_shows_recent(const struct ui *ui);
const char *focus_kind_name(enum focus_kind kind);
void selecting_undo(struct ui *ui);
void selecting_act(struct ui *ui, enum action action);

/* commands.c: the keys that no view took. */
void commands_act(struct ui *ui, const struct keystroke *input);

/* prompt.c */
void prompt_search(struct ui *ui);
void prompt_input(struct ui *ui, const struct keystroke *input);
void prompt_draw(struct ui *ui, struct area line);
void prompt_deinit(struct prompt *prompt);
/* Applies a key to a line of typed text. False if it is not for typing. */
bool prompt_edit(struct buffer *typed, uint32_t key, size_t limit_bytes);

/* header.c and footer.c */
int header_rows(const struct ui *ui);
void header_draw(struct ui *ui, struct area area);
void tabs_draw(struct ui *ui, struct area line);
void footer_draw(struct ui *ui, struct area line);

/* The size of the area that the top view gets. */
struct area ui_body(struct ui *ui);
