/* Where the cursor of the Pages view is, and how it moves. */
#include "ui/views/pages.h"

static bool has_cells(const struct page_line *line)
{
	return line->row && !line->row->skipped_bytes;
}

size_t pages_cursor_line(const struct pages_result *result, struct page_cursor cursor)
{
	size_t found = 0;
	ARRAY_EACH(line, &result->lines) {
		if (line->segment->id == cursor.segment && has_cells(line) &&
		    (!found || line->row->start <= cursor.place))
			found = (size_t)(line - result->lines.items);
	}
	return found;
}

size_t pages_cursor_band(const struct page_history *history, uint64_t place)
{
	const size_t reached = ARRAY_COUNT_WHILE(start, &history->bands, *start <= place);
	return MAX(reached, 1) - 1;
}

size_t pages_cursor_step(const struct pages_state *state, const struct page_history *history)
{
	if (!state->time_ns)
		return NO_ID;
	const uint64_t since_ns = state->time_ns - MIN(state->time_ns, history->from_ns);
	return MIN(since_ns / history->step_ns, history->step_count - 1);
}

/* How many lines an input moves down by; 0 if it is no such input. The wheel moves by one. */
static long lines_down(const struct pages_state *state, const struct keystroke *input)
{
	return list_distance(&(struct keystroke){.action = input->action}, state->grid.height);
}

/* The line of cells that is `lines` away or just beyond, else the last one in that direction. */
static size_t line_away(const struct pages_result *result, size_t from, long lines)
{
	const long direction = lines < 0 ? -1 : 1;
	size_t found = from;
	for (long index = (long)from; index >= 0 && index < (long)result->lines.count;
	     index += direction) {
		if (!has_cells(&result->lines.items[index]))
			continue;
		found = (size_t)index;
		if (labs(index - (long)from) >= labs(lines))
			break;
	}
	return found;
}

/* A short mapping fills only part of its row. */
static bool is_mapped(const struct page_line *line, size_t column)
{
	const uint64_t bytes = line->map->cell_bytes;
	return column < line->map->columns &&
	       segment_maps(line->segment, line->row->start + column * bytes, bytes);
}

static void go_to_cell(struct pages_state *state, const struct page_line *line, size_t column)
{
	size_t nearest = column;
	for (size_t distance = line->map->columns; distance--;) {
		if (is_mapped(line, column - distance))
			nearest = column - distance;
		if (is_mapped(line, column + distance))
			nearest = column + distance;
	}
	state->cursor = (struct page_cursor){line->segment->id,
					     line->row->start + nearest * line->map->cell_bytes};
}

/* To the next mapped cell, in reading order. */
static void go_sideways(struct pages_state *state, const struct pages_result *result, size_t from,
			size_t column, long direction)
{
	const struct page_line *line = &result->lines.items[from];
	while ((column += (size_t)direction) < line->map->columns) {
		if (is_mapped(line, column)) {
			go_to_cell(state, line, column);
			return;
		}
	}
	const size_t next = line_away(result, from, direction);
	if (next != from)
		go_to_cell(state, &result->lines.items[next],
			   direction > 0 ? 0 : line->map->columns - 1);
}

struct ranked_cell {
	uint64_t period;
	const struct page_segment *segment;
	uint64_t place;
};

/* Negative if the first is hotter, or as hot and earlier on screen. */
static int compare_rank(const struct ranked_cell *first, const struct ranked_cell *second)
{
	return COMPARE(second->period, first->period) ?: COMPARE(first->segment, second->segment) ?: COMPARE(first->place, second->place);
}

/* To the next cooler cell, or with a `direction` of -1 the next hotter. From a cell without
 * samples, and past either end, it goes to the hottest. */
static void go_by_heat(struct pages_state *state, const struct pages_result *result, int direction)
{
	const struct ranked_cell here = {result->cell.weight.period, result->segment,
					 result->place & -result->cell_bytes};
	struct ranked_cell next = {0};
	struct ranked_cell hottest = {0};
	ARRAY_EACH(segment, &result->pages.segments) {
		const uint64_t bytes =
			result->maps[segment - result->pages.segments.items].cell_bytes;
		for (size_t index = 0; index < segment->spots.count;) {
			struct ranked_cell cell = {0, segment,
						   segment->spots.items[index].place & -bytes};
			while (index < segment->spots.count &&
			       segment->spots.items[index].place - cell.place < bytes)
				cell.period += segment->spots.items[index++].weight.period;
			if (!hottest.segment || compare_rank(&cell, &hottest) < 0)
				hottest = cell;
			if (compare_rank(&cell, &here) * direction > 0 &&
			    (!next.segment || compare_rank(&cell, &next) * direction < 0))
				next = cell;
		}
	}
	if (!next.segment || !here.period)
		next = hottest;
	if (next.segment)
		state->cursor = (struct page_cursor){next.segment->id, next.place};
}

bool pages_move_on_map(struct pages_state *state, const struct pages_result *result,
		       const struct keystroke *input)
{
	const size_t from = pages_cursor_line(result, state->cursor);
	const struct page_map *map = result->lines.items[from].map;
	const size_t column = state->cursor.place / map->cell_bytes % map->columns;
	const long lines = lines_down(state, input);
	if (lines) {
		go_to_cell(state, &result->lines.items[line_away(result, from, lines)], column);
	} else if (input->action == ACTION_LEFT || input->action == ACTION_RIGHT) {
		go_sideways(state, result, from, column, input->action == ACTION_LEFT ? -1 : 1);
	} else if (input->action == ACTION_NEXT || input->action == ACTION_PREVIOUS) {
		go_by_heat(state, result, input->action == ACTION_NEXT ? 1 : -1);
	} else if (input->action == ACTION_CLICK && area_holds(state->grid, input->x, input->y)) {
		const size_t index = state->top + (size_t)(input->y - state->grid.y);
		if (index >= result->lines.count || !has_cells(&result->lines.items[index]))
			return false;
		go_to_cell(state, &result->lines.items[index],
			   MIN((size_t)(input->x - state->grid.x), map->columns - 1));
	} else {
		return false;
	}
	return true;
}

static void go_to_segment(struct pages_state *state, const struct pages_result *result,
			  long direction)
{
	const long index = result->segment - result->pages.segments.items + direction;
	if (index < 0 || index >= (long)result->pages.segments.count)
		return;
	const struct page_segment *segment = &result->pages.segments.items[index];
	const struct spot *spot =
		direction > 0 ? segment->spots.items : ARRAY_LAST(&segment->spots);
	state->cursor = (struct page_cursor){segment->id, spot->place};
}

static void go_to_step(struct pages_state *state, const struct page_history *history, size_t step)
{
	state->time_ns = step < history->step_count
				 ? history->from_ns + step * history->step_ns + history->step_ns / 2
				 : 0;
}

bool pages_move_over_time(struct pages_state *state, const struct pages_result *result,
			  const struct keystroke *input)
{
	const struct page_history *history = &result->history;
	const long band = (long)pages_cursor_band(history, state->cursor.place);
	const long last = (long)history->bands.count - 1;
	const size_t step = MIN(pages_cursor_step(state, history), history->step_count);
	const long lines = lines_down(state, input);
	if (input->action == ACTION_NEXT || input->action == ACTION_PREVIOUS) {
		go_to_segment(state, result, input->action == ACTION_NEXT ? 1 : -1);
	} else if ((lines == 1 && band == last) || (lines == -1 && !band)) {
		go_to_segment(state, result, lines);
	} else if (lines) {
		state->cursor.place = history->bands.items[MAX(MIN(band + lines, last), 0)];
	} else if (input->action == ACTION_LEFT) {
		go_to_step(state, history, step ? step - 1 : 0);
	} else if (input->action == ACTION_RIGHT) {
		go_to_step(state, history, step + 1);
	} else if (input->action == ACTION_CLICK && area_holds(state->grid, input->x, input->y)) {
		const long clicked = (long)state->top + input->y - state->grid.y;
		state->cursor.place = history->bands.items[MIN(clicked, last)];
		go_to_step(state, history, (size_t)(input->x - state->grid.x));
	} else {
		return false;
	}
	return true;
}
