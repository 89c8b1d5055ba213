/* Two recordings side by side, for `ptop diff`. */
#include <math.h>

#include "ui/views/views.h"
#include "ui/widgets/table.h"

struct diff_state {
	struct list list;
	bool by_total;
};

struct diff_result {
	struct table table;
	double largest_points; /* Of all rows, whatever the search. */
};

static const struct change *change_of(const struct diff_row *row, bool by_total)
{
	return by_total ? &row->total : &row->self;
}

static void query(struct queries *queries, const struct view_scope *scope, const void *state,
		  void *result)
{
	const struct diff_state *diff = state;
	const struct diff_table *all = ((const struct diff_subject *)scope->subject)->table;
	struct diff_result *found = result;
	struct table *table = &found->table;
	(void)queries;
	ARRAY_EACH(row, &all->rows)
		found->largest_points =
			fmax(found->largest_points, fabs(change_of(row, diff->by_total)->points));
	*table = table_variant(TABLE_OF(DIFF_COLUMNS, &all->rows, 0),
			       diff->by_total ? DIFF_TOTAL : DIFF_SELF);
	table->rows = memory_copy(all->rows.items, ARRAY_BYTES(&all->rows));
	table_keep_matches(table, scope->search);
	table_sort(table, table_column(table, diff->by_total ? "total.after_percent"
							     : "self.after_percent"));
	table_sort(table, table_column(table, diff->by_total ? "total.points" : "self.points"));
}

static void release(void *result)
{
	table_deinit(&((struct diff_result *)result)->table);
}

static void draw_side(struct area line, const char *title, const struct diff_side *side,
		      const struct diff_side *other)
{
	draw_format(&line, STYLE_DIM, "  %-8s", title);
	draw_text(&line, STYLE_BOLD, side->path);
	draw_format(&line, STYLE_PLAIN, " · %s samples of ", units_count(side->all.samples).text);
	draw_text(&line,
		  strcmp(side->event_name, other->event_name) == 0 ? STYLE_PLAIN : STYLE_WARNING,
		  side->event_name);
	if (side->duration_ns != UNKNOWN)
		draw_format(&line, STYLE_PLAIN, " in %s", units_duration(side->duration_ns).text);
	if (side->lost && side->lost != UNKNOWN)
		draw_format(&line, STYLE_BAD, " · %s lost", units_count(side->lost).text);
	if (side->dropped)
		draw_format(&line, STYLE_BAD, " · %s dropped", units_count(side->dropped).text);
}

static void draw_selected(const struct diff_row *row, bool by_total, struct area area)
{
	const struct change *change = change_of(row, by_total);
	const struct weight before = by_total ? row->total_before : row->self_before;
	const struct weight after = by_total ? row->total_after : row->self_after;
	const bool marked = change->within_noise && fabs(change->points) >= 0.05;
	draw_rule(&area, "");
	draw_selected_name(area_inset(area_take_top(&area, 1), LIST_MARGIN, 0), row->name,
			   row->aliases, row->symbol);
	draw_line(area, STYLE_PLAIN, "  %s → %s samples. Noise alone gives up to ±%.1f points%s",
		  units_count(before.samples).text, units_count(after.samples).text,
		  change->noise_points, marked ? ", which ≈ marks." : ".");
}

static void draw_table(struct list *list, const struct diff_result *result, struct area area)
{
	const bool by_total = result->table.variant == DIFF_TOTAL;
	struct table_widget widget = table_widget_new(result->table, area.width);
	struct table_field *change = table_widget_field(&widget, by_total ? "Total" : "Self");
	widget.sorted = change->bar_column = change->column;
	widget.full_bar = result->largest_points;
	change->bar_width = area.width < 70 ? 0 : area.width / 8;
	change->bar_heading = by_total ? "in total" : "in self";
	table_widget_field(&widget, "Object")->width = MIN(area.width / 5, 28) - 1;
	table_widget_draw_headings(&widget, area_take_top(&area, area.height > 1));
	table_widget_draw_rows(&widget, list, table_widget_rows(&result->table), area);
}

static void draw(const struct view_context *view, struct area area)
{
	struct diff_state *diff = view->state;
	const struct table *table = &((const struct diff_result *)view->result)->table;
	const struct diff_subject *comparison = view->scope->subject;
	const bool by_total = table->variant == DIFF_TOTAL;
	const bool roomy = area.height > 10;
	footer_hint(view->footer, ACTION_SEARCH, "search");
	footer_hint(view->footer, ACTION_SORT, by_total ? "own time" : "time with callees");
	footer_hint(view->footer, ACTION_MANUAL, "manual");
	draw_side(area_take_top(&area, roomy), "Before", comparison->before, comparison->after);
	draw_side(area_take_top(&area, roomy), "After", comparison->after, comparison->before);
	if (!table->count) {
		draw_empty(area, comparison->table->rows.count
					 ? "No name matches. Esc clears the search."
					 : "Neither recording has samples.");
		return;
	}
	if (roomy)
		draw_selected(table_row(table, list_cursor(&diff->list, table_widget_rows(table))),
			      by_total, area_take_bottom(&area, 3));
	draw_table(&diff->list, view->result, area);
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct diff_state *diff = view->state;
	const struct diff_result *found = view->result;
	if (input->action == ACTION_SORT) {
		*diff = (struct diff_state){.by_total = !diff->by_total};
		return OUTCOME_RELOAD;
	}
	const struct rows rows = table_widget_rows(&found->table);
	return list_move(&diff->list, rows, input) ? OUTCOME_REDRAW : OUTCOME_IGNORED;
}

const struct view DIFF_VIEW = {
	.name = "Difference",
	.manual_section = "Commands",
	.is_pane = true,
	.searches = true,
	.state_size = sizeof(struct diff_state),
	.result_size = sizeof(struct diff_result),
	.query = query,
	.release = release,
	.draw = draw,
	.act = act,
};
