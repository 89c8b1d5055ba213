#include "ui/views/plain_table.h"

#include "ui/widgets/table.h"

void plain_table_init(void *state, const void *subject)
{
	*(struct plain_table_state *)state = *(const struct plain_table_state *)subject;
}

void plain_table_query(struct queries *queries, const struct view_scope *scope, const void *state,
		       void *result)
{
	const struct plain_table_state *view = state;
	view->query(queries, &scope->selection, result);
	table_keep_matches(result, scope->search);
	if (view->sorted)
		table_sort(result, view->sorted);
}

void plain_table_release(void *result)
{
	table_deinit(result);
}

void plain_table_draw(struct ui *ui, void *state, const void *result, struct area area)
{
	struct plain_table_state *view = state;
	const struct table *table = result;
	if (!table->count) {
		const char *reason = ui_why_empty(ui) ?: "There is nothing to list in this range.";
		if (table->unknown)
			reason = "This profile does not hold what this view needs.";
		else if (ui_scope(ui)->search[0])
			reason = "Nothing matches the search. Esc clears it.";
		draw_empty(area, reason);
		return;
	}
	ui_hint(ui, ACTION_SEARCH, "search");
	ui_hint(ui, ACTION_SORT, "sort");
	const struct rows rows = table_widget_rows(table);
	struct table_widget widget = table_widget_new(*table, area.width);
	widget.sorted = view->sorted;
	table_widget_measure(&widget, list_cursor(&view->list, rows));
	table_widget_draw_headings(&widget, area_take_top(&area, area.height > 1));
	table_widget_draw_rows(&widget, &view->list, rows, area);
}

enum outcome plain_table_act(struct ui *ui, void *state, const void *result,
			     const struct keystroke *input)
{
	struct plain_table_state *view = state;
	const struct table *table = result;
	if (!table->count)
		return OUTCOME_IGNORED;
	if (input->action == ACTION_SORT) {
		const struct table_widget widget = table_widget_new(*table, ui_scope(ui)->width);
		view->sorted = table_widget_next_column(&widget, view->sorted);
		view->list = (struct list){0};
		return OUTCOME_RELOAD;
	}
	return list_move(&view->list, table_widget_rows(table), input) ? OUTCOME_REDRAW
								       : OUTCOME_IGNORED;
}
