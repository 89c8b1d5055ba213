/* Draws the Timeline view. */
#include <math.h>

#include "ui/views/timeline.h"

enum {
	AXIS_LABEL_COLUMNS = 8
};

static bool overlaps(struct range first, struct range second)
{
	return first.from_ns < second.to_ns && second.from_ns < first.to_ns;
}

static struct label axis_label(uint64_t time_ns, uint64_t step_ns)
{
	const int decimals = step_ns >= NS_PER_S ? 0 : step_ns >= 100 * NS_PER_MS ? 1 : 2;
	if (!decimals && time_ns >= 600 * NS_PER_S)
		return units_clock(time_ns);
	return label_of("%.*f s", decimals, (double)time_ns / NS_PER_S);
}

static struct range column_range(const struct timeline_result *result, size_t column)
{
	const uint64_t from_ns = result->timeline.from_ns + column * result->column_ns;
	return (struct range){from_ns, from_ns + result->column_ns};
}

static void draw_axis(struct area line, const struct timeline_result *result)
{
	const int width = result->cell_width;
	const int labelled = width >= AXIS_LABEL_COLUMNS ? 1 : (AXIS_LABEL_COLUMNS - 1) / width + 1;
	const uint64_t every = timeline_round_up((uint64_t)labelled);
	draw_right(&line, TIMELINE_LABEL_COLUMNS, STYLE_KEY, result->timeline.from_ns ? "◂ " : "");
	struct area edge = area_take_right(&line, 1);
	if (column_range(result, result->columns).from_ns < result->end_ns)
		draw_text(&edge, STYLE_KEY, "▸");
	for (size_t column = 0; column < result->cpu_percents.count; column++) {
		const uint64_t time_ns = column_range(result, column).from_ns;
		const struct label label = axis_label(time_ns, every * result->column_ns);
		struct area field = area_inset(line, (int)column * width, 0);
		if (time_ns / result->column_ns % every == 0 &&
		    draw_width(field, label.text) <= field.width)
			draw_text(&field, STYLE_DIM, label.text);
	}
}

/* Wide cells have a gap between them. */
static struct area take_cell(struct area *line, const struct timeline_result *result)
{
	return area_inset(area_take_left(line, result->cell_width), 0, result->cell_width > 2);
}

static void draw_cell(struct area *line, const struct timeline_result *result, size_t index,
		      bool faded, bool is_cursor)
{
	const struct timeline_cell *cell = &result->timeline.cells.items[index];
	const int level = timeline_level(&result->timeline, index, HEAT_LEVELS);
	unsigned style = style_of_heat(STYLE_HEAT_1, level);
	const char *glyph = heat_glyph(level);
	if (cell->lossy || cell->throttled) {
		style = cell->lossy ? STYLE_BAD : STYLE_WARNING;
		glyph = cell->lossy ? "×" : "~";
	}
	struct area field = take_cell(line, result);
	if (is_cursor && field.width < 3) {
		draw_repeat(&field, field.width, STYLE_BOLD | STYLE_SELECTED, "@");
	} else if (is_cursor) {
		draw_text(&field, STYLE_BOLD | STYLE_SELECTED, "▸");
		draw_at_end(&field, STYLE_BOLD | STYLE_SELECTED, "◂");
	}
	draw_repeat(&field, field.width, faded ? STYLE_DIM : style, glyph);
}

static struct sentence row_label(const struct timeline_result *result, size_t row)
{
	if (result->rows > 10 && row % (result->rows / (result->rows == 25 ? 5 : 10)))
		return (struct sentence){""};
	const uint64_t offset_ns = row * result->timeline.cell_ns;
	if (result->column_ns > NS_PER_S)
		return sentence_of("+%g s ", (double)offset_ns / NS_PER_S);
	return sentence_of("+%g ms ", (double)offset_ns / NS_PER_MS);
}

static void draw_grid(struct area grid, const struct timeline_result *result, struct range lit,
		      uint64_t cursor_ns)
{
	for (size_t row = 0; row < result->rows; row++) {
		struct area line = area_take_top(&grid, 1);
		draw_right(&line, TIMELINE_LABEL_COLUMNS, STYLE_DIM, row_label(result, row).text);
		for (size_t index = row; index < result->timeline.cells.count;
		     index += result->rows) {
			const struct range cell = timeline_range(&result->timeline, index);
			draw_cell(&line, result, index, !overlaps(cell, lit),
				  cell.from_ns == cursor_ns);
		}
	}
}

static void draw_ranges(struct area line, const struct timeline_result *result, struct range range,
			const struct view_scope *scope)
{
	const struct range baseline = {scope->baseline.from_ns,
				       scope->has_baseline ? scope->baseline.to_ns : 0};
	draw_right(&line, TIMELINE_LABEL_COLUMNS, STYLE_DIM, "range ");
	for (size_t column = 0; column < result->cpu_percents.count; column++) {
		const bool in_range = overlaps(column_range(result, column), range);
		struct area field = area_take_left(&line, result->cell_width);
		if (overlaps(column_range(result, column), baseline))
			draw_repeat(&field, in_range ? 1 : field.width, STYLE_KEY, "b");
		if (in_range)
			draw_repeat(&field, field.width, STYLE_ACCENT, "━");
	}
}

static void draw_cpu(struct area line, const struct timeline_result *result)
{
	double top = NAN;
	ARRAY_EACH(percent, &result->cpu_percents)
		top = fmax(top, *percent);
	if (isnan(top))
		return;
	draw_right(&line, TIMELINE_LABEL_COLUMNS, STYLE_DIM, "CPU ");
	ARRAY_EACH(percent, &result->cpu_percents) {
		struct area field = take_cell(&line, result);
		while (field.width && field.height)
			draw_sparkline(&field, STYLE_ACCENT, percent, 1, fmax(top, 100));
	}
}

static void draw_pane(struct area area, const struct timeline_result *result,
		      struct event_kind kind, bool marking)
{
	const struct weight all = result->hottest.all;
	const struct sentence amount = event_total(kind, all.samples, all.period);
	const struct label cpu = label_of(" · CPU %.0f %%%s", result->cpu_percent,
					  result->cpu_is_polled ? ", polled" : "");
	const struct sentence title = sentence_of("%s%s · %s%s", marking ? "Marking " : "",
						  range_text(result->pane_range).text, amount.text,
						  isnan(result->cpu_percent) ? "" : cpu.text);
	draw_rule(&area, title.text);
	for (size_t index = 0; index < result->gap_count; index++)
		draw_line(area_take_top(&area, 1), STYLE_WARNING, "  %s", result->gaps[index].text);
	if (!result->hottest.count && !result->gap_count)
		draw_text(&area, STYLE_DIM,
			  "  Nothing was sampled here. The arrows move to other cells.");
	draw_hottest(area, &result->hottest);
}

static void draw_legend(struct area line, const struct timeline_result *result)
{
	struct timeline_cell any = {0};
	ARRAY_EACH(cell, &result->timeline.cells) {
		any.lossy |= cell->lossy;
		any.throttled |= cell->throttled;
		any.merged |= cell->merged;
	}
	draw_gap(&line, TIMELINE_LABEL_COLUMNS);
	draw_format(&line, STYLE_DIM, "one cell = %s   ",
		    units_duration(result->timeline.cell_ns).text);
	draw_heat_legend(&line, "· none  ", STYLE_HEAT_1);
	draw_text(&line, STYLE_BAD, any.lossy ? "  × lost" : "");
	draw_text(&line, STYLE_WARNING, any.throttled ? "  ~ throttled" : "");
	draw_text(&line, STYLE_DIM, any.merged ? "  older cells are averages" : "");
}

static void add_hints(const struct view_context *view, bool marking)
{
	footer_hint(view->footer, ACTION_ENTER, marking ? "end the range" : "start a range");
	if (marking)
		footer_hint(view->footer, ACTION_BACK, "cancel");
	else
		footer_hint(view->footer, ACTION_FOCUS, "column");
	footer_hint(view->footer, ACTION_BASELINE, "baseline");
	if (view->scope->has_baseline)
		footer_hint(view->footer, ACTION_DIFFERENCE, "difference");
	footer_hint(view->footer, ACTION_NEXT, "spike");
	footer_hint(view->footer, ACTION_ZOOM_IN, "zoom");
}

void timeline_draw(const struct view_context *view, struct area area)
{
	struct timeline_state *state = view->state;
	const struct timeline_result *result = view->result;
	const struct view_scope *scope = view->scope;
	state->grid = (struct area){0};
	if (!result->timeline.cells.count) {
		const char *reason =
			result->timed ? "All the samples are of one moment."
				      : "These samples have no times, so there is no timeline.";
		draw_empty(area, scope->why_empty ?: reason);
		return;
	}
	const struct range range =
		state->marking ? timeline_marked(state, result)
			       : (struct range){scope->selection.from_ns, scope->selection.to_ns};
	const bool narrowed = state->marking || scope->range_chosen;
	state->left_ns = result->timeline.from_ns;
	draw_axis(area_take_top(&area, 1), result);
	state->grid = area_take_top(&area, (int)result->rows);
	draw_grid(state->grid, result, narrowed ? range : (struct range){0, UINT64_MAX},
		  timeline_cursor_ns(state, result));
	area_take_left(&state->grid, TIMELINE_LABEL_COLUMNS);
	draw_ranges(area_take_top(&area, 1), result, range, scope);
	draw_cpu(area_take_top(&area, 1), result);
	draw_legend(area_take_top(&area, 1), result);
	if (!result->timeline.heaviest && !result->gap_count && view->scope->why_empty) {
		draw_rule(&area, "");
		draw_empty(area, view->scope->why_empty);
	} else {
		draw_pane(area, result, scope->kind, state->marking);
	}
	add_hints(view, state->marking);
}
