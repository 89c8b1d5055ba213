/* Draws the Threads view. */
#include <math.h>

#include "ui/views/threads.h"
#include "ui/widgets/table.h"

/* A cell that is drawn as blocked takes the colour of running if it ran for this much. */
#define LEAST_RUNNING 0.01F

/* The strip takes all that is left, or two thirds of it beside the hottest function. */
static struct table_widget lay_out(const struct thread_table *table, int width)
{
	struct table_widget widget = table_widget_new(threads_table(table), width);
	struct table_field *hottest = table_widget_field(&widget, "hottest");
	hottest->width = (table_widget_spare_width(&widget) + hottest->gap) / 3 - hottest->gap;
	return widget;
}

int threads_strip_columns(const struct thread_table *table, int width)
{
	const struct table_widget widget = lay_out(table, width);
	return MAX(table_widget_spare_width(&widget), 0);
}

/* In ASCII a low bar would look like the dot of a blocked thread. */
static void draw_running(struct area *line, double fraction)
{
	if (line->canvas->ascii)
		draw_text(line, STYLE_GOOD,
			  fraction < 1.0 / 3   ? "-"
			  : fraction < 2.0 / 3 ? "="
					       : "#");
	else
		draw_sparkline(line, STYLE_GOOD, &fraction, 1, SPARKLINE_HEADROOM);
}

static void paint_strip(const void *context, const void *row, struct area line)
{
	const struct thread_table *table = context;
	const struct strip_cell *cells =
		threads_strip(table, (size_t)((const struct thread_row *)row - table->rows.items));
	const size_t count = table->strip_columns;
	double top = 1;
	for (size_t index = 0; cells && index < count; index++)
		top = fmax(top, cells[index].threads[TIME_RUNNING]);
	for (size_t index = 0; cells && index < count; index++) {
		const double running = cells[index].threads[TIME_RUNNING];
		if (cells[index].shown == TIME_RUNNING)
			draw_running(&line, running / top);
		else if (cells[index].shown == TIME_PREEMPTED)
			draw_text(&line, STYLE_WARNING, "░");
		else if (cells[index].shown == TIME_BLOCKED)
			draw_text(&line, running >= LEAST_RUNNING ? STYLE_GOOD : STYLE_DIM, "·");
		else
			draw_gap(&line, 1);
	}
}

static unsigned style_name(const void *row)
{
	return ((const struct thread_row *)row)->state == LIFE_ENDED ? STYLE_DIM : STYLE_PLAIN;
}

static unsigned style_number(const void *row)
{
	return ((const struct thread_row *)row)->is_pool ? STYLE_PLAIN : STYLE_DIM;
}

static unsigned style_preempted(const void *row)
{
	const double percent = ((const struct thread_row *)row)->percents[TIME_PREEMPTED];
	return percent >= 25 ? STYLE_WARNING : percent >= 0.5 ? STYLE_PLAIN : STYLE_DIM;
}

static void draw_table(struct list *list, const struct threads_result *result, struct area headings,
		       struct area area)
{
	const struct thread_table *table = &result->table;
	struct table_widget widget = lay_out(table, area.width);
	struct table_field *strip = table_widget_field(&widget, "Strip");
	widget.context = table;
	widget.sorted =
		table_widget_field(&widget, threads_order_heading(table->level, result->order))
			->column;
	widget.narrow_mark = true;
	strip->paint = paint_strip;
	table_widget_field(&widget, "name")->style = style_name;
	table_widget_field(&widget, threads_order_heading(table->level, BY_NUMBER))->style =
		style_number;
	table_widget_field(&widget, "Preempt")->style = style_preempted;
	table_widget_draw_headings(&widget, headings);
	struct area axis = strip->heading_area;
	if (table->strip_columns && axis.width >= 16) {
		draw_text(&axis, STYLE_DIM,
			  table->range.from_ns ? units_duration(table->range.from_ns).text : "0 s");
		draw_at_end(&axis, STYLE_DIM, units_duration(table->range.to_ns).text);
	}
	table_widget_draw_rows(&widget, list, ROWS_OF(&table->rows, id), area);
}

static void draw_legend(struct area line, const struct threads_result *result)
{
	draw_gap(&line, LIST_MARGIN);
	draw_text(&line, STYLE_GOOD, line.canvas->ascii ? "-=#" : "▂▄▇");
	if (!result->table.has_states) {
		draw_text(&line, STYLE_DIM,
			  result->table.level == LEVEL_CPUS ? " samples"
							    : " samples.  With no context switches "
							      "recorded, waiting is not known.");
		return;
	}
	draw_text(&line, STYLE_DIM, " running  ");
	draw_text(&line, STYLE_WARNING, "░");
	draw_text(&line, STYLE_DIM, " preempted  ");
	draw_text(&line, STYLE_DIM, "·");
	draw_text(&line, STYLE_DIM,
		  result->table.level == LEVEL_PROCESSES ? " all blocked" : " blocked");
	if (result->lossy)
		draw_text(&line, STYLE_WARNING, "   Approximate: records were lost.");
	else if (result->table.polled)
		draw_text(&line, STYLE_WARNING, "   Partly polled: too many switches.");
	else
		draw_text(&line, STYLE_DIM, ", mixed in proportion");
}

static struct sentence title_of(const struct thread_row *row, enum threads_level level)
{
	const uint64_t *times_ns = row->times_ns;
	const struct sentence name = thread_row_name(row);
	const struct sentence samples =
		sentence_of("%s sample%s", units_count(row->weight.samples).text,
			    row->weight.samples == 1 ? "" : "s");
	if (level == LEVEL_CPUS)
		return sentence_of("CPU %s · %s", name.text, samples.text);
	const struct sentence threads =
		row->thread_count > 1
			? sentence_of(" · %s threads", units_count(row->thread_count).text)
			: (struct sentence){""};
	const char *polled = row->polled ? " · polled" : "";
	if (times_ns[TIME_BLOCKED] == UNKNOWN)
		return sentence_of("%s%s · %s%s", name.text, threads.text, samples.text, polled);
	return sentence_of("%s%s%s · %s · %s switches%s", name.text, threads.text,
			   row->state == LIFE_ENDED ? " · exited" : "", samples.text,
			   units_count(row->switches).text, polled);
}

static void draw_side(struct area area, const char *verb, uint64_t ns,
		      const struct hottest *hottest, const char *otherwise)
{
	struct area line = area_take_top(&area, 1);
	draw_format(&line, STYLE_HEADING, "  %s%s", verb,
		    ns == UNKNOWN ? "" : sentence_of(" for %s", units_duration(ns).text).text);
	if (hottest->count) {
		draw_text(&line, STYLE_HEADING, ns == UNKNOWN ? " in" : ", in");
		draw_hottest(area, hottest);
		return;
	}
	area_take_left(&area, LIST_MARGIN);
	draw_wrapped(&area, STYLE_DIM, otherwise);
}

static void draw_pane(struct area area, const struct threads_result *result,
		      const struct thread_row *row)
{
	draw_rule(&area, title_of(row, result->table.level).text);
	if (row->id != result->pane_row)
		return;
	const uint64_t blocked_ns = row->times_ns[TIME_BLOCKED];
	const bool has_waits = blocked_ns != UNKNOWN || result->waits.count;
	const int waits_columns = result->has_waits ? area.width / 2 : MIN(area.width / 2, 28);
	draw_side(area_take_left(&area, area.width - (has_waits ? waits_columns : 0)), "Ran",
		  row->times_ns[TIME_RUNNING], &result->runs, "No samples.");
	draw_side(area, "Blocked", blocked_ns, &result->waits,
		  !blocked_ns         ? ""
		  : result->has_waits ? "A wait that began before sampling did has no stack."
				      : "--off-cpu shows where.");
}

static void add_hints(const struct view_context *view, enum threads_level level)
{
	static const char *const NEXT_LEVELS[] = {"processes", "CPUs", "threads"};
	const bool in_process = level == LEVEL_THREADS && view->scope->selection.process != NO_ID;
	footer_hint(view->footer, ACTION_ENTER, level == LEVEL_PROCESSES ? "threads" : "functions");
	footer_hint(view->footer, ACTION_FOCUS, "focus");
	footer_hint(view->footer, THREADS_GROUP, NEXT_LEVELS[level + in_process]);
	footer_hint(view->footer, ACTION_SORT, "sort");
	footer_hint(view->footer, ACTION_SEARCH, "search");
}

void threads_draw(const struct view_context *view, struct area area)
{
	struct threads_state *state = view->state;
	const struct threads_result *result = view->result;
	const struct thread_table *table = &result->table;
	struct list *list = &state->lists[table->level];
	add_hints(view, table->level);
	if (!table->rows.count) {
		const char *reason = view->scope->search[0] ? NULL : view->scope->why_empty;
		draw_empty(area, reason ?: "Nothing matches the search. Esc clears it.");
		return;
	}
	const int least_pane = area.height >= 14 ? MIN(area.height / 3, HOTTEST_COUNT + 2) : 0;
	const int spare = area.height - 2 - (int)MIN(table->rows.count, (size_t)area.height);
	const struct area pane = area_take_bottom(&area, MAX(least_pane, spare));
	const struct area headings = area_take_top(&area, 1);
	if (area.height > 3 || spare >= 0)
		draw_legend(area_take_bottom(&area, 1), result);
	draw_table(list, result, headings, area);
	draw_pane(pane, result, &table->rows.items[list->index]);
}
