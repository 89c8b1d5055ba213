/* The Pages view: its query, and the keys that do more than move. */
#include "ui/views/pages.h"

#include "ui/panes/panes.h"

enum {
	/* The rows that the map usually leaves to the sizes above it and the details below. */
	OTHER_ROWS = 8,
	SHORT_LABEL = 10,
	FULL_LABEL = 19,
	/* Wide screens name each row's hottest function, and keep this much for it. */
	NAME_COLUMNS = 24,
};

/* From cells of this size on, each zoom is by a factor of 16. */
#define STRIDE_BYTES (16 * MIB)

static enum pages_side choose_side(const struct profile *profile, const struct view_scope *scope,
				   const struct pages_state *state)
{
	const uint32_t event = scope->selection.event;
	if (state->side_chosen || event >= profile->events.count)
		return state->side;
	const bool data = event_role(scope->kind)->data_addresses &&
			  profile->events.items[event].description.attr.sample_type &
				  PERF_SAMPLE_DATA_PAGE_SIZE;
	return data ? PAGES_DATA : PAGES_CODE;
}

static int choose_label_columns(const struct pages *pages, int width)
{
	int columns = SHORT_LABEL;
	ARRAY_EACH(segment, &pages->segments) {
		const struct label last =
			segment_place_label(segment, ARRAY_LAST(&segment->spots)->place);
		columns = MAX(columns, (int)strlen(last.text) + 1);
	}
	return width >= FULL_LABEL + 64 + SIZE_COLUMNS + 2 ? columns : SHORT_LABEL;
}

static void find_cursor(const struct pages_state *state, struct pages_result *result)
{
	result->segment =
		state->moved ? pages_segment(&result->pages, state->cursor.segment) : NULL;
	result->place = state->cursor.place;
	if (result->segment)
		return;
	struct page_heat heat;
	result->segment = result->pages.segments.items;
	const struct spot *hottest = segment_sum(result->segment, 0, UINT64_MAX, &heat);
	result->place = hottest ? hottest->place : 0;
}

static uint64_t zoomed_or(const struct pages_state *state, const struct page_segment *segment,
			  uint64_t bytes)
{
	return state->zoomed_bytes && state->zoomed_segment == segment->id ? state->zoomed_bytes
									   : bytes;
}

static void lay_out_maps(const struct view_scope *scope, const struct pages_state *state,
			 struct pages_result *result)
{
	const struct pages *pages = &result->pages;
	const int room = scope->width - result->label_columns - 1 - SIZE_COLUMNS;
	size_t columns = 4;
	while ((int)columns * 2 + (columns < 64 ? 0 : NAME_COLUMNS) <= room && columns < 256)
		columns *= 2;
	/* The first few segments get a heading and a row. The rest is shared out by heat. */
	const int spare_rows =
		MAX(scope->height - OTHER_ROWS - 2 * (int)MIN(pages->segments.count, 3), 0);
	result->maps = memory_zeroed(pages->segments.count, sizeof *result->maps);
	ARRAY_EACH(segment, &pages->segments) {
		struct page_map *map = &result->maps[segment - pages->segments.items];
		const double share =
			(double)segment->weight.period / (double)MAX(pages->all.period, 1);
		const size_t rows = 2 + (size_t)(MIN(share, 1) * spare_rows);
		const uint64_t fitting = page_map_cell_to_fit(pages, segment, columns, rows);
		*map = (struct page_map){.cell_bytes = zoomed_or(state, segment, fitting),
					 .columns = columns};
		page_map_build(map, segment);
		ARRAY_PUSH(&result->lines, (struct page_line){segment, map, NULL});
		ARRAY_EACH(row, &map->rows)
			ARRAY_PUSH(&result->lines, (struct page_line){segment, map, row});
		if (segment == result->segment) {
			result->cell_bytes = map->cell_bytes;
			result->fitting_bytes = fitting;
		}
	}
	const struct page_cursor cursor = {result->segment->id, result->place};
	const struct page_row *row = result->lines.items[pages_cursor_line(result, cursor)].row;
	result->place = row->start + result->place % (result->cell_bytes * columns);
}

static void lay_out_history(struct queries *queries, const struct view_scope *scope,
			    const struct pages_state *state, struct pages_result *result)
{
	const int bands = MAX(scope->height - OTHER_ROWS - 1, 1);
	const int room = scope->width - result->label_columns - 1 - SIZE_COLUMNS;
	const int steps = room >= 72 + NAME_COLUMNS + 8 ? room - NAME_COLUMNS - 8 : MAX(room, 2);
	struct page_history *history = &result->history;
	result->fitting_bytes = pages_band_to_fit(&result->pages, result->segment, (size_t)bands);
	result->cell_bytes = zoomed_or(state, result->segment, result->fitting_bytes);
	history->band_bytes = result->cell_bytes;
	pages_history(queries, &result->pages, result->segment, result->place, (size_t)steps,
		      history);
	result->place = history->bands.items[pages_cursor_band(history, result->place)] +
			result->place % history->band_bytes;
}

static void query(struct queries *queries, const struct view_scope *scope, const void *view_state,
		  void *view_result)
{
	const struct pages_state *state = view_state;
	struct pages_result *result = view_result;
	pages_query(queries, &scope->selection, choose_side(queries->profile, scope, state),
		    &result->pages);
	if (!result->pages.segments.count)
		return;
	result->label_columns = choose_label_columns(&result->pages, scope->width);
	find_cursor(state, result);
	uint64_t from_ns = 0;
	uint64_t to_ns = UNKNOWN;
	if (state->over_time) {
		lay_out_history(queries, scope, state, result);
		const size_t step = pages_cursor_step(state, &result->history);
		if (step != NO_ID) {
			from_ns = result->history.from_ns + step * result->history.step_ns;
			to_ns = from_ns + result->history.step_ns;
		}
	} else {
		lay_out_maps(scope, state, result);
	}
	const uint64_t start = result->place & -result->cell_bytes;
	const struct address_range places = {start,
					     start + MIN(result->cell_bytes, UINT64_MAX - start)};
	pages_cell(queries, &result->pages, result->segment, places, from_ns, to_ns, &result->cell);
}

static void release(void *view_result)
{
	struct pages_result *result = view_result;
	for (size_t index = 0; result->maps && index < result->pages.segments.count; index++)
		page_map_deinit(&result->maps[index]);
	free(result->maps);
	ARRAY_FREE(&result->lines);
	page_history_deinit(&result->history);
	page_cell_deinit(&result->cell);
	pages_deinit(&result->pages);
}

static enum outcome act_in_list(const struct view_context *view, struct pages_state *state,
				const struct pages_result *result, const struct keystroke *input)
{
	const struct rows rows = ROWS_OF(&result->cell.functions, function);
	if (input->action == ACTION_BACK) {
		state->listing = false;
		return OUTCOME_REDRAW;
	}
	const struct cell_function *row = list_item(&state->list, rows);
	if (!row)
		return OUTCOME_IGNORED;
	const bool enters = list_enters(&state->list, rows, input);
	if (enters || input->action == ACTION_FOCUS) {
		state->listing = false;
		focus_narrow(view->focus, FOCUS_FUNCTION, row->function, row->name);
		if (enters)
			view_open(view, &FUNCTIONS_VIEW, NULL);
	} else if (input->action == ACTION_ANNOTATE) {
		view_open(view, &ANNOTATE_VIEW, &row->function);
	} else if (!list_move(&state->list, rows, input)) {
		return OUTCOME_IGNORED;
	}
	return OUTCOME_REDRAW;
}

static enum outcome zoom(const struct view_context *view, struct pages_state *state,
			 const struct pages_result *result, bool in)
{
	const struct page_segment *segment = result->segment;
	const uint64_t extent = ARRAY_LAST(&segment->spans)->end - segment->spans.items[0].start;
	const uint64_t row_bytes = result->cell_bytes * (result->maps ? result->maps->columns : 1);
	if (in && result->cell_bytes <= result->pages.base_bytes) {
		message_set(view->message, STYLE_DIM, "This is as close as it goes: single pages.");
	} else if (!in && (row_bytes >= extent || result->cell_bytes >> 48)) {
		message_set(view->message, STYLE_DIM, "This is as far as it goes: all of %s.",
			    segment->name);
	} else {
		/* Mappings scattered over the address space would take dozens of presses. */
		const uint64_t factor =
			result->cell_bytes >= (in ? 16 * STRIDE_BYTES : STRIDE_BYTES) ? 16 : 2;
		const uint64_t bytes =
			in ? result->cell_bytes / factor : result->cell_bytes * factor;
		/* Zooming in keeps the cursor on the hotter half. */
		struct page_heat heat;
		const struct spot *hottest = segment_sum(
			segment, result->place & -result->cell_bytes, result->cell_bytes, &heat);
		state->cursor.place = hottest ? hottest->place : result->place;
		state->zoomed_segment = segment->id;
		state->zoomed_bytes = bytes == result->fitting_bytes ? 0 : bytes;
	}
	return OUTCOME_RELOAD;
}

static void focus_on_size(const struct view_context *view, const struct pages_result *result)
{
	const size_shares *sizes =
		result->cell.sizes.count ? &result->cell.sizes : &result->segment->sizes;
	const uint64_t bytes = size_shares_commonest(sizes);
	focus_narrow(view->focus,
		     result->pages.side == PAGES_CODE ? FOCUS_CODE_PAGE_SIZE : FOCUS_DATA_PAGE_SIZE,
		     bytes, units_page_size(bytes).text);
}

static enum outcome act_on_cell(const struct view_context *view, struct pages_state *state,
				const struct pages_result *result, unsigned action)
{
	const struct page_cell *cell = &result->cell;
	if (action == ACTION_FOCUS) {
		focus_on_size(view, result);
	} else if (action == PAGES_FOCUS_OBJECT && result->segment->object != NO_ID) {
		focus_narrow(view->focus, FOCUS_OBJECT, result->segment->object,
			     result->segment->name);
	} else if (action != ACTION_ENTER && action != ACTION_ANNOTATE) {
		return OUTCOME_IGNORED;
	} else if (!cell->functions.count) {
		message_set(view->message, STYLE_DIM,
			    "This cell has no samples. Press n for one that has.");
	} else if (action == ACTION_ANNOTATE) {
		view_open(view, &ANNOTATE_VIEW, &cell->functions.items[0].function);
	} else {
		state->listing = true;
		state->list = (struct list){0};
	}
	return OUTCOME_REDRAW;
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct pages_state *state = view->state;
	const struct pages_result *result = view->result;
	if (input->action == PAGES_SWITCH_SIDE) {
		*state = (struct pages_state){.side_chosen = true,
					      .side = result->pages.side == PAGES_CODE ? PAGES_DATA
										       : PAGES_CODE,
					      .over_time = state->over_time};
		return OUTCOME_RELOAD;
	}
	if (input->action == ACTION_HUGE_PAGES) {
		if (result->cell.pid > 0 || !view->scope->live)
			view_open(view, &TRIAL_VIEW, &result->cell.pid);
		else
			message_set(view->message, STYLE_WARNING,
				    "Put the cursor on a process's hot code first.");
		return OUTCOME_REDRAW;
	}
	if (!result->segment)
		return OUTCOME_IGNORED;
	if (state->listing)
		return act_in_list(view, state, result, input);
	if (input->action == PAGES_SWITCH_LAYOUT) {
		state->over_time = !state->over_time;
		state->zoomed_bytes = state->time_ns = state->top = 0;
		return OUTCOME_RELOAD;
	}
	if (input->action == ACTION_BACK && (state->zoomed_bytes || state->time_ns)) {
		state->zoomed_bytes = state->time_ns = 0;
		return OUTCOME_RELOAD;
	}
	struct pages_state next = *state;
	next.moved = true;
	next.cursor = (struct page_cursor){result->segment->id, result->place};
	enum outcome outcome = OUTCOME_RELOAD;
	if (input->action == ACTION_ZOOM_IN || input->action == ACTION_ZOOM_OUT)
		outcome = zoom(view, &next, result, input->action == ACTION_ZOOM_IN);
	else if (!(result->maps ? pages_move_on_map : pages_move_over_time)(&next, result, input))
		outcome = act_on_cell(view, &next, result, input->action);
	if (input->action == ACTION_CLICK && outcome == OUTCOME_RELOAD &&
	    next.cursor.segment == result->segment->id && next.time_ns == state->time_ns &&
	    (next.cursor.place ^ result->place) < result->cell_bytes)
		outcome = act_on_cell(view, &next, result, ACTION_ENTER);
	if (outcome != OUTCOME_IGNORED)
		*state = next;
	return outcome;
}

static const struct binding KEYS[] = {
	{PAGES_SWITCH_SIDE, {'c'}, "Code or data"},
	{PAGES_SWITCH_LAYOUT, {'v'}, "A map, or address against time"},
	{PAGES_FOCUS_OBJECT, {'o'}, "Focus on the cell's object"},
	{0},
};

const struct view PAGES_VIEW = {
	.name = "Pages",
	.keys = KEYS,
	.opened_by = ACTION_HUGE_PAGES, /* It knows which process the hot code belongs to. */
	.state_size = sizeof(struct pages_state),
	.result_size = sizeof(struct pages_result),
	.query = query,
	.release = release,
	.draw = pages_draw,
	.act = act,
};
