/* Draws the Functions view. */
#include <math.h>

#include "core/base/text.h"
#include "ui/views/functions.h"
#include "ui/widgets/table.h"

static void paint_trend(const void *context, const void *row, struct area line)
{
	const struct functions_result *result = context;
	const struct rank *rank = row;
	const size_t place = (size_t)(rank - result->ranking.ranks.items) - result->first_trend;
	double values[TREND_STEPS];
	if (place >= result->trends.count || !rank->row.self.period)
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
	draw_sparkline(&line, STYLE_ACCENT, values, TREND_STEPS, top);
}

static void paint_page(const void *context, const void *item, struct area line)
{
	const struct function_row *row = item;
	(void)context;
	enum {
		LARGEST_SMALL_PAGE = 64 * KIB
	};
	if (!row->page_bytes)
		return;
	draw_at_end(&line, STYLE_DIM, row->mixed_pages ? "+" : " ");
	draw_at_end(&line, row->page_bytes > LARGEST_SMALL_PAGE ? STYLE_GOOD : STYLE_PLAIN,
		    units_page_size(row->page_bytes).text);
}

static void paint_name(const void *context, const void *item, struct area name)
{
	const struct functions_result *result = context;
	const struct function_row *row = item;
	if (result->ranking.grouping == GROUP_PROCESSES ||
	    result->ranking.grouping == GROUP_THREADS) {
		draw_text(&name, STYLE_PLAIN, row->name);
		draw_format(&name, STYLE_DIM, " %s",
			    group_id_label(row, result->ranking.grouping).text);
		return;
	}
	if (row->inlined)
		draw_at_end(&name, STYLE_DIM, name.width >= 40 ? " inlined" : " [i]");
	if (row->aliases)
		draw_at_end(&name, STYLE_DIM, name.width >= 40 ? " aliased" : " [a]");
	draw_name(&name, name.width, style_of_object(row->object_kind), row->name);
}

/* The name and the object are as wide as the longest of all, so that a search moves neither. */
static void fit_names(struct table_widget *widget, const struct ranking *ranking)
{
	struct table_field *object = table_widget_field(widget, "object");
	const int spare = table_widget_spare_width(widget) + object->gap;
	object->width = MIN(MAX(ranking->longest_object, 8), MIN(spare * 3 / 10, 28) - 1);
	if (spare < 30)
		object->column = NULL;
	table_widget_field(widget, "name")->max_width = MAX(ranking->longest_name + 2, 40);
}

static void draw_ranking(struct list *list, const struct functions_result *result, struct area area)
{
	const struct ranking *ranking = &result->ranking;
	const bool changes = ranking->baseline.period;
	const char *const sorted[ORDER_COUNT] = {changes ? "Change" : "Self", "Total", "name",
						 "object"};
	struct table_widget widget = table_widget_new(ranking_table(ranking), area.width);
	if (changes)
		table_widget_add(&widget, RANK_CHANGE_COLUMNS);
	widget.context = result;
	widget.full_bar = ranking->largest;
	widget.sorted = table_widget_field(&widget, sorted[result->order])->column;
	struct table_field *first = table_widget_field(&widget, sorted[ORDER_SELF]);
	if (result->order == ORDER_TOTAL && widget.sorted)
		first->bar_column = widget.sorted;
	if (widget.width < 100 && result->ranking.grouping == GROUP_FUNCTIONS)
		first->bar_width /= 2;
	table_widget_field(&widget, "Before")->dims_zero = true;
	table_widget_field(&widget, "Now")->dims_zero = true;
	table_widget_field(&widget, "Trend")->paint = paint_trend;
	table_widget_field(&widget, "Page")->paint = paint_page;
	table_widget_field(&widget, "name")->paint = paint_name;
	if (!result->trends.count)
		table_widget_field(&widget, "Trend")->column = NULL;
	if (!ranking->has_page_sizes || changes)
		table_widget_field(&widget, "Page")->column = NULL;
	fit_names(&widget, ranking);
	table_widget_draw_headings(&widget, area_take_top(&area, area.height > 1));
	table_widget_draw_rows(&widget, list, functions_rows(result), area);
}

static unsigned style_call(const void *row)
{
	return ((const struct call_row *)row)->function < MARK_COUNT ? STYLE_DIM : STYLE_PLAIN;
}

static void draw_pane(struct functions_state *state, const struct functions_result *result,
		      enum call_pane pane, struct area area)
{
	const struct rows rows = functions_pane_rows(result, pane);
	struct list *list = &state->panes[pane];
	list->inactive = !state->in_calls || state->pane != pane;
	struct table_widget widget =
		table_widget_new(table_over(CALL_COLUMNS, rows.items, rows.count,
					    sizeof(struct call_row), result->calls.total.period),
				 area.width);
	table_widget_field(&widget, "Function")->style = style_call;
	table_widget_draw_rows(&widget, list, rows, area);
	if (rows.count)
		return;
	draw_gap(&area, LIST_MARGIN + 1);
	draw_text(&area, list->inactive ? STYLE_DIM : STYLE_SELECTED,
		  pane == PANE_CALLERS ? "nothing: it is outermost" : "nothing that was sampled");
}

static void draw_selected(const struct rank *rank, bool waits, struct area line)
{
	const struct function_row *row = &rank->row;
	struct sentence counts = {"  CPU time that no sample covers"};
	if (waits)
		counts = sentence_of("  blocked for %s", units_duration(row->total.period).text);
	else if (row->function != MARK_UNSAMPLED)
		counts = sentence_of("  samples: %s self, %s total",
				     units_count(row->self.samples).text,
				     units_count(row->total.samples).text);
	line = area_inset(line, LIST_MARGIN, 1);
	if (line.width >= 60)
		draw_at_end(&line, STYLE_DIM, counts.text);
	draw_selected_name(line, row->name, row->aliases, row->symbol);
}

static void draw_calls(struct functions_state *state, const struct functions_result *result,
		       struct area area)
{
	const struct rank *rank = list_item(&state->list, functions_rows(result));
	const bool current = rank->row.function == result->calls_function;
	struct area panes[PANE_COUNT];
	draw_selected(rank, result->waits.count, area_take_bottom(&area, area.height > 3));
	/* A narrow screen shows only the pane that has the keys. */
	const int alone = state->in_calls && state->pane == PANE_CALLEES ? 0 : area.width;
	panes[PANE_CALLERS] = area_take_left(&area, area.width >= 50 ? area.width / 2 : alone);
	panes[PANE_CALLEES] = area;
	for (enum call_pane pane = 0; pane < PANE_COUNT; pane++) {
		draw_rule(&panes[pane], pane == PANE_CALLERS ? "Called by" : "Calls");
		if (current)
			draw_pane(state, result, pane, panes[pane]);
	}
}

static void add_hints(const struct view_context *view, const struct functions_state *state,
		      const struct functions_result *result)
{
	const char *next = grouping_noun(functions_next_grouping(result), 2);
	if (state->in_calls) {
		footer_hint(view->footer, ACTION_ENTER, "go to it");
		footer_hint(view->footer, state->pane == PANE_CALLERS ? ACTION_RIGHT : ACTION_LEFT,
			    state->pane == PANE_CALLERS ? "callees" : "callers");
		footer_hint(view->footer, ACTION_BACK, "back");
	} else if (result->ranking.grouping != GROUP_FUNCTIONS) {
		footer_hint(view->footer, ACTION_ENTER,
			    result->ranking.grouping == GROUP_THREAD_NAMES ? "threads"
									   : "its functions");
		footer_hint(view->footer, FUNCTIONS_GROUP, next);
	} else if (result->ranking.has_stacks) {
		footer_hint(view->footer, ACTION_ENTER, "callers");
	}
	if (result->ranking.grouping == GROUP_FUNCTIONS)
		footer_hint(view->footer, ACTION_ANNOTATE, "annotate");
	if (focus_depth(view->focus))
		footer_hint(view->footer, ACTION_BACK, "back");
	footer_hint(view->footer, ACTION_SEARCH, "search");
	footer_hint(view->footer, ACTION_FOCUS, "focus");
	if (result->system_wide)
		footer_hint(view->footer, FUNCTIONS_GROUP, next);
	if (!view->scope->ended)
		footer_hint(view->footer, ACTION_PAUSE, "pause");
	footer_hint(view->footer, ACTION_SORT, "sort");
	footer_hint(view->footer, FUNCTIONS_GROUP, next);
}

static void draw_notes(const struct view_scope *scope, const struct ranking *ranking,
		       struct area *area)
{
	if (scope->difference && !ranking->baseline.period)
		draw_line(area_take_bottom(area, 1), STYLE_WARNING,
			  "  The baseline has no samples to compare with.");
	if (ranking->baseline.period && area->height > 8)
		draw_line(area_take_bottom(area, 1), STYLE_DIM,
			  "  Changes are in percentage points. Those marked ≈ may be noise.");
	if (scope->search[0])
		draw_line(area_take_bottom(area, 1), STYLE_MATCH,
			  "  %s found, with %s of the time in their own code",
			  units_count(ranking->ranks.count).text,
			  units_percent(ranking->matched_percent).text);
}

/* A row at the bottom, for what another view wants seen. It is about the whole profile. */
static void draw_advice(const struct view_context *view, struct area *area)
{
	const struct advice *advice = view->advice;
	if (!advice->text[0] || area->height < 8 || focus_depth(view->focus))
		return;
	struct area line = area_take_bottom(area, 1);
	canvas_add_button(line, line.x + line.width, advice->key);
	draw_at_end(&line, STYLE_DIM,
		    advice->finding_count > 1 && line.width >= 70
			    ? label_of(" lists %zu findings ", advice->finding_count).text
			    : " says more ");
	draw_at_end(&line, STYLE_KEY, label_of("%c", (char)advice->key).text);
	draw_at_end(&line, STYLE_DIM, "  key ");
	draw_format(&line, advice->finding_count ? STYLE_WARNING : STYLE_DIM, " %c %s",
		    advice->finding_count ? '!' : 'i', advice->text);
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

void functions_draw(const struct view_context *view, struct area area)
{
	struct functions_state *functions = view->state;
	const struct functions_result *found = view->result;
	for (enum call_pane pane = 0; pane < PANE_COUNT; pane++)
		functions->panes[pane].area = (struct area){0};
	if (!found->ranking.ranks.count) {
		draw_empty(area,
			   view->scope->why_empty ?: "No name matches. Esc clears the search.");
		return;
	}
	add_hints(view, functions, found);
	draw_advice(view, &area);
	if (found->ranking.grouping == GROUP_FUNCTIONS && found->ranking.has_stacks) {
		const int wanted = functions->in_calls ? area.height / 2 : area.height * 3 / 10;
		if (wanted >= 3 || functions->in_calls)
			draw_calls(functions, found,
				   area_take_bottom(&area, MIN(MAX(wanted, 2), 18)));
	}
	draw_notes(view->scope, &found->ranking, &area);
	if (!view->scope->search[0] && !view->scope->difference)
		draw_waits(&found->waits, &area);
	functions->list.inactive = functions->in_calls;
	functions->list.keeps_mark = true;
	draw_ranking(&functions->list, found, area);
}
