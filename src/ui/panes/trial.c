/* The huge-page trial, which runs on a thread of its own. */
#include "ui/frame/state.h"

enum {
	HEADING_COLUMNS = 12,
	READABLE_COLUMNS = 100
};

static int remark_rows(const struct remark *remark, struct area area)
{
	area_take_left(&area, *remark->heading ? HEADING_COLUMNS : 0);
	return wrapped_rows(area, remark->text);
}

static void draw(struct ui *ui, void *state, const void *result, struct area area)
{
	const struct transcript *transcript = conversation_transcript(ui->trial);
	const struct remark *remarks = transcript->remarks.items;
	const char *last = "Working…";
	unsigned style = STYLE_ACCENT;
	(void)state;
	(void)result;
	if (transcript->done) {
		last = transcript->failed ? transcript->error.message : "The trial is over.";
		style = transcript->failed ? STYLE_BAD : STYLE_DIM;
	} else if (transcript->question) {
		last = transcript->question;
		style = STYLE_WARNING;
		ui_hint(ui, ACTION_YES, "go ahead");
		ui_hint(ui, ACTION_NO, "change nothing");
	} else {
		ui_hint(ui, ACTION_BACK, "stop");
	}
	area_take_left(&area, 2);
	area.width = MAX(0, MIN(area.width - 1, READABLE_COLUMNS));
	area_take_top(&area, 1);
	/* The end is what matters, so the start gives way. */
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
	const bool asking = conversation_transcript(ui->trial)->question;
	(void)state;
	(void)result;
	if (asking && input->action == ACTION_YES) {
		conversation_answer(ui->trial, true);
		return OUTCOME_REDRAW;
	}
	if (asking && input->action == ACTION_NO) {
		conversation_answer(ui->trial, false);
		return OUTCOME_REDRAW;
	}
	if (input->action == ACTION_BACK)
		conversation_cancel(ui->trial);
	return OUTCOME_IGNORED;
}

const struct view TRIAL_VIEW = {
	.manual_section = "Trying huge pages",
	.draw = draw,
	.act = act,
};
