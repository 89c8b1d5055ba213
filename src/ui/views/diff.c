/* Two recordings side by side, for `ptop diff`. */
#include <math.h>

#include "ui/views/views.h"

struct diff_state {
	const struct ui_comparison *comparison;
	struct list list;
	bool by_total;
};

struct shown_row {
	const struct diff_row *row;
	const struct change *change;
};

struct diff_result {
	ARRAY(struct shown_row) rows;
	bool by_total;
	double largest_points;
};

static void init(void *state, const void *comparison)
{
	((struct diff_state *)state)->comparison = comparison;
}

static int compare_rows(const void *left, const void *right)
{
	const struct shown_row *first = left;
	const struct shown_row *second = right;
	int order = COMPARE(fabs(second->change->points), fabs(first->change->points));
	if (!order)
		order = COMPARE(second->change->after_percent, first->change->after_percent);
	return order ? order : COMPARE(first->row, second->row);
}

static void query(struct queries *queries, const struct view_scope *scope, const void *state,
		  void *result)
{
	const struct ui_comparison *comparison = ((const struct diff_state *)state)->comparison;
	struct diff_result *found = result;
	(void)queries;
	found->by_total = ((const struct diff_state *)state)->by_total;
	ARRAY_EACH(row, &comparison->table->rows) {
		const struct change *change = found->by_total ? &row->total : &row->self;
		found->largest_points = fmax(found->largest_points, fabs(change->points));
		if (strcasestr(row->name, scope->search) ||
		    strcasestr(row->object_name, scope->search))
			ARRAY_PUSH(&found->rows, (struct shown_row){row, change});
	}
	ARRAY_SORT(&found->rows, compare_rows);
}

static void release(void *result)
{
	ARRAY_FREE(&((struct diff_result *)result)->rows);
}

static uint64_t key_of_row(const void *items, size_t index)
{
	return (uintptr_t)((const struct shown_row *)items)[index].row;
}

static struct rows rows_of(const struct diff_result *result)
{
	return (struct rows){result->rows.items, result->rows.count, key_of_row};
}

static int bar_columns(struct area area)
{
	return area.width < 70 ? 0 : area.width / 8;
}

static int object_columns(struct area area)
{
	return area.width < 70 ? 0 : MIN(area.width / 5, 28);
}

static void draw_row(const struct diff_result *result, const struct shown_row *shown,
		     struct area area, struct area line)
{
	const struct change *change = shown->change;
	draw_change(&line, PERCENT_COLUMNS, change->points, change->within_noise);
	draw_gap(&line, 1);
	draw_bar(&line, bar_columns(area), style_of_change(change->points, change->within_noise),
		 fabs(change->points) / result->largest_points);
	draw_percent(&line, STYLE_PLAIN, change->before_percent);
	draw_gap(&line, 1);
	draw_percent(&line, STYLE_PLAIN, change->after_percent);
	draw_gap(&line, 2);
	draw_name(&line, line.width - object_columns(area), STYLE_PLAIN, shown->row->name);
	draw_gap(&line, 1);
	draw_text(&line, STYLE_DIM, shown->row->object_name);
}

static void draw_side(struct area line, const char *title, const struct ui_compared *side,
		      const struct ui_compared *other, struct weight all)
{
	draw_format(&line, STYLE_DIM, "  %-8s", title);
	draw_text(&line, STYLE_BOLD, side->path);
	draw_format(&line, STYLE_PLAIN, " · %s samples of ", units_count(all.samples).text);
	draw_text(&line, strcmp(side->event, other->event) == 0 ? STYLE_PLAIN : STYLE_WARNING,
		  side->event);
	if (side->duration_ns != UNKNOWN)
		draw_format(&line, STYLE_PLAIN, " in %s", units_duration(side->duration_ns).text);
	if (side->lost && side->lost != UNKNOWN)
		draw_format(&line, STYLE_BAD, " · %s lost", units_count(side->lost).text);
	if (side->dropped)
		draw_format(&line, STYLE_BAD, " · %s dropped", units_count(side->dropped).text);
}

static void draw_selected(const struct shown_row *shown, bool by_total, struct area *area)
{
	const struct diff_row *row = shown->row;
	struct area line = area_take_bottom(area, 1);
	draw_format(
		&line, STYLE_PLAIN, "  %s → %s samples. Noise alone gives up to ±%.1f points%s",
		units_count(by_total ? row->total_before.samples : row->self_before.samples).text,
		units_count(by_total ? row->total_after.samples : row->self_after.samples).text,
		shown->change->noise_points,
		shown->change->within_noise && fabs(shown->change->points) >= 0.05
			? ", which ≈ marks."
			: ".");
	line = area_take_bottom(area, 1);
	draw_gap(&line, LIST_MARGIN);
	draw_aliases(&line, line.width / 3, row->aliases, row->symbol);
	draw_name(&line, line.width, STYLE_BOLD, row->name);
	line = area_take_bottom(area, 1);
	draw_rule(&line, "");
}

static void draw(struct ui *ui, void *state, const void *result, struct area area)
{
	struct list *list = &((struct diff_state *)state)->list;
	const struct diff_result *found = result;
	const struct ui_comparison *comparison = ((struct diff_state *)state)->comparison;
	const struct rows rows = rows_of(found);
	const bool roomy = area.height > 10;
	ui_hint(ui, ACTION_SEARCH, "search");
	ui_hint(ui, ACTION_SORT, found->by_total ? "own time" : "time with callees");
	ui_hint(ui, ACTION_MANUAL, "manual");
	draw_side(area_take_top(&area, roomy), "Before", &comparison->before, &comparison->after,
		  comparison->table->all_before);
	draw_side(area_take_top(&area, roomy), "After", &comparison->after, &comparison->before,
		  comparison->table->all_after);
	if (!rows.count) {
		draw_empty(area, comparison->table->rows.count
					 ? "No name matches. Esc clears the search."
					 : "Neither recording has samples.");
		return;
	}
	if (roomy)
		draw_selected(&found->rows.items[list_cursor(list, rows)], found->by_total, &area);
	struct area line = area_take_top(&area, area.height > 1);
	draw_right(&line, LIST_MARGIN + PERCENT_COLUMNS, STYLE_TAB, "▾ Change");
	draw_left(&line, 1 + bar_columns(area), STYLE_HEADING,
		  !bar_columns(area) ? ""
		  : found->by_total  ? " in total"
				     : " in self");
	draw_text(&line, STYLE_HEADING, " Before   After  ");
	const int name_columns = line.width - object_columns(area);
	draw_left(&line, name_columns, STYLE_HEADING, "Function");
	draw_text(&line, STYLE_HEADING, "Object");
	for (size_t index = list_layout(list, rows, area); index < list->end; index++)
		draw_row(found, &found->rows.items[index], area, list_row(list, index));
	for (size_t index = 0; index < rows.count; index++)
		if (list_is_nearby(list, index))
			canvas_add_hidden_name(area.canvas, name_columns,
					       found->rows.items[index].row->name);
}

static enum outcome act(struct ui *ui, void *state, const void *result,
			const struct keystroke *input)
{
	struct diff_state *diff = state;
	(void)ui;
	if (input->action == ACTION_SORT) {
		*diff = (struct diff_state){.comparison = diff->comparison,
					    .by_total = !diff->by_total};
		return OUTCOME_RELOAD;
	}
	return list_move(&diff->list, rows_of(result), input) ? OUTCOME_REDRAW : OUTCOME_IGNORED;
}

const struct view DIFF_VIEW = {
	.name = "Difference",
	.manual_section = "Commands",
	.is_pane = true,
	.searches = true,
	.state_size = sizeof(struct diff_state),
	.init = init,
	.result_size = sizeof(struct diff_result),
	.query = query,
	.release = release,
	.draw = draw,
	.act = act,
};
