/* The state and the result of the Pages view, which its files share. */
#pragma once

#include "core/query/pages/describe.h"
#include "ui/views/views.h"

enum {
	PAGES_SWITCH_SIDE = ACTION_OWN,
	PAGES_SWITCH_LAYOUT,
	PAGES_FOCUS_OBJECT,
};

struct page_cursor {
	uint32_t segment;
	uint64_t place;
};

struct pages_state {
	bool side_chosen;
	enum pages_side side;
	bool over_time;
	bool moved; /* Until then the cursor keeps to the hottest page. */
	struct page_cursor cursor;
	uint64_t time_ns; /* Of the cursor, over time; 0 stands for the whole range. */
	uint32_t zoomed_segment;
	uint64_t zoomed_bytes; /* Of a cell or a band in that segment; 0 if it fits the screen. */
	size_t top;            /* The first line on screen. */
	struct area grid;      /* Where the cells were drawn, for clicks. */
	bool listing;          /* The cell's functions are shown in place of the map. */
	struct list list;
};

/* A segment's heading if `row` is NULL. */
struct page_line {
	const struct page_segment *segment;
	const struct page_map *map;
	const struct page_row *row;
};

struct pages_result {
	struct pages pages;
	int label_columns;
	struct page_map *maps; /* One for each segment, unless the layout is over time. */
	ARRAY(struct page_line) lines;
	struct page_history history;
	/* The cursor as the query found it, and what lies under it. */
	const struct page_segment *segment; /* NULL without samples. */
	uint64_t place;
	uint64_t cell_bytes;
	uint64_t fitting_bytes;
	struct page_cell cell;
};

/* Room to the right of the cells for their page size. */
enum {
	SIZE_COLUMNS = 5
};

/* The line, band or step that the cursor is on, or the nearest one. A step may be NO_ID. */
size_t pages_cursor_line(const struct pages_result *result, struct page_cursor cursor);
size_t pages_cursor_band(const struct page_history *history, uint64_t place);
size_t pages_cursor_step(const struct pages_state *state, const struct page_history *history);

void pages_draw(const struct view_context *view, struct area area);
void pages_draw_map(struct pages_state *state, const struct pages_result *result, struct area area);
void pages_draw_history(struct pages_state *state, const struct pages_result *result,
			struct area area);

/* The colour of a page size at a level of heat. */
unsigned pages_style(const struct pages *pages, uint64_t page_bytes, int level);

/* Follow the keys and clicks that move the cursor. False for any other input. */
bool pages_move_on_map(struct pages_state *state, const struct pages_result *result,
		       const struct keystroke *input);
bool pages_move_over_time(struct pages_state *state, const struct pages_result *result,
			  const struct keystroke *input);
