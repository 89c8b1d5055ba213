/* The huge-page trial, which runs on a thread of its own. */
#include "ui/panes/panes.h"

enum {
	HEADING_COLUMNS = 12,
	READABLE_COLUMNS = 100
};

enum {
	TRIAL_YES = ACTION_OWN,
	TRIAL_NO
};

static const struct binding KEYS[] = {
	{TRIAL_YES, {'y', 'Y'}, "Go ahead with the trial"},
	{TRIAL_NO, {'n', 'N'}, "Change nothing"},
	{0},
};

struct trial_state {
	const struct trial_subject *subject;
	struct conversation *conversation; /* NULL until the first trial. */
};

static void init(void *state, const void *subject)
{
	((struct trial_state *)state)->subject = subject;
}

static void deinit(void *state)
{
	conversation_free(((struct trial_state *)state)->conversation);
}

/* Starts a trial, unless one is under way. */
static bool start(struct ui *ui, void *state, const void *pid)
{
	struct trial_state *trial = state;
	struct error error = {0};
	if (!trial->subject || !ui_scope(ui)->live) {
		ui_say(ui, STYLE_WARNING,
		       "Huge pages can be tried only on a target that is running.");
		return false;
	}
	if (trial->conversation && !conversation_transcript(trial->conversation)->done)
		return true;
	conversation_free(trial->conversation);
	trial->conversation =
		conversation_start(trial->subject->try_huge_pages, *(const int32_t *)pid, &error);
	if (!trial->conversation)
		ui_say(ui, STYLE_BAD, "%s", error.message);
	return trial->conversation;
}

static int descriptor(const void *state)
{
	const struct trial_state *trial = state;
	return trial->conversation ? conversation_descriptor(trial->conversation) : -1;
}

static bool receive(void *state)
{
	const struct trial_state *trial = state;
	return trial->conversation && conversation_update(trial->conversation);
}

static int remark_rows(const struct remark *remark, struct area area)
{
	area_take_left(&area, *remark->heading ? HEADING_COLUMNS : 0);
	return wrapped_rows(area, remark->text);
}

static void draw(struct ui *ui, void *state, const void *result, struct area area)
{
	const struct trial_state *trial = state;
	const struct transcript *transcript = conversation_transcript(trial->conversation);
	const struct remark *remarks = transcript->remarks.items;
	const char *last = "Working…";
	unsigned style = STYLE_ACCENT;
	(void)result;
	if (transcript->done) {
		last = transcript->failed ? transcript->error.message : "The trial is over.";
		style = transcript->failed ? STYLE_BAD : STYLE_DIM;
	} else if (transcript->question) {
		last = transcript->question;
		style = STYLE_WARNING;
		ui_hint(ui, TRIAL_YES, "go ahead");
		ui_hint(ui, TRIAL_NO, "change nothing");
	} else {
		ui_hint(ui, ACTION_BACK, "stop");
	}
	area_take_left(&area, 2);
	area.width = MAX(0, MIN(area.width - 1, READABLE_COLUMNS));
	area_take_top(&area, 1);
	/* Where not all fits, the oldest remarks are left out. */
	size_t first = transcript->remarks.count;
	int room = area.height - wrapped_rows(area, last) - 1;
	while (first && (room -= remark_rows(&remarks[first - 1], area)) >= 0)
		first--;
	for (size_t index = first; index < transcript->remarks.count; index++)
		draw_labelled(&area, *remarks[index].heading ? HEADING_COLUMNS : 0,
			      remarks[index].heading, STYLE_PLAIN, remarks[index].text);
	area_take_top(&area, first < transcript->remarks.count);
	draw_wrapped(&area, style, last);
}

static enum outcome act(struct ui *ui, void *state, const void *result,
			const struct keystroke *input)
{
	const struct trial_state *trial = state;
	const bool asking = conversation_transcript(trial->conversation)->question;
	(void)ui;
	(void)result;
	if (asking && (input->action == TRIAL_YES || input->action == TRIAL_NO)) {
		conversation_answer(trial->conversation, input->action == TRIAL_YES);
		return OUTCOME_REDRAW;
	}
	if (input->action == ACTION_BACK)
		conversation_cancel(trial->conversation);
	return OUTCOME_IGNORED;
}

const struct view TRIAL_VIEW = {
	.name = "Huge pages",
	.manual_section = "Trying huge pages",
	.keys = KEYS,
	.is_pane = true,
	.state_size = sizeof(struct trial_state),
	.init = init,
	.deinit = deinit,
	.open = start,
	.descriptor = descriptor,
	.receive = receive,
	.draw = draw,
	.act = act,
};
