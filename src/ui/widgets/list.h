/* A scrolling list whose cursor stays on its item while the rows reorder:
 *	for (size_t index = list_layout(list, rows, area); index < list->end; index++) {
 *		struct area line = list_row(list, index);
 *		...
 *	} */
#pragma once

#include <stddef.h>

#include "ui/widgets/canvas.h"
#include "ui/widgets/input.h"

struct rows {
	const void *items;
	size_t count;
	/* A key tells an item from the others, from one result to the next. It is what `key` gives,
	 * or without that the integer of 4 or 8 bytes at `key_offset` in the item. */
	uint64_t (*key)(const void *items, size_t index);
	size_t item_bytes;
	size_t key_offset;
	size_t key_bytes;
};

/* The items of an ARRAY, with this member as their key. */
#define ROWS_OF(array, member)                                                                     \
	((struct rows){(array)->items, (array)->count, NULL, ARRAY_ITEM_SIZE(array),               \
		       offsetof(__typeof__(*(array)->items), member),                              \
		       sizeof(array)->items->member})

/* Plain data. All zeroes is a list whose cursor keeps to the first row until it is moved. */
struct list {
	bool chosen; /* The cursor follows the item with `key`. */
	uint64_t key;
	size_t index; /* Where the cursor last was. */
	size_t top;   /* The rows on screen. */
	size_t end;
	size_t count;
	bool inactive;   /* Hides the cursor, while another list has the keys. */
	bool keeps_mark; /* While it is inactive, a fainter mark stays on the cursor's row. */
	struct area area;
};

/* The row under the cursor; 0 if there are none. A query may call it on its copy of the list. */
size_t list_cursor(const struct list *list, struct rows rows);
/* Its item, or NULL. Only for rows that have `item_bytes`. */
const void *list_item(const struct list *list, struct rows rows);
void list_select(struct list *list, struct rows rows, size_t index);

/* Scrolls to the cursor and returns the first row to draw. */
size_t list_layout(struct list *list, struct rows rows, struct area area);

/* Draws the cursor and the scroll bar, and returns the rest of the row: all but LIST_MARGIN
 * columns on the left, and one on the right. */
enum {
	LIST_MARGIN = 2
};
struct area list_row(const struct list *list, size_t index);

/* Follows the keys that move up and down, the wheel and clicks. False for any other input. */
bool list_move(struct list *list, struct rows rows, const struct keystroke *input);

/* Whether the input is Enter, or a click on the selected row. Call it before list_move. */
bool list_enters(const struct list *list, struct rows rows, const struct keystroke *input);

/* The rows that an input moves down by, or up if negative; 0 if it does not move. */
int list_distance(const struct keystroke *input, int page);

/* Text that scrolls without a cursor. */
struct scroll {
	int top;
	int lines;
	int page; /* The lines that are on screen. */
};

/* Takes the sizes of the text and of the screen, and keeps `top` within the text. */
void scroll_fit(struct scroll *scroll, int lines, int page);

/* False for an input that does not scroll. */
bool scroll_move(struct scroll *scroll, const struct keystroke *input);
