/* The key bindings, in as many columns as fit. The keys of the view beneath come first. */
#include <stdio.h>

#include "ui/frame/keys.h"
#include "ui/panes/panes.h"

enum {
	KEY_COLUMNS = 9,
	COLUMN_WIDTH = 40
};

/* One row of the screen. */
struct help_row {
	const char *heading;
	char keys[32];
	char text[64];
};

struct help_rows {
	view_list *views;
	ARRAY(struct help_row) rows;
};

static int key_columns(const struct help_row *row)
{
	return MAX((int)strlen(row->keys) + 2, KEY_COLUMNS);
}

static void add_binding(struct help_rows *help, const struct binding *binding, int width)
{
	CLEANUP(buffer_deinit) struct buffer keys = {0};
	struct help_row row = {0};
	keys_name_all(help->views, binding, &keys);
	snprintf(row.keys, sizeof row.keys, "%s", buffer_text(&keys));
	for (const char *text = binding->help; *text && *text != '\n';) {
		const size_t room = (size_t)MAX(1, MIN(width - key_columns(&row), 63));
		size_t length = strcspn(text, "\n");
		if (length > room) {
			const char *space = memrchr(text, ' ', room + 1);
			length = space ? (size_t)(space - text) : strcspn(text, " \n");
		}
		snprintf(row.text, sizeof row.text, "%.*s", (int)length, text);
		ARRAY_PUSH(&help->rows, row);
		row.keys[0] = '\0';
		text += length + strspn(text + length, " ");
	}
}

static void add_bindings(struct help_rows *help, const char *heading, const struct binding *binding,
			 int width)
{
	if (binding)
		ARRAY_PUSH(&help->rows, (struct help_row){.heading = heading});
	for (; binding && binding->action; binding++)
		if (binding->help)
			add_binding(help, binding, width);
}

static void draw_row(const struct help_row *row, struct area line)
{
	draw_gap(&line, 1);
	if (row->heading) {
		draw_rule(&line, row->heading);
		return;
	}
	draw_left(&line, key_columns(row), STYLE_KEY, row->keys);
	draw_text(&line, STYLE_PLAIN, row->text);
}

static void draw(const struct view_context *view, struct area area)
{
	struct scroll *scroll = view->state;
	const struct view *beneath = view->beneath;
	const int columns = MAX(MIN(area.width / COLUMN_WIDTH, 3), 1);
	const int width = MIN(area.width / columns, COLUMN_WIDTH + 10);
	struct help_rows help = {.views = view->views};
	add_bindings(&help, beneath->name, beneath->keys, width - 1);
	add_bindings(&help, "Everywhere", COMMON_KEYS, width - 1);
	for (size_t index = 0; help.views(index); index++)
		if (help.views(index) != beneath)
			add_bindings(&help, help.views(index)->name, help.views(index)->keys,
				     width - 1);
	scroll_fit(scroll, (int)help.rows.count, MAX(area.height - 1, 1) * columns);
	const int rows = MIN(area.height, (scroll->lines + columns - 1) / columns + 1);
	int index = scroll->top;
	for (int column = 0; column < columns; column++) {
		const struct area part = area_take_left(&area, width);
		/* A heading stays with its keys. */
		for (int row = 0; row < rows && index < scroll->lines; row++)
			if (!row || row < rows - 1 || !help.rows.items[index].heading)
				draw_row(&help.rows.items[index++], area_row(part, row));
	}
	if (index < scroll->lines)
		footer_hint(view->footer, ACTION_PAGE_DOWN, "more keys");
	footer_hint(view->footer, ACTION_MANUAL, "manual");
	ARRAY_FREE(&help.rows);
}

static bool open_at_top(const struct view_context *view, const void *argument)
{
	(void)argument;
	((struct scroll *)view->state)->top = 0;
	return true;
}

const struct view HELP_VIEW = {
	.name = "Keys",
	.is_pane = true,
	.opened_by = ACTION_HELP,
	.state_size = sizeof(struct scroll),
	.open = open_at_top,
	.draw = draw,
	.act = view_scroll,
};
