/* The Timeline view: its query and its keys. */
#include "ui/views/timeline.h"

#define SHORTEST_COLUMN_NS (10 * NS_PER_MS)

enum {
	/* The axis, the range, the CPU row and a pane of a few lines. */
	OTHER_ROWS = 7,
	LEAST_COLUMNS = 3,
	LEAST_ROOM_COLUMNS = 11,
};

/* Each of these numbers of rows divides a column into cells of a round duration. */
static size_t rows_for(int height)
{
	static const int CHOICES[] = {50, 40, 25, 20, 10, 5, 2};
	const int room = height - OTHER_ROWS - (height > 30 ? 3 : 0);
	for (size_t index = 0; index < COUNT_OF(CHOICES); index++)
		if (CHOICES[index] <= room)
			return (size_t)CHOICES[index];
	return 1;
}

static uint64_t usual_column_ns(const struct view_scope *scope)
{
	uint64_t column_ns = NS_PER_S;
	while (scope->ended && column_ns > SHORTEST_COLUMN_NS &&
	       scope->now_ns < (LEAST_COLUMNS - 1) * column_ns)
		column_ns /= 10;
	return column_ns;
}

/* A short run gets wide cells, so that it still fills the screen. */
static int cell_width_for(int room, uint64_t run_columns)
{
	static const int CHOICES[] = {12, 8, 6, 4, 3, 2};
	for (size_t index = 0; index < COUNT_OF(CHOICES); index++)
		if (MAX(run_columns, LEAST_ROOM_COLUMNS) <= (uint64_t)(room / CHOICES[index]))
			return CHOICES[index];
	return 1;
}

uint64_t timeline_cursor_ns(const struct timeline_state *state,
			    const struct timeline_result *result)
{
	const uint64_t time_ns =
		MIN(state->moved ? state->cursor_ns : result->cursor_ns, result->end_ns - 1);
	return time_ns - time_ns % result->cell_ns;
}

struct range timeline_marked(const struct timeline_state *state,
			     const struct timeline_result *result)
{
	const uint64_t cell_ns = result->cell_ns;
	const uint64_t cursor_ns = timeline_cursor_ns(state, result);
	const uint64_t anchor_ns =
		state->marking ? state->anchor_ns - state->anchor_ns % cell_ns : cursor_ns;
	const uint64_t last_ns = MAX(anchor_ns, cursor_ns);
	return (struct range){MIN(anchor_ns, cursor_ns),
			      last_ns + MIN(cell_ns, UINT64_MAX - last_ns)};
}

static void query_pane(struct queries *queries, const struct view_scope *scope,
		       const struct timeline_state *state, struct timeline_result *result)
{
	struct selection selection = scope->selection;
	const struct range marked = timeline_marked(state, result);
	if (state->marking || !scope->range_chosen || marked.from_ns < selection.from_ns ||
	    marked.from_ns >= selection.to_ns) {
		const struct range known = timeline_whole_slices(queries->profile, marked);
		selection.from_ns = known.from_ns;
		selection.to_ns = MIN(known.to_ns, scope->now_ns);
	}
	result->pane_range = range_of(queries->profile, &selection);
	result->cpu_percent = counters_read(queries->profile, METRIC_CPU, result->pane_range).value;
	result->cpu_is_polled = schedule_was_polled(
		&queries->profile->schedule, result->pane_range.from_ns, result->pane_range.to_ns);
	hottest_query(queries, &selection, &result->hottest);
	gap_list gaps = {0};
	gaps_query(queries->profile, result->pane_range, &gaps);
	for (; result->gap_count < MIN(gaps.count, TIMELINE_GAPS_SHOWN); result->gap_count++) {
		const struct gap *gap = &gaps.items[result->gap_count];
		result->gaps[result->gap_count] = sentence_of(
			"%s. %s", gap_text(gap).text, gap_remedy(queries->profile, gap).text);
	}
	ARRAY_FREE(&gaps);
}

static void query(struct queries *queries, const struct view_scope *scope, const void *view_state,
		  void *view_result)
{
	const struct timeline_state *state = view_state;
	struct timeline_result *result = view_result;
	const int room = MAX(scope->width - TIMELINE_LABEL_COLUMNS - 1, 1);
	const uint64_t column_ns = state->column_ns ?: usual_column_ns(scope);
	result->timed = queries->profile->run.timed;
	result->end_ns = MAX(scope->now_ns, 2) - 1;
	result->column_ns = column_ns;
	result->rows = rows_for(scope->height);
	result->cell_ns = column_ns / result->rows;
	const uint64_t run_columns = (result->end_ns - 1) / column_ns + 1;
	result->cell_width = cell_width_for(room, run_columns);
	result->columns = (size_t)(room / result->cell_width);
	/* The newest cell of a live run is still filling. */
	const uint64_t newest_ns = result->end_ns - MIN(result->end_ns, result->cell_ns);
	result->cursor_ns = scope->range_chosen ? scope->selection.from_ns
			    : scope->live       ? newest_ns
						: 0;

	const uint64_t cursor = timeline_cursor_ns(state, result) / column_ns;
	uint64_t left = MIN(state->left_ns / column_ns, cursor);
	if (cursor >= left + result->columns)
		left = cursor + 1 - result->columns;
	left = MIN(left, run_columns - MIN(run_columns, result->columns));

	struct selection shown = scope->selection;
	shown.from_ns = left * column_ns;
	shown.to_ns = scope->now_ns;
	timeline_query(queries, &shown, result->cell_ns, result->columns * result->rows,
		       &result->timeline);
	for (size_t cell = 0; cell < result->timeline.cells.count; cell += result->rows) {
		const uint64_t from_ns = timeline_range(&result->timeline, cell).from_ns;
		const struct range column = {from_ns,
					     from_ns + MIN(column_ns, result->end_ns - from_ns)};
		ARRAY_PUSH(&result->cpu_percents,
			   counters_read(queries->profile, METRIC_CPU, column).value);
	}
	/* A recording opens on its first samples, so that the pane has something to say. */
	for (size_t cell = result->timeline.cells.count;
	     !scope->range_chosen && !scope->live && cell--;)
		if (result->timeline.cells.items[cell].weight.period)
			result->cursor_ns = timeline_range(&result->timeline, cell).from_ns;
	query_pane(queries, scope, state, result);
}

static void release(void *view_result)
{
	struct timeline_result *result = view_result;
	timeline_deinit(&result->timeline);
	ARRAY_FREE(&result->cpu_percents);
}

static enum outcome place(struct timeline_state *state, const struct timeline_result *result,
			  uint64_t time_ns)
{
	state->moved = true;
	state->cursor_ns = MIN(time_ns, result->end_ns - 1);
	return OUTCOME_REFRESH;
}

static enum outcome move(struct timeline_state *state, const struct timeline_result *result,
			 bool later, uint64_t distance_ns)
{
	const uint64_t cursor_ns = timeline_cursor_ns(state, result);
	return place(state, result,
		     later ? cursor_ns + MIN(distance_ns, result->end_ns - cursor_ns)
			   : cursor_ns - MIN(distance_ns, cursor_ns));
}

static enum outcome zoom(struct timeline_state *state, const struct timeline_result *result,
			 bool in)
{
	const uint64_t column_ns = result->column_ns;
	if (in && column_ns > SHORTEST_COLUMN_NS)
		state->column_ns = timeline_round_up(column_ns / 3);
	else if (!in && (column_ns < NS_PER_S || result->end_ns / column_ns >= result->columns))
		state->column_ns = timeline_round_up(column_ns + 1);
	return OUTCOME_RELOAD;
}

/* Chooses the marked cells as the range, or else the cursor's column. */
static enum outcome choose(const struct view_context *view, struct timeline_state *state,
			   const struct timeline_result *result)
{
	const uint64_t cursor_ns = timeline_cursor_ns(state, result);
	const uint64_t from_ns = cursor_ns - cursor_ns % result->column_ns;
	const struct range range = state->marking
					   ? timeline_marked(state, result)
					   : (struct range){from_ns, from_ns + result->column_ns};
	state->marking = false;
	focus_choose_range(view->focus, range.from_ns, range.to_ns);
	return OUTCOME_RELOAD;
}

static enum outcome mark(const struct view_context *view, struct timeline_state *state,
			 const struct timeline_result *result)
{
	if (state->marking)
		return choose(view, state, result);
	state->anchor_ns = timeline_cursor_ns(state, result);
	state->marking = true;
	return place(state, result, state->anchor_ns);
}

static enum outcome click(const struct view_context *view, struct timeline_state *state,
			  const struct timeline_result *result, const struct keystroke *input)
{
	if (!area_holds(state->grid, input->x, input->y))
		return OUTCOME_IGNORED;
	const size_t cell =
		(size_t)((input->x - state->grid.x) / result->cell_width) * result->rows +
		(size_t)(input->y - state->grid.y);
	if (cell >= result->timeline.cells.count)
		return OUTCOME_REDRAW;
	const uint64_t time_ns = timeline_range(&result->timeline, cell).from_ns;
	const bool again = time_ns == timeline_cursor_ns(state, result);
	place(state, result, time_ns);
	return again || state->marking ? mark(view, state, result) : OUTCOME_REFRESH;
}

static bool stands_out(const struct timeline *timeline, size_t cell)
{
	return timeline->cells.items[cell].lossy ||
	       timeline_level(timeline, cell, HEAT_LEVELS) == HEAT_LEVELS;
}

/* Goes to where the next stretch of the hottest cells, or of loss, begins on the screen. */
static enum outcome seek(const struct view_context *view, struct timeline_state *state,
			 const struct timeline_result *result, bool later)
{
	const struct timeline *timeline = &result->timeline;
	const size_t step = later ? 1 : SIZE_MAX;
	size_t cell = (timeline_cursor_ns(state, result) - timeline->from_ns) / timeline->cell_ns;
	for (cell += step; cell < timeline->cells.count; cell += step)
		if (stands_out(timeline, cell) && (!cell || !stands_out(timeline, cell - 1)))
			return place(state, result, timeline_range(timeline, cell).from_ns);
	message_set(view->message, STYLE_PLAIN, "No %s spike or loss is on the screen.",
		    later ? "later" : "earlier");
	return OUTCOME_REDRAW;
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct timeline_state *state = view->state;
	const struct timeline_result *result = view->result;
	const unsigned action = input->action;
	if (!result->timeline.cells.count)
		return OUTCOME_IGNORED;
	switch (action) {
	case ACTION_UP:
	case ACTION_DOWN:
		return move(state, result, action == ACTION_DOWN, result->timeline.cell_ns);
	case ACTION_LEFT:
	case ACTION_RIGHT:
		return move(state, result, action == ACTION_RIGHT, result->column_ns);
	case ACTION_PAGE_UP:
	case ACTION_PAGE_DOWN:
		return move(state, result, action == ACTION_PAGE_DOWN,
			    result->column_ns * result->columns);
	case ACTION_HOME:
		return place(state, result, 0);
	case ACTION_END:
		place(state, result, UINT64_MAX);
		state->moved = state->marking || !view->scope->live || view->scope->range_chosen;
		return OUTCOME_REFRESH;
	case ACTION_ZOOM_IN:
	case ACTION_ZOOM_OUT:
		return zoom(state, result, action == ACTION_ZOOM_IN);
	case ACTION_NEXT:
	case ACTION_PREVIOUS:
		return seek(view, state, result, action == ACTION_NEXT);
	case ACTION_ENTER:
		return mark(view, state, result);
	case ACTION_FOCUS:
		place(state, result, timeline_cursor_ns(state, result));
		return choose(view, state, result);
	case ACTION_CLICK:
		return click(view, state, result, input);
	case ACTION_BACK:
	case ACTION_BASELINE:
		if (!state->marking)
			return OUTCOME_IGNORED;
		if (action == ACTION_BASELINE)
			focus_set_baseline(view->focus, timeline_marked(state, result));
		state->marking = false;
		return OUTCOME_REFRESH;
	default:
		return OUTCOME_IGNORED;
	}
}

static const struct binding KEYS[] = {
	{ACTION_ENTER, {INPUT_ENTER}, "Start a range, or end it"},
	{ACTION_FOCUS, {'f'}, "Choose the cursor's column as the range"},
	{ACTION_NEXT, {'n'}, "Next spike or loss"},
	{0},
};

const struct view TIMELINE_VIEW = {
	.name = "Timeline",
	.keys = KEYS,
	.state_size = sizeof(struct timeline_state),
	.result_size = sizeof(struct timeline_result),
	.query = query,
	.release = release,
	.draw = timeline_draw,
	.act = act,
};
