/* The Functions view: its query and its keys. */
#include "ui/views/functions.h"

#include "core/base/text.h"

struct rows functions_rows(const struct functions_result *result)
{
	return ROWS_OF(&result->ranking.ranks, row.function);
}

struct rows functions_pane_rows(const struct functions_result *result, enum call_pane pane)
{
	return pane == PANE_CALLERS ? ROWS_OF(&result->calls.callers, function)
				    : ROWS_OF(&result->calls.callees, function);
}

enum grouping functions_next_grouping(const struct functions_result *result)
{
	/* Only --sort chooses the groupings after that by CPU. */
	const enum grouping next = result->ranking.grouping < GROUP_CPUS
					   ? result->ranking.grouping + 1
					   : GROUP_FUNCTIONS;
	return next == GROUP_PROCESSES && !result->many_processes ? GROUP_OBJECTS : next;
}

static void init(void *state, const void *grouping)
{
	if (grouping)
		((struct functions_state *)state)->grouping = *(const enum grouping *)grouping;
}

static void query_details(struct queries *queries, const struct view_scope *scope,
			  const struct rank *selected, struct functions_result *result)
{
	const struct ranking *ranking = &result->ranking;
	const size_t cursor = (size_t)(selected - ranking->ranks.items);
	const size_t page = (size_t)scope->height;
	result->calls_function = selected->row.function;
	calls_query(queries, &scope->selection, result->calls_function, &result->calls);
	if (!queries->profile->run.timed || scope->difference)
		return;
	result->first_trend = cursor - MIN(cursor, page);
	for (size_t row = result->first_trend; row < MIN(cursor + page, ranking->ranks.count);
	     row++)
		ARRAY_PUSH(&result->trends,
			   (struct trend){.function = ranking->ranks.items[row].row.function});
	trends_query(queries, &scope->selection, result->trends.items, result->trends.count);
}

static void query(struct queries *queries, const struct view_scope *scope, const void *state,
		  void *result)
{
	const struct functions_state *functions = state;
	struct functions_result *found = result;
	found->order = functions->order;
	found->calls_function = NO_ID;
	const struct ranking_options options = {
		functions->grouping, found->order, scope->difference ? &scope->baseline : NULL,
		scope->search, functions->in_calls ? (uint32_t)functions->list.key : NO_ID};
	ranking_query(queries, &scope->selection, &options, &found->ranking);
	found->many_processes = queries->profile->tasks.processes.count > 1;
	found->system_wide = queries->profile->run.system_wide;
	if (event_role(scope->kind)->waits && found->ranking.grouping == GROUP_FUNCTIONS)
		hottest_query(queries, &scope->selection, &found->waits);
	const struct rank *selected = list_item(&functions->list, functions_rows(found));
	if (selected && found->ranking.grouping == GROUP_FUNCTIONS)
		query_details(queries, scope, selected, found);
}

static void release(void *result)
{
	struct functions_result *found = result;
	ranking_deinit(&found->ranking);
	calls_deinit(&found->calls);
	ARRAY_FREE(&found->trends);
}

static enum outcome go_to(struct functions_state *state, uint32_t function, enum call_pane pane)
{
	state->list.chosen = true;
	state->list.key = function;
	state->pane = pane;
	state->in_calls = true;
	memset(state->panes, 0, sizeof state->panes);
	return OUTCOME_RELOAD;
}

static enum outcome walk(struct functions_state *state, const struct functions_result *result,
			 const struct keystroke *input)
{
	struct list *list = &state->panes[state->pane];
	const struct rows rows = functions_pane_rows(result, state->pane);
	if (list_enters(list, rows, input)) {
		const struct call_row *call = list_item(list, rows);
		if (state->trail_length == TRAIL_LENGTH)
			memmove(state->trail, state->trail + 1,
				--state->trail_length * sizeof *state->trail);
		state->trail[state->trail_length].function = result->calls_function;
		state->trail[state->trail_length++].pane = state->pane;
		return go_to(state, call->function, state->pane);
	}
	if (input->action == ACTION_BACK && state->trail_length) {
		const uint64_t came_from = state->list.key;
		state->trail_length--;
		go_to(state, state->trail[state->trail_length].function,
		      state->trail[state->trail_length].pane);
		state->panes[state->pane] = (struct list){.chosen = true, .key = came_from};
		return OUTCOME_RELOAD;
	}
	if (input->action == ACTION_BACK)
		state->in_calls = false;
	else if (input->action == ACTION_LEFT || input->action == ACTION_RIGHT)
		state->pane = input->action == ACTION_LEFT ? PANE_CALLERS : PANE_CALLEES;
	else if (!list_move(list, rows, input))
		return OUTCOME_IGNORED;
	return OUTCOME_REDRAW;
}

/* A click in another part of the view takes the keys there. */
static void follow_click(struct functions_state *state, const struct functions_result *result,
			 const struct keystroke *input)
{
	if (area_holds(state->list.area, input->x, input->y)) {
		state->in_calls = false;
		state->trail_length = 0;
	}
	for (enum call_pane pane = 0; pane < PANE_COUNT && result->calls_function != NO_ID;
	     pane++) {
		if (area_holds(state->panes[pane].area, input->x, input->y)) {
			state->list.chosen = state->in_calls = true;
			state->list.key = result->calls_function;
			state->pane = pane;
		}
	}
}

static enum outcome act_on_function(const struct view_context *view,
				    const struct functions_state *state,
				    const struct functions_result *result, unsigned action)
{
	const struct function_row *row = list_item(&state->list, functions_rows(result));
	const struct rows calls = functions_pane_rows(result, state->pane);
	const struct call_row *call =
		state->in_calls ? list_item(&state->panes[state->pane], calls) : NULL;
	const uint32_t function = call ? call->function : row->function;
	if (action == ACTION_FOCUS)
		focus_narrow(view->focus, FOCUS_FUNCTION, function, call ? call->name : row->name);
	else if (action == ACTION_ANNOTATE)
		view_open(view, &ANNOTATE_VIEW, &function);
	else if (action == FUNCTIONS_FOCUS_OBJECT)
		focus_narrow(view->focus, FOCUS_OBJECT, row->object, row->object_name);
	else if (action == FUNCTIONS_FOCUS_PAGE_SIZE && row->page_bytes)
		focus_narrow(view->focus, FOCUS_CODE_PAGE_SIZE, row->page_bytes,
			     units_page_size(row->page_bytes).text);
	else if (action == FUNCTIONS_FOCUS_PAGE_SIZE)
		message_set(view->message, STYLE_PLAIN,
			    "No sample tells the size of this function's pages.");
	else
		return OUTCOME_IGNORED;
	return OUTCOME_REDRAW;
}

static enum outcome regroup(struct functions_state *state, enum grouping grouping)
{
	*state = (struct functions_state){.grouping = grouping};
	return OUTCOME_RELOAD;
}

static enum outcome enter_group(const struct view_context *view, struct functions_state *state,
				const struct rank *rank)
{
	const struct function_row *row = &rank->row;
	const enum grouping grouping = state->grouping;
	if (grouping == GROUP_THREAD_NAMES)
		return regroup(state, GROUP_THREADS);
	if (grouping == GROUP_OBJECTS)
		focus_narrow(view->focus, FOCUS_OBJECT, row->function, row->name);
	else if (grouping != GROUP_CPUS)
		focus_narrow(
			view->focus, grouping == GROUP_THREADS ? FOCUS_THREAD : FOCUS_PROCESS,
			row->function,
			sentence_of("%s %s", row->name, group_id_label(row, grouping).text).text);
	else if ((int32_t)row->function != NO_CPU)
		focus_narrow(view->focus, FOCUS_CPU, row->function,
			     label_of("%u", row->function).text);
	*state = (struct functions_state){.entered = grouping,
					  .entered_list = state->list,
					  .entered_depth = focus_depth(view->focus)};
	return OUTCOME_RELOAD;
}

/* The frame undoes the focus; the list that led into it comes back with that. */
static void leave_group(const struct view_context *view, struct functions_state *state)
{
	if (!state->entered || view->scope->search[0] ||
	    focus_depth(view->focus) != state->entered_depth || !state->entered_depth)
		return;
	*state = (struct functions_state){.list = state->entered_list, .grouping = state->entered};
}

static enum outcome act_on_list(const struct view_context *view, struct functions_state *state,
				const struct functions_result *result,
				const struct keystroke *input)
{
	const struct rows rows = functions_rows(result);
	const struct rank *rank = list_item(&state->list, rows);
	const bool enters = list_enters(&state->list, rows, input);
	if (result->ranking.grouping != GROUP_FUNCTIONS &&
	    (enters || input->action == ACTION_FOCUS))
		return enter_group(view, state, rank);
	if (result->ranking.grouping == GROUP_FUNCTIONS && result->ranking.has_stacks) {
		if (enters || input->action == ACTION_LEFT)
			return go_to(state, rank->row.function, PANE_CALLERS);
		if (input->action == ACTION_RIGHT)
			return go_to(state, rank->row.function, PANE_CALLEES);
	}
	if (!list_move(&state->list, rows, input))
		return OUTCOME_IGNORED;
	memset(state->panes, 0, sizeof state->panes);
	return result->ranking.grouping == GROUP_FUNCTIONS ? OUTCOME_REFRESH : OUTCOME_REDRAW;
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct functions_state *functions = view->state;
	const struct functions_result *found = view->result;
	const bool grouped = found->ranking.grouping != GROUP_FUNCTIONS;
	enum outcome outcome = OUTCOME_IGNORED;
	if (input->action == FUNCTIONS_GROUP)
		return regroup(functions, functions_next_grouping(found));
	if (input->action == ACTION_BACK && grouped && !view->scope->search[0])
		return regroup(functions, GROUP_FUNCTIONS);
	const bool compares = input->action == ACTION_DIFFERENCE && view->scope->has_baseline &&
			      !view->scope->difference;
	if (input->action == ACTION_SORT || input->action == ACTION_SEARCH || compares) {
		functions->in_calls = false;
		functions->trail_length = 0;
		functions->list = (struct list){0};
	}
	if (input->action == ACTION_SORT) {
		functions->order = (functions->order + 1 + grouped) % ORDER_COUNT;
		return OUTCOME_RELOAD;
	}
	if (input->action == ACTION_CLICK)
		follow_click(functions, found, input);
	if (found->ranking.ranks.count && functions->in_calls)
		outcome = walk(functions, found, input);
	else if (found->ranking.ranks.count)
		outcome = act_on_list(view, functions, found, input);
	if (outcome == OUTCOME_IGNORED && found->ranking.ranks.count && !grouped)
		outcome = act_on_function(view, functions, found, input->action);
	if (outcome == OUTCOME_IGNORED && input->action == ACTION_BACK)
		leave_group(view, functions);
	return outcome;
}

static const struct binding KEYS[] = {
	{FUNCTIONS_GROUP,
	 {'g'},
	 "List processes, objects, CPUs\nEnter then shows the functions of one"},
	{FUNCTIONS_FOCUS_OBJECT, {'o'}, "Focus on its object"},
	{FUNCTIONS_FOCUS_PAGE_SIZE, {'p'}, "Focus on its page size"},
	{0},
};

const struct view FUNCTIONS_VIEW = {
	.name = "Functions",
	.keys = KEYS,
	.shows_difference = true,
	.searches = true,
	.state_size = sizeof(struct functions_state),
	.init = init,
	.result_size = sizeof(struct functions_result),
	.query = query,
	.release = release,
	.draw = functions_draw,
	.act = act,
};
