/* The key bindings, in as many columns as fit. The keys of the view beneath come first. */
#include "core/base/text.h"
#include "ui/frame/keys.h"
#include "ui/panes/panes.h"

enum {
	KEY_COLUMNS = 9,
	COLUMN_WIDTH = 40
};

/* One row of the screen. */
struct help_row {
	const char *heading;
	struct label keys;
	struct sentence text;
};

typedef ARRAY(struct help_row) help_rows;

static int key_columns(const struct help_row *row)
{
	return MAX((int)strlen(row->keys.text) + 2, KEY_COLUMNS);
}

static void add_bindings(help_rows *help, view_list *views, const char *heading,
			 const struct binding *binding, int width)
{
	if (binding)
		ARRAY_PUSH(help, (struct help_row){.heading = heading});
	for (; binding && binding->action; binding++) {
		struct help_row row = {.keys = keys_name_all(views, binding)};
		for (const char *text = binding->help; text && *text && *text != '\n';) {
			const size_t room = (size_t)MAX(width - key_columns(&row), 1);
			size_t length = strcspn(text, "\n");
			if (length > room) {
				const char *space = memrchr(text, ' ', room + 1);
				length = space ? (size_t)(space - text) : strcspn(text, " \n");
			}
			row.text = sentence_of("%.*s", (int)length, text);
			ARRAY_PUSH(help, row);
			row.keys = (struct label){""};
			text += length + strspn(text + length, " ");
		}
	}
}

static void draw_row(const struct help_row *row, struct area line)
{
	draw_gap(&line, 1);
	if (row->heading) {
		draw_rule(&line, row->heading);
		return;
	}
	draw_left(&line, key_columns(row), STYLE_KEY, row->keys.text);
	draw_text(&line, STYLE_PLAIN, row->text.text);
}

static void draw(const struct view_context *view, struct area area)
{
	struct scroll *scroll = view->state;
	view_list *views = view->views;
	const struct view *beneath = view->beneath;
	const int columns = MAX(MIN(area.width / COLUMN_WIDTH, 3), 1);
	const int width = MIN(area.width / columns, COLUMN_WIDTH + 10);
	help_rows help = {0};
	add_bindings(&help, views, beneath->name, beneath->keys, width - 1);
	add_bindings(&help, views, "Everywhere", COMMON_KEYS, width - 1);
	for (size_t index = 0; views(index); index++)
		if (views(index) != beneath)
			add_bindings(&help, views, views(index)->name, views(index)->keys,
				     width - 1);
	scroll_fit(scroll, (int)help.count, MAX(area.height - 1, 1) * columns);
	const int rows = MIN(area.height, (scroll->lines + columns - 1) / columns + 1);
	int index = scroll->top;
	for (int column = 0; column < columns; column++) {
		const struct area part = area_take_left(&area, width);
		/* A heading stays with its keys. */
		for (int row = 0; row < rows && index < scroll->lines; row++)
			if (!row || row < rows - 1 || !help.items[index].heading)
				draw_row(&help.items[index++], area_row(part, row));
	}
	if (index < scroll->lines)
		footer_hint(view->footer, ACTION_PAGE_DOWN, "more keys");
	footer_hint(view->footer, ACTION_MANUAL, "manual");
	ARRAY_FREE(&help);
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
