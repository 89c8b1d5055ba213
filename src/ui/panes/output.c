/* What the profiled command writes. */
#include <errno.h>
#include <unistd.h>

#include "ui/panes/panes.h"

enum {
	KEPT_BYTES = 256 * 1024
};

struct output_state {
	bool has_command;
	int descriptor; /* -1 once it has closed. */
	struct buffer text;
	bool scrolled; /* Otherwise it follows the end. */
	struct scroll scroll;
};

static void init(void *state, const void *subject)
{
	const int descriptor = subject ? *(const int *)subject : -1;
	*(struct output_state *)state =
		(struct output_state){.has_command = descriptor >= 0, .descriptor = descriptor};
}

static void deinit(void *state)
{
	buffer_deinit(&((struct output_state *)state)->text);
}

static bool open_at_end(const struct view_context *view, const void *argument)
{
	struct output_state *output = view->state;
	(void)argument;
	output->scrolled = false;
	if (!output->has_command)
		message_set(view->message, STYLE_PLAIN,
			    "Only a command that ptop started has output here.");
	return output->has_command;
}

static int descriptor(const void *state)
{
	return ((const struct output_state *)state)->descriptor;
}

static bool receive(void *state)
{
	struct output_state *output = state;
	struct buffer *text = &output->text;
	char bytes[16384];
	if (output->descriptor < 0)
		return false;
	const ssize_t size = read(output->descriptor, bytes, sizeof bytes);
	if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
		output->descriptor = -1;
	if (size <= 0)
		return false;
	buffer_append(text, bytes, (size_t)size);
	if (text->count > 2 * (size_t)KEPT_BYTES) {
		memmove(text->items, text->items + text->count - KEPT_BYTES, KEPT_BYTES);
		text->count = KEPT_BYTES;
	}
	return true;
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

const char *output_tidy_line(const uint8_t *text, const uint8_t *end, struct buffer *line)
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
	return memchr(text, '\n', (size_t)(end - text)) ?: end;
}

static void draw(const struct view_context *view, struct area area)
{
	struct output_state *output = view->state;
	if (!output->text.count) {
		draw_empty(area, "The command has written nothing.");
		return;
	}
	const uint8_t *end = output->text.items + output->text.count;
	int lines = 0;
	for (const uint8_t *text = output->text.items; text < end; text = line_end(text, end) + 1)
		lines++;
	if (!output->scrolled)
		output->scroll.top = lines;
	scroll_fit(&output->scroll, lines, area.height);
	area_take_left(&area, 1);
	CLEANUP(buffer_deinit) struct buffer line = {0};
	const uint8_t *text = output->text.items;
	for (int index = 0; text < end && area.height; index++, text = line_end(text, end) + 1) {
		if (index < output->scroll.top)
			continue;
		struct area row = area_take_top(&area, 1);
		draw_text(&row, STYLE_PLAIN, output_tidy_line(text, line_end(text, end), &line));
	}
	footer_hint(view->footer, ACTION_UP, "scroll");
	footer_hint(view->footer, ACTION_END, "follow");
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct output_state *output = view->state;
	if (!scroll_move(&output->scroll, input))
		return OUTCOME_IGNORED;
	output->scrolled = output->scroll.top + output->scroll.page < output->scroll.lines;
	return OUTCOME_REDRAW;
}

const struct view OUTPUT_VIEW = {
	.name = "Output",
	.manual_section = "Screens",
	.is_pane = true,
	.opened_by = ACTION_OUTPUT,
	.state_size = sizeof(struct output_state),
	.init = init,
	.deinit = deinit,
	.open = open_at_end,
	.descriptor = descriptor,
	.receive = receive,
	.draw = draw,
	.act = act,
};
