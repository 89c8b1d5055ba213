#include <math.h>

#include "ui/views/hot_list.h"
#include "ui/views/threads.h"

enum {
	NAME_COLUMNS = 16,
	ID_COLUMNS = 8,
	SHARE_COLUMNS = 8,
	STATE_COLUMNS = 8,
	FIXED_COLUMNS = LIST_MARGIN + NAME_COLUMNS + ID_COLUMNS + SHARE_COLUMNS +
			TIME_STATE_COUNT * STATE_COLUMNS + 3,
	/* From this width on, there is a column for the hottest function. */
	WIDE = 120,
};

/* A cell that is drawn as blocked takes the colour of running if it ran for this much. */
#define TRACE 0.01F

static int hottest_columns(int width)
{
	return width >= WIDE ? (width - FIXED_COLUMNS) / 3 : 0;
}

int threads_strip_columns(int width)
{
	return MAX(width - FIXED_COLUMNS - hottest_columns(width), 0);
}

static void draw_head(struct area *line, int columns, const char *name, bool sorted)
{
	draw_right(line, columns, STYLE_HEADING, sentence_of("%s%s", sorted ? "▾" : "", name).text);
}

static void draw_heads(struct area line, const struct threads_result *result)
{
	static const char *const NAMES[] = {"Thread", "Process", "CPU"};
	static const char *const NUMBERS[] = {"TID", "PID", ""};
	static const char *const STATES[] = {"Run", "Preempt", "Blocked"};
	const struct thread_table *table = &result->table;
	const int width = line.width;
	draw_gap(&line, LIST_MARGIN);
	draw_left(&line, NAME_COLUMNS, STYLE_HEADING, NAMES[table->level]);
	draw_head(&line, ID_COLUMNS, NUMBERS[table->level], result->order == BY_NUMBER);
	draw_head(&line, SHARE_COLUMNS, "Share", result->order == BY_SHARE);
	for (unsigned state = 0; state < TIME_STATE_COUNT; state++)
		draw_head(&line, STATE_COLUMNS, STATES[state], result->order == BY_RUNNING + state);
	draw_gap(&line, 2);
	struct area axis = area_take_left(&line, threads_strip_columns(width));
	if (table->strip_columns && axis.width >= 16) {
		draw_text(&axis, STYLE_DIM,
			  table->range.from_ns ? units_duration(table->range.from_ns).text : "0 s");
		draw_at_end(&axis, STYLE_DIM, units_duration(table->range.to_ns).text);
	}
	draw_text(&line, STYLE_HEADING, hottest_columns(width) ? "  Hottest" : "");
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

static void draw_strip(struct area line, const struct strip_cell *cells, size_t count)
{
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
			draw_text(&line, running >= TRACE ? STYLE_GOOD : STYLE_DIM, "·");
		else
			draw_gap(&line, 1);
	}
}

static void draw_row(struct area line, const struct thread_table *table, size_t index, int width)
{
	const struct thread_row *row = &table->rows.items[index];
	const bool of_cpus = table->level == LEVEL_CPUS;
	draw_left(&line, NAME_COLUMNS, row->state == LIFE_ENDED ? STYLE_DIM : STYLE_PLAIN,
		  of_cpus ? threads_row_name(row, LEVEL_CPUS).text : row->name);
	const int32_t id = table->level == LEVEL_THREADS ? row->tid : row->pid;
	draw_right(&line, ID_COLUMNS, row->is_pool ? STYLE_PLAIN : STYLE_DIM,
		   id < 0 && !row->is_pool ? "" : thread_row_id(row, table->level).text);
	draw_gap(&line, SHARE_COLUMNS - PERCENT_COLUMNS);
	draw_percent(&line, row->weight.period ? STYLE_BOLD : STYLE_DIM,
		     units_share(row->weight.period, table->all.period));
	for (size_t state = 0; state < TIME_STATE_COUNT; state++) {
		const double percent = thread_row_share(row, state);
		const bool starved = state == TIME_PREEMPTED && percent >= 25;
		draw_right(&line, STATE_COLUMNS,
			   starved          ? STYLE_WARNING
			   : percent >= 0.5 ? STYLE_PLAIN
					    : STYLE_DIM,
			   isnan(percent) ? "-" : units_part(percent, 0).text);
	}
	draw_gap(&line, 2);
	draw_strip(area_take_left(&line, threads_strip_columns(width)), threads_strip(table, index),
		   table->strip_columns);
	draw_gap(&line, 2);
	draw_name(&line, line.width, STYLE_PLAIN, row->hottest ? row->hottest : "");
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
	draw_text(&line, STYLE_DIM, result->lossy ? "" : ", mixed in proportion");
	draw_text(&line, STYLE_WARNING, result->lossy ? "   Approximate: records were lost." : "");
}

static struct sentence facts_of(const struct thread_row *row, enum threads_level level)
{
	const uint64_t *times_ns = row->times_ns;
	const struct sentence name = threads_row_name(row, level);
	const struct sentence samples =
		sentence_of("%s sample%s", units_count(row->weight.samples).text,
			    row->weight.samples == 1 ? "" : "s");
	if (level == LEVEL_CPUS)
		return sentence_of("CPU %s · %s", name.text, samples.text);
	const struct sentence threads =
		row->thread_count > 1
			? sentence_of(" · %s threads", units_count(row->thread_count).text)
			: (struct sentence){""};
	if (times_ns[TIME_BLOCKED] == UNKNOWN)
		return sentence_of("%s%s · %s", name.text, threads.text, samples.text);
	return sentence_of("%s%s%s · %s · %s switches", name.text, threads.text,
			   row->state == LIFE_ENDED ? " · exited" : "", samples.text,
			   units_count(row->switches).text);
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
	draw_rule(&area, facts_of(row, result->table.level).text);
	if (row->id != result->subject)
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

static void add_hints(struct ui *ui, enum threads_level level)
{
	static const char *const NEXT_LEVELS[] = {"processes", "CPUs", "threads"};
	const bool in_process = level == LEVEL_THREADS && ui_scope(ui)->selection.process != NO_ID;
	ui_hint(ui, ACTION_ENTER, level == LEVEL_PROCESSES ? "threads" : "functions");
	ui_hint(ui, ACTION_FOCUS, "focus");
	ui_hint(ui, THREADS_GROUP, NEXT_LEVELS[level + in_process]);
	ui_hint(ui, ACTION_SORT, "sort");
	ui_hint(ui, ACTION_SEARCH, "search");
}

void threads_draw(struct ui *ui, void *own_state, const void *own_result, struct area area)
{
	struct threads_state *state = own_state;
	const struct threads_result *result = own_result;
	const struct thread_table *table = &result->table;
	struct list *list = &state->lists[table->level];
	add_hints(ui, table->level);
	if (!table->rows.count) {
		const char *reason = ui_scope(ui)->search[0] ? NULL : ui_why_empty(ui);
		draw_empty(area, reason ? reason : "Nothing matches the search. Esc clears it.");
		return;
	}
	const int least_pane = area.height >= 14 ? MIN(area.height / 3, HOTTEST_COUNT + 2) : 0;
	const int spare = area.height - 2 - (int)MIN(table->rows.count, (size_t)area.height);
	const struct area pane = area_take_bottom(&area, MAX(least_pane, spare));
	draw_heads(area_take_top(&area, 1), result);
	if (area.height > 3 || spare >= 0)
		draw_legend(area_take_bottom(&area, 1), result);
	for (size_t index = list_layout(list, threads_rows(table), area); index < list->end;
	     index++)
		draw_row(list_row(list, index), table, index, area.width);
	draw_pane(pane, result, &table->rows.items[list->index]);
}
