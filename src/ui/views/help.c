/* The action table, in as many columns as fit. The keys of the view beneath come first. */
#include "ui/state.h"

enum {
	KEY_COLUMNS = 15,
	COLUMN_WIDTH = 54
};

struct help_state {
	int top;
	int lines;
	int page;
};

/* A heading if it has no binding. */
struct help_line {
	enum view_id view;
	const struct binding *binding;
};

struct help_lines {
	ARRAY(struct help_line) lines;
};

static void add_view(struct help_lines *help, enum view_id view)
{
	const size_t before = help->lines.count;
	const struct binding *binding = NULL;
	for (size_t index = 0; (binding = actions_binding(index)); index++) {
		if (binding->view != view)
			continue;
		if (help->lines.count == before)
			ARRAY_PUSH(&help->lines, (struct help_line){view, NULL});
		ARRAY_PUSH(&help->lines, (struct help_line){view, binding});
	}
}

static void draw_line(const struct help_line *help, struct area line)
{
	area_take_left(&line, 1);
	area_take_right(&line, 1);
	if (!help->binding) {
		draw_rule(&line, help->view == VIEW_ANY ? "Everywhere" : view_name(help->view));
		return;
	}
	CLEANUP(buffer_deinit) struct buffer keys = {0};
	actions_name_keys(help->binding, &keys);
	draw_gap(&line, 1);
	draw_left(&line, KEY_COLUMNS, STYLE_KEY, buffer_text(&keys));
	draw_text(&line, STYLE_PLAIN, help->binding->help);
}

static void draw(struct ui *ui, void *state, const void *result, struct area area)
{
	struct help_state *scroll = state;
	const enum view_id beneath = ui->open[ui->depth ? ui->depth - 1 : 0];
	struct help_lines help = {0};
	(void)result;
	add_view(&help, beneath);
	add_view(&help, VIEW_ANY);
	for (enum view_id view = 0; view < VIEW_COUNT; view++)
		if (view != beneath)
			add_view(&help, view);
	const int columns = MAX(area.width / COLUMN_WIDTH, 1);
	const int width = area.width / columns;
	scroll->lines = (int)help.lines.count;
	scroll->page = area.height * columns;
	scroll->top = MAX(0, MIN(scroll->top, scroll->lines - scroll->page));
	const int rows = MIN(area.height, (scroll->lines + columns - 1) / columns);
	int index = scroll->top;
	for (int column = 0; column < columns; column++) {
		const struct area part = area_take_left(&area, width);
		for (int row = 0; row < rows && index < scroll->lines; row++)
			draw_line(&help.lines.items[index++], area_row(part, row));
	}
	if (index < scroll->lines)
		ui_hint(ui, ACTION_PAGE_DOWN, "more keys");
	ui_hint(ui, ACTION_MANUAL, "manual");
	ARRAY_FREE(&help.lines);
}

static enum outcome act(struct ui *ui, void *state, const void *result, const struct input *input)
{
	struct help_state *scroll = state;
	(void)ui;
	(void)result;
	return scroll_move(&scroll->top, scroll->lines, scroll->page, input) ? OUTCOME_REDRAW
									     : OUTCOME_IGNORED;
}

const struct view HELP_VIEW = {
	.manual_section = "Keys",
	.state_size = sizeof(struct help_state),
	.draw = draw,
	.act = act,
};
