/* The Threads view: its query and its keys. */
#include "ui/views/threads.h"

/* With several processes the view starts with those, and Enter shows the threads of one. */
static enum threads_level level_for(const struct profile *profile, const struct view_scope *scope,
				    const struct threads_state *state)
{
	uint32_t threads = 0;
	uint32_t processes = 0;
	enum threads_level level = state->level;
	if (!state->level_chosen) {
		threads_count(profile, (struct range){0, profile->duration_ns}, &threads,
			      &processes);
		level = processes > 1 && scope->selection.thread == NO_ID ? LEVEL_PROCESSES
									  : LEVEL_THREADS;
	}
	return level == LEVEL_PROCESSES && scope->selection.process != NO_ID ? LEVEL_THREADS
									     : level;
}

static void query_pane(struct queries *queries, const struct view_scope *scope,
		       const struct thread_row *row, struct threads_result *result)
{
	struct selection runs = threads_focus(&scope->selection, result->table.level, row->id);
	struct selection waits;
	result->pane_row = row->id;
	result->has_waits = selection_of_waits(queries->profile, &runs, &waits);
	if (result->has_waits)
		hottest_query(queries, &waits, &result->waits);
	if (event_role(selection_kind(queries->profile, &runs))->waits)
		runs.event = 0;
	if (!event_role(selection_kind(queries->profile, &runs))->waits)
		hottest_query(queries, &runs, &result->runs);
}

/* A pool of threads has no tid, and comes with its process. */
static int compare_numbers(const void *left, const void *right)
{
	const struct thread_row *first = left;
	const struct thread_row *second = right;
	return COMPARE(first->tid >= 0 ? first->tid : first->pid,
		       second->tid >= 0 ? second->tid : second->pid)
		       ?: COMPARE(first->id, second->id);
}

static int compare_ages(const void *left, const void *right)
{
	return COMPARE(((const struct thread_row *)left)->id,
		       ((const struct thread_row *)right)->id);
}

/* The query's order is by share. In the others, the oldest of rows that tie comes first. */
static void sort(struct thread_table *table, enum threads_order order)
{
	struct table rows = threads_table(table);
	if (order == BY_NUMBER) {
		ARRAY_SORT(&table->rows, compare_numbers);
	} else if (order != BY_SHARE) {
		ARRAY_SORT(&table->rows, compare_ages);
		table_sort(&rows, table_column(&rows, threads_order_heading(table->level, order)));
	}
}

static void query(struct queries *queries, const struct view_scope *scope, const void *view_state,
		  void *view_result)
{
	const struct threads_state *state = view_state;
	struct threads_result *result = view_result;
	struct thread_table *table = &result->table;
	uint64_t gaps[GAP_KIND_COUNT];
	threads_query(queries, &scope->selection, level_for(queries->profile, scope, state), table);
	gaps_total(queries->profile, table->range, gaps);
	result->lossy = gaps[GAP_RING] || gaps[GAP_DROPPED];
	struct table rows = threads_table(table);
	table_keep_matches(&rows, scope->search);
	table->rows.count = rows.count;
	result->order = state->order;
	sort(table, state->order);
	if (!table->rows.count)
		return;
	const size_t cursor = list_cursor(&state->lists[table->level], ROWS_OF(&table->rows, id));
	const size_t page = (size_t)scope->height;
	threads_add_strips(queries, &scope->selection, table, cursor - MIN(cursor, page), 2 * page,
			   (size_t)threads_strip_columns(table, scope->width));
	query_pane(queries, scope, &table->rows.items[cursor], result);
}

static void release(void *view_result)
{
	thread_table_deinit(&((struct threads_result *)view_result)->table);
}

static enum outcome focus(const struct view_context *view, const struct thread_row *row,
			  enum threads_level level, bool enters)
{
	static const enum focus_kind KINDS[] = {FOCUS_THREAD, FOCUS_PROCESS, FOCUS_CPU};
	if (level == LEVEL_CPUS && row->id == (uint32_t)NO_CPU) {
		message_set(view->message, STYLE_PLAIN,
			    "These samples do not say which CPU they were taken on.");
		return OUTCOME_REDRAW;
	}
	focus_narrow(view->focus, KINDS[level], row->id, thread_row_name(row).text);
	if (enters && level != LEVEL_PROCESSES)
		view_open(view, &FUNCTIONS_VIEW, NULL);
	return OUTCOME_RELOAD;
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct threads_state *state = view->state;
	const struct thread_table *table = &((const struct threads_result *)view->result)->table;
	struct list *list = &state->lists[table->level];
	const struct rows rows = ROWS_OF(&table->rows, id);
	if (input->action == THREADS_GROUP) {
		state->level_chosen = true;
		state->level = (table->level + 1) % LEVEL_COUNT;
		state->level +=
			state->level == LEVEL_PROCESSES && view->scope->selection.process != NO_ID;
		return OUTCOME_RELOAD;
	}
	if (input->action == ACTION_SORT) {
		state->order = (state->order + 1) % THREADS_ORDER_COUNT;
		list->chosen = false;
		return OUTCOME_RELOAD;
	}
	const bool enters = list_enters(list, rows, input);
	if (rows.count && (enters || input->action == ACTION_FOCUS)) {
		list_select(list, rows, list_cursor(list, rows));
		return focus(view, &table->rows.items[list->index], table->level, enters);
	}
	return list_move(list, rows, input) ? OUTCOME_REFRESH : OUTCOME_IGNORED;
}

static const struct binding KEYS[] = {
	{THREADS_GROUP, {'g'}, "List threads, processes or CPUs"},
	{0},
};

const struct view THREADS_VIEW = {
	.name = "Threads",
	.keys = KEYS,
	.searches = true,
	.state_size = sizeof(struct threads_state),
	.result_size = sizeof(struct threads_result),
	.query = query,
	.release = release,
	.draw = threads_draw,
	.act = act,
};
