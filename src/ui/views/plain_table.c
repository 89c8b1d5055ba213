#include "ui/views/plain_table.h"

#include "ui/widgets/table.h"

void plain_table_query(struct queries *queries, const struct view_scope *scope, const void *state,
		       void *result)
{
	const struct plain_table_state *plain = state;
	table_query *const *query = scope->subject;
	(*query)(queries, &scope->selection, result);
	table_keep_matches(result, scope->search);
	if (plain->sorted)
		table_sort(result, plain->sorted);
}

void plain_table_release(void *result)
{
	table_deinit(result);
}

void plain_table_draw(const struct view_context *view, struct area area)
{
	struct plain_table_state *plain = view->state;
	const struct table *table = view->result;
	if (!table->count) {
		const char *reason =
			view->scope->why_empty ?: "There is nothing to list in this range.";
		if (table->unknown)
			reason = "This profile does not hold what this view needs.";
		else if (view->scope->search[0])
			reason = "Nothing matches the search. Esc clears it.";
		draw_empty(area, reason);
		return;
	}
	footer_hint(view->footer, ACTION_SEARCH, "search");
	footer_hint(view->footer, ACTION_SORT, "sort");
	const struct rows rows = table_widget_rows(table);
	struct table_widget widget = table_widget_new(*table, area.width);
	widget.sorted = plain->sorted;
	table_widget_measure(&widget, list_cursor(&plain->list, rows));
	table_widget_draw_headings(&widget, area_take_top(&area, area.height > 1));
	table_widget_draw_rows(&widget, &plain->list, rows, area);
}

enum outcome plain_table_act(const struct view_context *view, const struct keystroke *input)
{
	struct plain_table_state *plain = view->state;
	const struct table *table = view->result;
	if (!table->count)
		return OUTCOME_IGNORED;
	if (input->action == ACTION_SORT) {
		const struct table_widget widget = table_widget_new(*table, view->scope->width);
		plain->sorted = table_widget_next_column(&widget, plain->sorted);
		plain->list = (struct list){0};
		return OUTCOME_RELOAD;
	}
	return list_move(&plain->list, table_widget_rows(table), input) ? OUTCOME_REDRAW
									: OUTCOME_IGNORED;
}
