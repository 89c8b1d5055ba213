/* The Overhead view: what sampling costs, what was lost, and the counters. */
#include "core/query/time/overhead.h"

#include <math.h>

#include "ui/views/views.h"

enum {
	MOST_STEPS = 200,
	LABEL_COLUMNS = 14,
	SHORT_LABEL_COLUMNS = 8,
	FIRST_GAPS = 3,
	/* The usual height, with a blank row between the parts. Charts grow into what is left. */
	USUAL_ROWS = 26,
	CAPTURE_ROWS = 6,
	TALLEST_CHART = 4,
	MOST_GAPS = 200,
	/* All is drawn on a canvas this high, of which the screen shows a part. */
	SHEET_ROWS = MOST_GAPS + 200,
	SIDE_BY_SIDE_COLUMNS = 78,
	VALUE_COLUMNS = 9,
	UNIT_COLUMNS = 24,
};

struct overhead_result {
	struct overhead overhead;
	size_t step_count;
	double steps[METRIC_COUNT][MOST_STEPS];
};

static void query(struct queries *queries, const struct view_scope *scope, const void *state,
		  void *view_result)
{
	struct overhead_result *result = view_result;
	const struct range range = range_of(queries->profile, &scope->selection);
	const int room = scope->width - 2 - LABEL_COLUMNS - VALUE_COLUMNS - UNIT_COLUMNS - 2;
	(void)state;
	overhead_query(queries, &scope->selection, &result->overhead);
	result->step_count = (size_t)MIN(MAX(room, 0), MOST_STEPS);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		for (size_t step = 0; step < result->step_count; step++)
			result->steps[metric][step] =
				counters_read(queries->profile, metric,
					      range_step(range, step, result->step_count))
					.value;
}

static void release(void *view_result)
{
	overhead_deinit(&((struct overhead_result *)view_result)->overhead);
}

static struct area labelled_line(struct area *area, int columns, const char *label)
{
	struct area line = area_take_top(area, 1);
	draw_gap(&line, 2);
	draw_left(&line, columns, STYLE_DIM, label);
	return line;
}

static void draw_note(struct area *area, const char *text)
{
	draw_labelled(area, 2, "", STYLE_DIM, text);
}

static void draw_not_known(struct area *area, const struct summary *summary)
{
	draw_note(area,
		  summary->finished ? "It was not measured in this run." : "It is not known yet.");
}

static void draw_cost(struct area *area, const struct overhead *overhead)
{
	const struct summary *summary = &overhead->summary;
	if (summary->cost_source == COST_NOT_KNOWN) {
		draw_rule(area, "Cost to the target");
		draw_not_known(area, summary);
		return;
	}
	draw_rule(area,
		  sentence_of("Cost to the target (%s)", cost_source_name(summary->cost_source))
			  .text);
	struct area line =
		labelled_line(area, LABEL_COLUMNS, summary->whole_run ? "in all" : "this range");
	draw_text(&line, summary->cost_percent > COST_WARNING_PERCENT ? STYLE_BAD : STYLE_BOLD,
		  units_percent(summary->cost_percent).text);
	draw_text(&line, STYLE_PLAIN, " of its CPU time");
	for (const struct cost_row *row = overhead->costs; row < overhead->costs + COST_PART_COUNT;
	     row++) {
		line = labelled_line(area, LABEL_COLUMNS, row->name);
		draw_left(&line, 21, row->ns == UNKNOWN ? STYLE_DIM : STYLE_PLAIN,
			  cost_row_text(row, "×").text);
		if (!isnan(row->percent))
			draw_right(&line, 8, STYLE_PLAIN, label_of("%.2f %%", row->percent).text);
	}
	if (summary->cost_source == COST_FROM_KERNEL)
		draw_note(area, overhead_kernel_note(overhead).text);
	const bool mostly_samples =
		overhead->costs[COST_SAMPLING].percent > summary->cost_percent / 2;
	if (summary->cost_percent > COST_WARNING_PERCENT)
		draw_note(area, mostly_samples ? "That is high. Try -F or --max-overhead."
				: overhead->reaches_others
					? "That is high at any rate: it is the target's switches "
					  "and births."
					: "That is high at any rate; see Capture below.");
	if (!overhead->reaches_others)
		return;
	draw_rule(area, "Cost to other programs");
	line = labelled_line(area, LABEL_COLUMNS, "on its CPUs");
	draw_text(&line, STYLE_PLAIN, overhead_others_text(overhead).text);
}

static void draw_self(struct area *area, const struct overhead *overhead)
{
	draw_rule(area, "Cost of ptop");
	if (isnan(overhead->self_percent)) {
		draw_not_known(area, &overhead->summary);
		return;
	}
	struct area line = labelled_line(area, SHORT_LABEL_COLUMNS, "CPU");
	draw_text(&line, STYLE_BOLD, units_percent(overhead->self_percent).text);
	draw_text(&line, STYLE_PLAIN, " of a core");
	for (const struct cost_row *row = overhead->stages; row < overhead->stages + STAGE_COUNT;
	     row++) {
		line = labelled_line(area, SHORT_LABEL_COLUMNS, row->name);
		draw_text(&line, STYLE_PLAIN, units_percent(row->percent).text);
	}
	line = labelled_line(area, SHORT_LABEL_COLUMNS, "memory");
	draw_format(&line, STYLE_PLAIN, "%s of %s", units_bytes(overhead->memory_bytes).text,
		    units_bytes(overhead->memory_budget_bytes).text);
	line = labelled_line(area, SHORT_LABEL_COLUMNS, "ring");
	const double peak = overhead->ring_peak_percent;
	draw_format(&line, peak > 90 ? STYLE_WARNING : STYLE_PLAIN, "peak %s of %s",
		    isnan(peak) ? "unknown" : label_of("%.0f %%", peak).text,
		    units_bytes(overhead->ring_bytes).text);
}

static void draw_costs(struct area *area, const struct overhead *overhead)
{
	if (area->width < SIDE_BY_SIDE_COLUMNS) {
		draw_cost(area, overhead);
		draw_self(area, overhead);
		return;
	}
	struct area right = *area;
	struct area left = area_take_left(&right, MAX(area->width / 2, 47));
	draw_cost(&left, overhead);
	draw_self(&right, overhead);
	area_take_top(area, area->height - MIN(left.height, right.height));
}

static void draw_amount(struct area *line, const char *label, uint64_t amount, struct label text,
			unsigned style)
{
	draw_text(line, STYLE_DIM, label);
	draw_text(line, amount && amount != UNKNOWN ? style : STYLE_PLAIN, text.text);
}

/* Which of `count` equal steps of the range a time falls in, or the nearest. */
static size_t step_at(struct range range, size_t count, uint64_t time_ns)
{
	const uint64_t since_ns = MIN(MAX(time_ns, range.from_ns), range.to_ns) - range.from_ns;
	return MIN(count - 1, units_scale(count, since_ns, range.to_ns - range.from_ns));
}

static void draw_gap_strip(struct area *area, const struct overhead *overhead, bool throttled)
{
	const struct range range = {overhead->summary.from_ns, overhead->summary.to_ns};
	const size_t count = (size_t)MIN(MAX(area->width - LABEL_COLUMNS - 3, 1), MOST_STEPS);
	double amounts[MOST_STEPS] = {0};
	double top = 0;
	ARRAY_EACH(row, &overhead->gaps) {
		const struct gap *gap = &row->gap;
		if ((gap->kind == GAP_THROTTLED) != throttled || gap->from_ns == UNKNOWN)
			continue;
		const size_t first = step_at(range, count, gap->from_ns);
		const size_t last = step_at(range, count, gap->to_ns);
		for (size_t step = first; step <= last; step++) {
			amounts[step] += (double)gap->amount / (double)(last - first + 1);
			top = fmax(top, amounts[step]);
		}
	}
	if (top <= 0)
		return;
	struct area line = labelled_line(area, LABEL_COLUMNS, throttled ? "throttled" : "lost");
	for (size_t step = 0; step < count; step++) {
		if (amounts[step] > 0)
			draw_sparkline(&line, throttled ? STYLE_WARNING : STYLE_BAD, &amounts[step],
				       1, top);
		else
			draw_text(&line, STYLE_DIM, "·");
	}
}

static void draw_gap_row(struct area *area, const char *lead, const struct gap_row *row)
{
	struct area line = area_take_top(area, 1);
	draw_format(&line, STYLE_PLAIN, "  %s%s. ", lead, gap_text(&row->gap).text);
	draw_text(&line, STYLE_KEY, row->remedy);
}

static void draw_gaps(struct area *area, const struct overhead *overhead)
{
	const size_t count = overhead->gaps.count;
	for (size_t index = count - MIN(count, MOST_GAPS); index < count; index++)
		draw_gap_row(area, "", &overhead->gaps.items[index]);
}

/* Any loss comes before throttling, whose amount is a time. */
static void draw_worst_gap(struct area *area, const struct overhead *overhead)
{
	const struct gap_row *worst = overhead->gaps.items;
	ARRAY_EACH(row, &overhead->gaps) {
		const bool lost = row->gap.kind != GAP_THROTTLED;
		if (lost == (worst->gap.kind != GAP_THROTTLED) ? row->gap.amount > worst->gap.amount
							       : lost)
			worst = row;
	}
	draw_gap_row(area,
		     sentence_of("Worst of %s gaps: ", units_count(overhead->gaps.count).text).text,
		     worst);
}

static void draw_samples(struct area *area, const struct overhead *overhead)
{
	const struct summary *summary = &overhead->summary;
	const struct range range = {summary->from_ns, summary->to_ns};
	const struct sentence title = sentence_of("Samples from %s", range_text(range).text);
	draw_rule(area, summary->whole_run ? "Samples" : title.text);
	struct area line = area_take_top(area, 1);
	draw_amount(&line, "  kept ", overhead->kept, units_count(overhead->kept), STYLE_BOLD);
	draw_amount(&line, "   lost ", summary->lost, units_count(summary->lost), STYLE_BAD);
	draw_amount(&line, "   dropped by ptop ", summary->dropped, units_count(summary->dropped),
		    STYLE_BAD);
	draw_amount(&line, "   throttled ", summary->throttled_ns,
		    units_duration(summary->throttled_ns), STYLE_WARNING);
	draw_gap_strip(area, overhead, false);
	draw_gap_strip(area, overhead, true);
	if (overhead->gaps.count <= FIRST_GAPS)
		draw_gaps(area, overhead);
	else
		draw_worst_gap(area, overhead);
}

static void draw_events(struct area *area, const struct overhead *overhead)
{
	int columns = LABEL_COLUMNS;
	ARRAY_EACH(event, &overhead->events)
		columns = MAX(columns, MIN(draw_width(*area, event->name) + 2, area->width / 3));
	draw_rule(area, overhead->events.count > 1 ? "Events" : "Event");
	struct area rest = area_inset(*area, 2, 1);
	ARRAY_EACH(event, &overhead->events)
		draw_labelled(&rest, columns, event->name, STYLE_PLAIN, event->story);
	area_take_top(area, area->height - rest.height);
}

static void draw_capture(struct area *area, const struct overhead *overhead)
{
	draw_rule(area, "Capture");
	struct area rest = area_inset(*area, 2, 1);
	draw_labelled(&rest, LABEL_COLUMNS, overhead->capture, STYLE_PLAIN,
		      overhead->capture_story);
	area_take_top(area, area->height - rest.height);
}

/* Bars as tall as the area. */
static void draw_chart(struct area area, const double *values, size_t count, double least_top)
{
	double top = least_top;
	for (size_t step = 0; step < count; step++)
		top = fmax(top, values[step]);
	for (int row = 0; row < area.height; row++) {
		struct area line = area_row(area, area.height - 1 - row);
		for (size_t step = 0; step < count; step++) {
			/* The last sixth of a row stays free, as a gap below the chart above. */
			const double part = (top > 0 ? values[step] / top : values[step]) *
						    (area.height - 1 + 1 / SPARKLINE_HEADROOM) -
					    row;
			if (row && !(part > 0))
				draw_gap(&line, 1);
			else
				draw_sparkline(&line, STYLE_ACCENT, &part, 1, 1);
		}
	}
}

static void draw_counters(struct area *area, const struct overhead_result *result, int spare_rows)
{
	const struct counter_reading *readings = result->overhead.readings;
	double least_percent = 100;
	int measured = 0;
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		measured += !isnan(readings[metric].value);
	draw_rule(area, "Counters");
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (isnan(readings[metric].value))
			continue;
		struct area chart =
			area_take_top(area, MIN(1 + spare_rows / MAX(measured, 1), TALLEST_CHART));
		struct area words =
			area_take_left(&chart, 2 + LABEL_COLUMNS + VALUE_COLUMNS + UNIT_COLUMNS);
		words = area_take_bottom(&words, 1);
		struct area line = labelled_line(&words, LABEL_COLUMNS, METRICS[metric].name);
		draw_right(&line, VALUE_COLUMNS, STYLE_BOLD,
			   metric_label(metric, readings[metric].value).text);
		draw_format(&line, STYLE_PLAIN, " %s", METRICS[metric].unit);
		draw_chart(chart, result->steps[metric], result->step_count,
			   metric == METRIC_CPU ? 100 : 0);
		least_percent = fmin(least_percent, readings[metric].counted_percent);
	}
	const struct sentence shared = sentence_of(
		"The PMU was shared: scaled from as little as %.0f %% of the time.", least_percent);
	if (least_percent < FULLY_COUNTED_PERCENT)
		draw_note(area, shared.text);
	if (isnan(readings[METRIC_IPC].value))
		draw_note(area, "IPC and TLB misses were not counted. ptop counts them where there "
				"is a PMU.");
}

static void draw_sheet(struct area *area, const struct overhead_result *result, int height)
{
	const struct overhead *overhead = &result->overhead;
	const bool roomy = height >= USUAL_ROWS;
	draw_costs(area, overhead);
	area_take_top(area, roomy);
	draw_samples(area, overhead);
	area_take_top(area, roomy);
	const int capture_rows = *overhead->capture ? CAPTURE_ROWS : 0;
	draw_counters(area, result, MAX(height - USUAL_ROWS - capture_rows, 0));
	area_take_top(area, roomy);
	draw_events(area, overhead);
	if (*overhead->capture) {
		area_take_top(area, roomy);
		draw_capture(area, overhead);
	}
	if (overhead->gaps.count <= FIRST_GAPS)
		return;
	area_take_top(area, roomy);
	draw_rule(area, overhead->gaps.count > MOST_GAPS ? "The latest gaps" : "Gaps");
	draw_gaps(area, overhead);
}

static void draw(const struct view_context *view, struct area area)
{
	struct scroll *state = view->state;
	CLEANUP(canvas_deinit) struct canvas sheet = {.ascii = area.canvas->ascii};
	struct area rest = canvas_start(&sheet, area.width, SHEET_ROWS);
	draw_sheet(&rest, view->result, area.height);
	scroll_fit(state, SHEET_ROWS - rest.height, area.height);
	for (int row = 0; row < MIN(area.height, state->lines - state->top); row++)
		memcpy(&area.canvas->cells[(area.y + row) * area.canvas->width + area.x],
		       &sheet.cells[(state->top + row) * sheet.width],
		       (size_t)area.width * sizeof *sheet.cells);
	if (state->top + state->page < state->lines)
		footer_hint(view->footer, ACTION_DOWN, "more");
	footer_hint(view->footer, ACTION_MANUAL, "how to read this");
}

const struct view OVERHEAD_VIEW = {
	.name = "Overhead",
	.state_size = sizeof(struct scroll),
	.result_size = sizeof(struct overhead_result),
	.query = query,
	.release = release,
	.draw = draw,
	.act = view_scroll,
};
