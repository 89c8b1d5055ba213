#include "ui/widgets/list.h"

#include <limits.h>

static uint64_t key_of(struct rows rows, size_t index)
{
	if (rows.key)
		return rows.key(rows.items, index);
	const void *key = (const char *)rows.items + index * rows.item_bytes + rows.key_offset;
	return rows.key_bytes == sizeof(uint32_t) ? *(const uint32_t *)key : *(const uint64_t *)key;
}

size_t list_cursor(const struct list *list, struct rows rows)
{
	if (!list->chosen || !rows.count)
		return 0;
	if (list->index < rows.count && key_of(rows, list->index) == list->key)
		return list->index;
	for (size_t index = 0; index < rows.count; index++)
		if (key_of(rows, index) == list->key)
			return index;
	/* The item is gone for now. The key is kept, so the cursor returns with it. */
	return MIN(list->index, rows.count - 1);
}

const void *list_item(const struct list *list, struct rows rows)
{
	return rows.count ? (const char *)rows.items + list_cursor(list, rows) * rows.item_bytes
			  : NULL;
}

void list_select(struct list *list, struct rows rows, size_t index)
{
	if (!rows.count)
		return;
	list->chosen = true;
	list->index = MIN(index, rows.count - 1);
	list->key = key_of(rows, list->index);
}

size_t list_layout(struct list *list, struct rows rows, struct area area)
{
	const size_t page = (size_t)area.height;
	list->area = area;
	list->count = rows.count;
	list->index = list_cursor(list, rows);
	list->top = MIN(list->top, list->index);
	if (page && list->index >= list->top + page)
		list->top = list->index + 1 - page;
	list->top = MIN(list->top, rows.count > page ? rows.count - page : 0);
	list->end = MIN(list->top + page, rows.count);
	return list->top;
}

static bool on_thumb(const struct list *list, size_t row)
{
	const size_t page = (size_t)list->area.height;
	if (list->count <= page)
		return false;
	const size_t length = MAX(page * page / list->count, 1);
	const size_t first = (page - length) * list->top / (list->count - page);
	return row >= first && row < first + length;
}

struct area list_row(const struct list *list, size_t index)
{
	struct area line = area_row(list->area, (int)(index - list->top));
	struct area edge = area_take_right(&line, 1);
	if (on_thumb(list, index - list->top))
		draw_text(&edge, STYLE_DIM, "▐");
	const bool selected = index == list->index && !list->inactive;
	if (selected) {
		line.flags |= STYLE_SELECTED;
		area_add_flags(line, STYLE_SELECTED);
	}
	const bool marked = index == list->index && list->inactive && list->keeps_mark;
	const char *cursor = selected ? "▸" : "";
	draw_left(&line, LIST_MARGIN, marked ? STYLE_KEY : STYLE_PLAIN, marked ? "›" : cursor);
	line.flags |= marked ? STYLE_BOLD : 0;
	return line;
}

int list_distance(const struct keystroke *input, int page)
{
	enum {
		WHEEL_ROWS = 3
	};
	const bool wheel = input->key == INPUT_WHEEL_UP || input->key == INPUT_WHEEL_DOWN;
	switch (input->action) {
	case ACTION_UP:
		return wheel ? -WHEEL_ROWS : -1;
	case ACTION_DOWN:
		return wheel ? WHEEL_ROWS : 1;
	case ACTION_PAGE_UP:
		return -MAX(page - 1, 1);
	case ACTION_PAGE_DOWN:
		return MAX(page - 1, 1);
	case ACTION_HOME:
		return -INT_MAX;
	case ACTION_END:
		return INT_MAX;
	default:
		return 0;
	}
}

/* SIZE_MAX unless the input is a click on a row. */
static size_t clicked_row(const struct list *list, struct rows rows, const struct keystroke *input)
{
	if (input->action != ACTION_CLICK || !area_holds(list->area, input->x, input->y))
		return SIZE_MAX;
	const size_t index = list->top + (size_t)(input->y - list->area.y);
	return index < rows.count ? index : SIZE_MAX;
}

bool list_move(struct list *list, struct rows rows, const struct keystroke *input)
{
	const size_t clicked = clicked_row(list, rows, input);
	const int distance = list_distance(input, list->area.height);
	const int64_t moved = (int64_t)list_cursor(list, rows) + distance;
	if (clicked == SIZE_MAX && !distance)
		return false;
	list_select(list, rows, distance ? (size_t)MAX(moved, 0) : clicked);
	return true;
}

bool list_enters(const struct list *list, struct rows rows, const struct keystroke *input)
{
	return rows.count && !list->inactive &&
	       (input->action == ACTION_ENTER ||
		clicked_row(list, rows, input) == list_cursor(list, rows));
}

void scroll_fit(struct scroll *scroll, int lines, int page)
{
	*scroll = (struct scroll){MAX(0, MIN(scroll->top, lines - page)), lines, page};
}

bool scroll_move(struct scroll *scroll, const struct keystroke *input)
{
	const int distance = list_distance(input, scroll->page);
	if (distance)
		scroll->top = (int)MAX(
			0, MIN((int64_t)scroll->top + distance, scroll->lines - scroll->page));
	return distance != 0;
}
