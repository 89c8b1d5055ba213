/* What the profiled command writes. */
#include "ui/frame/state.h"

enum {
	KEPT_BYTES = 256 * 1024
};

struct output_state {
	bool scrolled; /* Otherwise it follows the end. */
	int top;
	int lines;
	int page;
};

void ui_add_output(struct ui *ui, const char *bytes, size_t size)
{
	struct buffer *output = &ui->output;
	buffer_append(output, bytes, size);
	ui->output_unread = true;
	if (output->count > 2 * (size_t)KEPT_BYTES) {
		memmove(output->items, output->items + output->count - KEPT_BYTES, KEPT_BYTES);
		output->count = KEPT_BYTES;
	}
}

/* The length of the colour or cursor command at `text`, or 0. */
static size_t command_length(const uint8_t *text, const uint8_t *end)
{
	if (end - text < 3 || text[0] != '\033' || text[1] != '[')
		return 0;
	const uint8_t *last = text + 2;
	while (last < end && *last >= ' ' && *last < '@')
		last++;
	return last < end ? (size_t)(last + 1 - text) : 0;
}

const char *ui_tidy_output(const uint8_t *text, const uint8_t *end, struct buffer *line)
{
	line->count = 0;
	for (; text < end; text++) {
		const size_t skipped = command_length(text, end);
		if (skipped)
			text += skipped - 1;
		else if (*text == '\r')
			line->count = text + 1 < end ? 0 : line->count;
		else if (*text == '\t')
			buffer_format(line, "%*s", (int)(8 - line->count % 8), "");
		else if (*text)
			ARRAY_PUSH(line, *text);
	}
	return buffer_text(line);
}

static const uint8_t *line_end(const uint8_t *text, const uint8_t *end)
{
	const uint8_t *newline = memchr(text, '\n', (size_t)(end - text));
	return newline ? newline : end;
}

static void draw(struct ui *ui, void *state, const void *result, struct area area)
{
	struct output_state *output = state;
	(void)result;
	ui->output_unread = false;
	if (!ui->output.count) {
		draw_empty(area, "The command has written nothing.");
		return;
	}
	const uint8_t *end = ui->output.items + ui->output.count;
	output->lines = 0;
	for (const uint8_t *text = ui->output.items; text < end; text = line_end(text, end) + 1)
		output->lines++;
	output->page = area.height;
	if (!output->scrolled)
		output->top = MAX(output->lines - output->page, 0);
	area_take_left(&area, 1);
	CLEANUP(buffer_deinit) struct buffer line = {0};
	const uint8_t *text = ui->output.items;
	for (int index = 0; text < end && area.height; index++, text = line_end(text, end) + 1) {
		if (index < output->top)
			continue;
		struct area row = area_take_top(&area, 1);
		draw_text(&row, STYLE_PLAIN, ui_tidy_output(text, line_end(text, end), &line));
	}
	ui_hint(ui, ACTION_UP, "scroll");
	ui_hint(ui, ACTION_END, "follow");
}

static enum outcome act(struct ui *ui, void *state, const void *result,
			const struct keystroke *input)
{
	struct output_state *output = state;
	(void)ui;
	(void)result;
	if (!scroll_move(&output->top, output->lines, output->page, input))
		return OUTCOME_IGNORED;
	output->scrolled = output->top + output->page < output->lines;
	return OUTCOME_REDRAW;
}

const struct view OUTPUT_VIEW = {
	.manual_section = "Screens",
	.state_size = sizeof(struct output_state),
	.draw = draw,
	.act = act,
};
