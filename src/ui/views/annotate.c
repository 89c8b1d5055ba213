/* The Annotate pane: its query and its keys. */
#include "ui/views/annotate.h"

enum {
	OTHER_ROWS = 4, /* The title, the headings and notices. */
	SHIFT_COLUMNS = 8,
	FURTHEST_SHIFT_COLUMNS = 400
};

static bool open_function(const struct view_context *view, const void *argument)
{
	const uint32_t function = *(const uint32_t *)argument;
	*(struct annotate_state *)view->state = (struct annotate_state){.function = function};
	view->focus->options.pinned_function = function;
	return true;
}

static void query(struct queries *queries, const struct view_scope *scope, const void *view_state,
		  void *view_result)
{
	const struct annotate_state *state = view_state;
	struct annotate_result *result = view_result;
	const uint32_t function = state->function;
	result->request = state->request;
	if (function < MARK_COUNT || function >= queries->profile->code.functions.count)
		return;
	/* Esc may return here, so the memory budget must not reuse the function's number. */
	numbering_pin(&queries->profile->code.function_numbers, function);
	annotate_query(queries, &scope->selection, function, &result->annotation);
	struct listing_options options = state->options;
	options.room_rows = (size_t)MAX(scope->height - OTHER_ROWS, 0);
	listing_rows_build(&result->annotation, &options, scope->search, &result->listing);
}

static void release(void *view_result)
{
	struct annotate_result *result = view_result;
	annotation_deinit(&result->annotation);
	ARRAY_FREE(&result->listing.rows);
}

/* If the user asked for an inlined function, its hot spots come before those of its caller. */
static bool is_asked_for(const struct annotation *annotation, const struct listing_row *row)
{
	uint32_t line = row->kind == ROW_LINE ? row->index
					      : annotation->instructions.items[row->index].line;
	while (line != NO_ID && annotation->lines.items[line].function != annotation->inlined_name)
		line = annotation->lines.items[line].parent;
	return line != NO_ID;
}

static int compare_spots(const struct annotate_result *result, const struct listing_row *left,
			 const struct listing_row *right)
{
	const struct annotation *annotation = &result->annotation;
	const struct code_heat heats[] = {listing_heat_without_inlined(annotation, left),
					  listing_heat_without_inlined(annotation, right)};
	return COMPARE(is_asked_for(annotation, right), is_asked_for(annotation, left))
		       ?: code_heat_compare(&heats[0], &heats[1]) ?: COMPARE(left, right);
}

/* The spot after `from` from hottest to coldest, or with a negative direction the one before.
 * With no `from` it is the first in that direction. */
static const struct listing_row *next_spot(const struct annotate_result *result,
					   const struct listing_row *from, int direction)
{
	const struct listing_row *best = NULL;
	ARRAY_EACH(row, &result->listing.rows)
		if (row->spot && (!from || compare_spots(result, row, from) * direction > 0) &&
		    (!best || compare_spots(result, row, best) * direction < 0))
			best = row;
	return best || !from ? best : next_spot(result, NULL, direction);
}

static const struct listing_row *next_match(const struct annotate_result *result, size_t from,
					    int direction, const char *search)
{
	const struct listing_row *rows = result->listing.rows.items;
	const size_t count = result->listing.rows.count;
	for (size_t step = 1; step <= count; step++) {
		const size_t index = (direction > 0 ? from + step : from + count - step) % count;
		if (listing_row_matches(&result->annotation, &rows[index], search))
			return &rows[index];
	}
	return NULL;
}

static void centre(struct list *list, size_t cursor, int height)
{
	list->top = cursor - MIN(cursor, (size_t)height / 2);
}

static void go_to(struct list *list, struct rows rows, const struct listing_row *row, int height)
{
	list_select(list, rows, (size_t)(row - (const struct listing_row *)rows.items));
	if (list->index < list->top + 2 || list->index + 3 > list->top + (size_t)height)
		centre(list, list->index, height);
}

void annotate_place_cursor(struct annotate_state *state, const struct annotate_result *result,
			   const char *search, int height)
{
	const struct rows rows = ROWS_OF(&result->listing.rows, key);
	if (result->request != state->request)
		return;
	const struct listing_row *row = state->moved ? NULL : next_spot(result, NULL, 1);
	if (*search && strcmp(search, state->search) != 0) {
		row = next_match(result, list_cursor(&state->list, rows) + rows.count - 1, 1,
				 search);
		state->moved = true;
	}
	memcpy(state->search, search, sizeof state->search);
	if (row)
		go_to(&state->list, rows, row, height);
	if (state->centred_request != state->request)
		centre(&state->list, list_cursor(&state->list, rows), height);
	state->centred_request = state->request;
}

/* Asks for new rows, with the cursor on this one, which is then not folded away. */
static enum outcome reload_at(struct annotate_state *state, uint64_t key)
{
	state->moved = state->list.chosen = true;
	state->list.key = state->options.shown_key = key;
	state->request++;
	return OUTCOME_RELOAD;
}

static enum outcome reload_at_hottest(struct annotate_state *state)
{
	state->moved = false;
	state->request++;
	return OUTCOME_RELOAD;
}

static uint32_t instruction_of(const struct annotation *annotation, const struct listing_row *row)
{
	return row->kind == ROW_INSTRUCTION ? row->index
	       : row->kind == ROW_FOLD      ? NO_ID
				       : annotation_hottest_instruction(annotation, row->index);
}

/* Changes the mode, and stays at the same place in the code. */
static enum outcome show_as(struct annotate_state *state, const struct annotation *annotation,
			    const struct listing_row *row, enum listing_mode mode)
{
	const uint32_t instruction = instruction_of(annotation, row);
	uint32_t line = row->kind == ROW_FOLD ? NO_ID : row->index;
	if (row->kind == ROW_INSTRUCTION)
		line = annotation->instructions.items[instruction].line;
	state->options.mode = mode;
	state->options.unfolded_key_count = 0;
	if ((mode == LISTING_INSTRUCTIONS ? instruction : line) == NO_ID || !state->moved)
		return reload_at_hottest(state);
	if (mode == LISTING_INSTRUCTIONS)
		return reload_at(state, listing_instruction_key(annotation, instruction));
	return reload_at(state, listing_line_key(line));
}

static enum outcome enter(const struct view_context *view, struct annotate_state *state,
			  const struct annotation *annotation, const struct listing_row *row)
{
	state->moved = true;
	if (row->kind == ROW_FOLD) {
		listing_unfold(&state->options, row->key);
		state->list.chosen = true;
		state->list.key = row->key;
		state->list.index = 0;
		return OUTCOME_RELOAD;
	}
	const uint32_t index = instruction_of(annotation, row);
	if (index == NO_ID) {
		message_set(view->message, STYLE_PLAIN, "This line has no instructions.");
		return OUTCOME_REDRAW;
	}
	const struct annotated_instruction *instruction = &annotation->instructions.items[index];
	if (row->kind == ROW_INSTRUCTION && instruction->jump != NO_ID) {
		state->options.mode = LISTING_INSTRUCTIONS;
		return reload_at(state, listing_instruction_key(annotation, instruction->jump));
	}
	if (row->kind != ROW_INSTRUCTION || instruction->callee == NO_ID ||
	    state->trail_length == ANNOTATE_TRAIL_STEPS)
		return show_as(state, annotation, row, LISTING_INSTRUCTIONS);
	state->trail[state->trail_length++] = (struct annotate_step){state->function, row->key};
	state->function = instruction->callee;
	state->options = (struct listing_options){.mode = state->options.mode};
	return reload_at_hottest(state);
}

static enum outcome return_to_caller(struct annotate_state *state)
{
	const struct annotate_step *call = &state->trail[--state->trail_length];
	state->function = call->function;
	state->options = (struct listing_options){.mode = state->options.mode};
	return reload_at(state, call->key);
}

static enum outcome jump(const struct view_context *view, const struct listing_row *from,
			 int direction)
{
	struct annotate_state *state = view->state;
	const struct annotate_result *result = view->result;
	const char *search = view->scope->search;
	const size_t cursor = (size_t)(from - result->listing.rows.items);
	const struct listing_row *row =
		*search ? next_match(result, cursor, direction, search)
			: next_spot(result, from->spot ? from : NULL, direction);
	if (row)
		go_to(&state->list, ROWS_OF(&result->listing.rows, key), row,
		      state->list.area.height);
	else
		message_set(view->message, STYLE_PLAIN,
			    *search ? "Nothing here matches." : "Nothing here is hot.");
	state->moved = true;
	return OUTCOME_REDRAW;
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct annotate_state *state = view->state;
	const struct annotate_result *result = view->result;
	const struct annotation *annotation = &result->annotation;
	const struct rows rows = ROWS_OF(&result->listing.rows, key);
	const struct listing_row *row = list_item(&state->list, rows);
	if (input->action == ACTION_BACK && state->trail_length && !view->scope->search[0])
		return return_to_caller(state);
	if (input->action == ACTION_ANNOTATE)
		return OUTCOME_REDRAW;
	if (!row)
		return OUTCOME_IGNORED;
	if (list_enters(&state->list, rows, input))
		return enter(view, state, annotation, row);
	if (list_move(&state->list, rows, input)) {
		state->moved = true;
		return OUTCOME_REDRAW;
	}
	switch (input->action) {
	case ACTION_NEXT:
	case ACTION_PREVIOUS:
		return jump(view, row, input->action == ACTION_NEXT ? 1 : -1);
	case ACTION_LEFT:
		state->shift_columns = MAX(state->shift_columns - SHIFT_COLUMNS, 0);
		return OUTCOME_REDRAW;
	case ACTION_RIGHT:
		state->shift_columns =
			MIN(state->shift_columns + SHIFT_COLUMNS, FURTHEST_SHIFT_COLUMNS);
		return OUTCOME_REDRAW;
	case ANNOTATE_MODE:
		if (annotation->has_text)
			return show_as(state, annotation, row,
				       (state->options.mode + 1) % LISTING_MODE_COUNT);
		message_set(view->message, STYLE_PLAIN, "There is no source to show.");
		return OUTCOME_REDRAW;
	case ANNOTATE_UNFOLD:
		state->options.unfolded = !state->options.unfolded;
		state->options.unfolded_key_count = 0;
		return reload_at(state, row->key);
	case ACTION_FOCUS:
		focus_narrow(view->focus, FOCUS_FUNCTION, annotation->function, annotation->name);
		return OUTCOME_REDRAW;
	default:
		return OUTCOME_IGNORED;
	}
}

static const struct binding KEYS[] = {
	{ANNOTATE_MODE, {'v'}, "Source, instructions, or both"},
	{ANNOTATE_UNFOLD, {'u'}, "Unfold or fold the cold code"},
	{0},
};

const struct view ANNOTATE_VIEW = {
	.name = "Annotate",
	.keys = KEYS,
	.is_pane = true,
	.searches = true,
	.state_size = sizeof(struct annotate_state),
	.open = open_function,
	.result_size = sizeof(struct annotate_result),
	.query = query,
	.release = release,
	.draw = annotate_draw,
	.act = act,
};
