#include <math.h>
#include <stdio.h>

#include "core/query/time/gaps.h"
#include "ui/views/functions.h"
#include "ui/views/hot_list.h"

/* Widths; 0 leaves a column out. */
struct columns {
	bool changes;
	int bar;
	int samples;
	int total;
	int trend;
	int page;
	int name;
	int object;
};

static struct columns fit_columns(const struct functions_result *result, int width)
{
	const bool functions = result->grouping == GROUP_FUNCTIONS;
	struct columns columns = {.changes = result->ranking.baseline.period != 0};
	columns.bar = width < 56 ? 0 : width < 100 && functions ? 6 : 12;
	columns.samples = width >= 110 || (!functions && width >= 50) ? 11 : 0;
	columns.total = functions && width >= 36 ? PERCENT_COLUMNS + 1 : 0;
	columns.trend = result->trends.count && width >= 72 ? TREND_STEPS + 2 : 0;
	columns.page = result->ranking.has_page_sizes && width >= 64 && !columns.changes ? 5 : 0;
	const int shares = columns.changes && width >= 64 ? 2 * (PERCENT_COLUMNS + 1) : 0;
	const int rest = width - PERCENT_COLUMNS - 1 - columns.bar - columns.samples - shares -
			 columns.total - columns.trend - columns.page - 2;
	if (functions && rest >= 30)
		columns.object =
			MIN(MAX(result->ranking.longest_object, 8) + 1, MIN(rest * 3 / 10, 28));
	columns.name = MIN(rest - columns.object, MAX(result->ranking.longest_name + 2, 40));
	return columns;
}

static void draw_head(struct area *line, int columns, const char *title, bool sorted, bool right)
{
	char text[32];
	snprintf(text, sizeof text, "%s%s%s", sorted && right ? "▾ " : "", title,
		 sorted && !right ? " ▴" : "");
	(right ? draw_right : draw_left)(line, columns, sorted ? STYLE_TAB : STYLE_HEADING, text);
}

static void draw_heads(const struct functions_result *result, const struct columns *columns,
		       struct area line)
{
	const bool shares = columns->changes && line.width - LIST_MARGIN - 1 >= 64;
	const struct table table = ranking_table(&result->ranking);
	draw_gap(&line, LIST_MARGIN - 1);
	draw_head(&line, PERCENT_COLUMNS + 1, columns->changes ? "Change" : "Self",
		  result->order == ORDER_SELF, true);
	draw_gap(&line, 1 + columns->bar);
	if (shares) {
		draw_head(&line, PERCENT_COLUMNS + 1, "Before", false, true);
		draw_head(&line, PERCENT_COLUMNS + 1, "Now", false, true);
	}
	draw_head(&line, columns->samples, "Samples", false, true);
	draw_head(&line, columns->total, "Total", result->order == ORDER_TOTAL, true);
	draw_head(&line, columns->trend, "  Trend", false, false);
	draw_head(&line, columns->page, "Page", false, true);
	draw_gap(&line, 2);
	draw_head(&line, columns->name, table_column(&table, "name")->heading,
		  result->order == ORDER_NAME, false);
	draw_head(&line, columns->object, " Object", result->order == ORDER_OBJECT, false);
}

static void draw_share(struct area *line, int columns, double percent)
{
	if (!columns)
		return;
	draw_gap(line, columns - PERCENT_COLUMNS);
	draw_percent(line, percent > 0 ? STYLE_PLAIN : STYLE_DIM, percent);
}

static void draw_trend(const struct functions_result *result, size_t index, struct area line)
{
	const size_t place = index - result->first_trend;
	double values[TREND_STEPS];
	if (index < result->first_trend || place >= result->trends.count ||
	    !result->ranking.ranks.items[index].row.self.period)
		return;
	double sum = 0;
	double top = 0;
	for (size_t step = 0; step < TREND_STEPS; step++) {
		values[step] = (double)result->trends.items[place].period[step];
		sum += values[step];
		top = fmax(top, values[step]);
	}
	/* A steady function stays at half height, so that one which changes stands out. */
	top = fmax(top, 2.2 * sum / TREND_STEPS);
	draw_gap(&line, 2);
	draw_sparkline(&line, STYLE_ACCENT, values, TREND_STEPS, top);
}

static void draw_page(const struct function_row *row, struct area line)
{
	enum {
		LARGEST_SMALL_PAGE = 64 * KIB
	};
	if (!row->page_bytes)
		return;
	draw_at_end(&line, STYLE_DIM, row->mixed_pages ? "+" : " ");
	draw_at_end(&line, row->page_bytes > LARGEST_SMALL_PAGE ? STYLE_GOOD : STYLE_PLAIN,
		    units_page_size(row->page_bytes).text);
}

static void draw_rank(const struct functions_result *result, const struct columns *columns,
		      size_t index, struct area line)
{
	const struct rank *rank = &result->ranking.ranks.items[index];
	const struct function_row *row = &rank->row;
	const bool shares = columns->changes && line.width >= 64;
	const unsigned change_style =
		result->order == ORDER_TOTAL
			? style_of_change(rank->total_change, rank->total_is_noise)
			: style_of_change(rank->self_change, rank->self_is_noise);
	if (columns->changes)
		draw_change(&line, PERCENT_COLUMNS, rank->self_change, rank->self_is_noise);
	else
		draw_share(&line, PERCENT_COLUMNS, rank->self_percent);
	draw_gap(&line, 1);
	draw_bar(&line, columns->bar, columns->changes ? change_style : STYLE_ACCENT,
		 rank_measure(rank, result->order) / result->ranking.largest);
	if (shares) {
		draw_share(&line, PERCENT_COLUMNS + 1, rank->self_percent - rank->self_change);
		draw_share(&line, PERCENT_COLUMNS + 1, rank->self_percent);
	}
	draw_right(&line, columns->samples, STYLE_DIM, units_count(row->self.samples).text);
	if (columns->changes)
		draw_change(&line, columns->total, rank->total_change, rank->total_is_noise);
	else
		draw_share(&line, columns->total, rank->total_percent);
	draw_trend(result, index, area_take_left(&line, columns->trend));
	draw_page(row, area_take_left(&line, columns->page));
	draw_gap(&line, 2);
	struct area name = area_take_left(&line, columns->name);
	if (result->grouping == GROUP_PROCESSES || result->grouping == GROUP_THREADS) {
		draw_text(&name, STYLE_PLAIN, row->name);
		draw_format(&name, STYLE_DIM, " %s", group_id_label(row, result->grouping).text);
		return;
	}
	if (row->inlined)
		draw_at_end(&name, STYLE_DIM, name.width >= 40 ? " inlined" : " [i]");
	if (row->aliases)
		draw_at_end(&name, STYLE_DIM, name.width >= 40 ? " aliased" : " [a]");
	draw_name(&name, name.width, style_of_object(row->object_kind), row->name);
	draw_gap(&line, 1);
	if (columns->object)
		draw_left(&line, columns->object - 1, STYLE_DIM, row->object_name);
}

static void draw_pane(struct functions_state *state, const struct functions_result *result,
		      enum pane pane, struct area area)
{
	const struct rows rows = functions_pane_rows(result, pane);
	struct list *list = &state->panes[pane];
	list->inactive = !state->walking || state->pane != pane;
	for (size_t index = list_layout(list, rows, area); index < list->end; index++) {
		const struct call_row *call = (const struct call_row *)rows.items + index;
		struct area line = list_row(list, index);
		draw_percent(&line, STYLE_PLAIN,
			     units_share(call->weight.period, result->calls.total.period));
		draw_gap(&line, 2);
		draw_name(&line, line.width, call->function < MARK_COUNT ? STYLE_DIM : STYLE_PLAIN,
			  call->name);
	}
	if (rows.count)
		return;
	draw_gap(&area, LIST_MARGIN + 1);
	draw_text(&area, list->inactive ? STYLE_DIM : STYLE_SELECTED,
		  pane == PANE_CALLERS ? "nothing: it is outermost" : "nothing that was sampled");
}

static void draw_selected(const struct rank *rank, bool waits, struct area line)
{
	const struct function_row *row = &rank->row;
	char counts[96];
	if (waits)
		snprintf(counts, sizeof counts, "  blocked for %s",
			 units_duration(row->total.period).text);
	else if (row->function == MARK_UNSAMPLED)
		snprintf(counts, sizeof counts, "  CPU time that no sample covers");
	else
		snprintf(counts, sizeof counts, "  samples: %s self, %s total",
			 units_count(row->self.samples).text, units_count(row->total.samples).text);
	draw_gap(&line, LIST_MARGIN);
	area_take_right(&line, 1);
	if (line.width >= 60)
		draw_at_end(&line, STYLE_DIM, counts);
	draw_aliases(&line, line.width / 3, row->aliases, row->symbol);
	draw_name(&line, line.width, STYLE_BOLD, row->name);
}

static void draw_calls(struct functions_state *state, const struct functions_result *result,
		       struct area area)
{
	const struct rank *rank = functions_selected(state, result);
	const bool current = rank->row.function == result->calls_of;
	struct area panes[PANE_COUNT];
	draw_selected(rank, result->waits.count, area_take_bottom(&area, area.height > 3));
	if (area.width >= 50) {
		panes[PANE_CALLERS] = area_take_left(&area, area.width / 2);
	} else {
		const bool callees = state->walking && state->pane == PANE_CALLEES;
		panes[PANE_CALLERS] = area_take_left(&area, callees ? 0 : area.width);
	}
	panes[PANE_CALLEES] = area;
	for (enum pane pane = 0; pane < PANE_COUNT; pane++) {
		draw_rule(&panes[pane], pane == PANE_CALLERS ? "Called by" : "Calls");
		if (current)
			draw_pane(state, result, pane, panes[pane]);
	}
}

static void hint_keys(struct ui *ui, const struct functions_state *state,
		      const struct functions_result *result)
{
	const char *next = grouping_plural(functions_next_grouping(result));
	if (state->walking) {
		ui_hint(ui, ACTION_ENTER, "go to it");
		ui_hint(ui, state->pane == PANE_CALLERS ? ACTION_RIGHT : ACTION_LEFT,
			state->pane == PANE_CALLERS ? "callees" : "callers");
		ui_hint(ui, ACTION_BACK, "back");
	} else if (result->grouping != GROUP_FUNCTIONS) {
		ui_hint(ui, ACTION_ENTER,
			result->grouping == GROUP_THREAD_NAMES ? "threads" : "its functions");
		ui_hint(ui, FUNCTIONS_GROUP, next);
	} else if (result->ranking.has_stacks) {
		ui_hint(ui, ACTION_ENTER, "callers");
	}
	if (result->grouping == GROUP_FUNCTIONS)
		ui_hint(ui, ACTION_ANNOTATE, "annotate");
	if (ui_focus_depth(ui))
		ui_hint(ui, ACTION_BACK, "back");
	ui_hint(ui, ACTION_SEARCH, "search");
	ui_hint(ui, ACTION_FOCUS, "focus");
	if (result->system_wide)
		ui_hint(ui, FUNCTIONS_GROUP, next);
	if (!ui_scope(ui)->ended)
		ui_hint(ui, ACTION_PAUSE, "pause");
	ui_hint(ui, ACTION_SORT, "sort");
	ui_hint(ui, FUNCTIONS_GROUP, next);
}

static void draw_notes(struct ui *ui, const struct ranking *ranking, struct area *area)
{
	const struct view_scope *scope = ui_scope(ui);
	if (scope->difference && !ranking->baseline.period) {
		struct area line = area_take_bottom(area, 1);
		draw_text(&line, STYLE_WARNING, "  The baseline has no samples to compare with.");
	}
	if (ranking->baseline.period && area->height > 8) {
		struct area line = area_take_bottom(area, 1);
		draw_text(&line, STYLE_DIM,
			  "  Changes are in percentage points. Those marked ≈ may be noise.");
	}
	if (scope->search[0]) {
		struct area line = area_take_bottom(area, 1);
		draw_format(&line, STYLE_MATCH, "  %s found, with %s of the time in their own code",
			    units_count(ranking->ranks.count).text,
			    units_percent(ranking->matched_percent).text);
	}
}

static void draw_waits(const struct hottest *waits, struct area *area)
{
	enum {
		MOST_ROWS = 6
	};
	const int rows = MIN(MIN((int)waits->count, MOST_ROWS), (area->height - 4) / 3);
	if (rows < 1)
		return;
	struct area part = area_take_top(area, rows + 2);
	draw_rule(&part,
		  sentence_of("Blocked for %s in all, in", units_duration(waits->all.period).text)
			  .text);
	draw_hottest(area_take_top(&part, rows), waits);
	draw_rule(&part, "Every function on those stacks");
}

void functions_draw(struct ui *ui, void *state, const void *result, struct area area)
{
	struct functions_state *functions = state;
	const struct functions_result *found = result;
	const struct rows rows = ranking_rows(&found->ranking);
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		functions->panes[pane].area = (struct area){0};
	if (!rows.count) {
		const char *reason = ui_why_empty(ui);
		draw_empty(area, reason ? reason : "No name matches. Esc clears the search.");
		return;
	}
	hint_keys(ui, functions, found);
	ui_draw_advice(ui, &area);
	if (found->grouping == GROUP_FUNCTIONS && found->ranking.has_stacks) {
		const int wanted = functions->walking ? area.height / 2 : area.height * 3 / 10;
		if (wanted >= 3 || functions->walking)
			draw_calls(functions, found,
				   area_take_bottom(&area, MIN(MAX(wanted, 2), 18)));
	}
	draw_notes(ui, &found->ranking, &area);
	if (!ui_scope(ui)->search[0] && !ui_scope(ui)->difference)
		draw_waits(&found->waits, &area);
	const struct columns columns = fit_columns(found, area.width - LIST_MARGIN - 1);
	draw_heads(found, &columns, area_take_top(&area, area.height > 1));
	struct list *list = &functions->list;
	list->inactive = functions->walking;
	for (size_t index = list_layout(list, rows, area); index < list->end; index++) {
		struct area line = list_row(list, index);
		if (index == list->index && list->inactive) {
			struct area margin = area_row(area, (int)(index - list->top));
			draw_text(&margin, STYLE_KEY, "›");
			line.flags |= STYLE_BOLD;
		}
		draw_rank(found, &columns, index, line);
	}
	for (size_t index = 0; index < rows.count; index++)
		if (list_is_nearby(list, index))
			canvas_add_hidden_name(area.canvas, columns.name,
					       found->ranking.ranks.items[index].row.name);
}
