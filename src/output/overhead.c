/* The Overhead section: what was lost, what sampling cost, and the counters. */
#include <math.h>

#include "core/base/text.h"
#include "core/query/time/overhead.h"
#include "output/sections.h"

static const char *const GAP_KEYS[GAP_KIND_COUNT] = {"ring", "hardware", "dropped", "throttled"};
static const char *const SOURCE_KEYS[] = {
	[COST_ESTIMATED] = "estimated", [COST_FROM_KERNEL] = "kernel"};

static void ledger_text(const struct report *report, const struct overhead *overhead,
			struct stream *stream)
{
	struct buffer *out = &stream->text;
	const struct table totals = TABLE_OF_ROW(TOTALS_COLUMNS, overhead);
	buffer_append_text(out, "Samples\n");
	TABLE_EACH_COLUMN(column, &totals) {
		CLEANUP(buffer_deinit) struct buffer amount = {0};
		if (cell_read(&totals, column, overhead).kind == CELL_UNKNOWN)
			buffer_append_text(&amount, "unknown");
		else
			cell_format(&totals, column, overhead, &amount);
		buffer_format(out, "  %-18s %14s\n", column->heading, buffer_text(&amount));
	}
	const size_t shown = MIN(overhead->gaps.count, report->row_limit);
	for (size_t index = 0; index < shown && stream_flush_if_full(stream); index++) {
		const struct gap_row *row = &overhead->gaps.items[index];
		buffer_format(out, "  %s. %s\n", gap_text(&row->gap).text, row->remedy);
	}
	if (shown < overhead->gaps.count)
		buffer_format(out, "  %s more gaps; --limit 0 lists them all.\n",
			      units_count(overhead->gaps.count - shown).text);
}

static void cost_line(const struct cost_row *row, struct buffer *out)
{
	buffer_format(out, "  %-12s %20s%s\n", row->name, cost_row_text(row, "x").text,
		      isnan(row->percent) ? "" : sentence_of(" %7.2f %%", row->percent).text);
}

static void cost_text(const struct report *report, const struct overhead *overhead,
		      struct buffer *out)
{
	const struct summary *summary = &overhead->summary;
	if (summary->cost_source == COST_NOT_KNOWN) {
		buffer_append_text(out, "\nCost to the target: not measured\n");
	} else {
		buffer_format(out, "\nCost to the target (%s): %s of its CPU time%s\n",
			      cost_source_name(summary->cost_source),
			      units_percent(summary->cost_percent).text,
			      summary->whole_run ? "" : ". Over the whole run:");
		for (size_t part = 0; part < COST_PART_COUNT; part++)
			cost_line(&overhead->costs[part], out);
		if (summary->cost_source == COST_FROM_KERNEL)
			buffer_format(out, "  %s\n", overhead_kernel_note(overhead).text);
	}
	if (overhead->reaches_others)
		buffer_format(out, "\nCost to other programs: %s\n",
			      overhead_others_text(overhead).text);
	if (!report->queries->profile->ledger.has_status)
		return;
	buffer_format(out, "\nCost of ptop: %s of one core\n",
		      units_percent(overhead->self_percent).text);
	double rest = overhead->self_percent;
	for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
		if (!isnan(overhead->stages[stage].percent))
			cost_line(&overhead->stages[stage], out);
		rest -= overhead->stages[stage].percent;
	}
	if (rest >= 0)
		buffer_format(out, "  %-33s %7.2f %%\n", "start-up and calibration", rest);
	if (overhead->memory_bytes != UNKNOWN)
		buffer_format(out, "  %-12s %20s  of a budget of %s\n", "memory",
			      units_bytes(overhead->memory_bytes).text,
			      units_bytes(overhead->memory_budget_bytes).text);
	if (!isnan(overhead->ring_peak_percent))
		buffer_format(out, "  %-12s %20s  of %s\n", "ring at peak",
			      units_percent(overhead->ring_peak_percent).text,
			      units_bytes(overhead->ring_bytes).text);
}

static void counters_text(const struct report *report, const struct overhead *overhead,
			  struct buffer *out)
{
	const char *heading = "\nCounters\n";
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		const struct counter_reading *reading = &overhead->readings[metric];
		if (isnan(reading->value))
			continue;
		buffer_format(out, "%s  %-12s %20s  %s", heading, METRICS[metric].name,
			      metric_label(metric, reading->value).text, METRICS[metric].unit);
		if (reading->counted_percent < FULLY_COUNTED_PERCENT)
			buffer_format(out, ", scaled from %.0f %% of the time",
				      reading->counted_percent);
		buffer_append_text(out, "\n");
		heading = "";
	}
	ARRAY_EACH(counter, &report->queries->profile->ledger.counters) {
		if (!counter->exited_threads)
			continue;
		buffer_format(out, "%s  ", heading);
		text_append_padded(out, counter->name, 16);
		buffer_format(out, " %16s  in %s thread%s that exited\n",
			      units_count(counter->exited_value).text,
			      units_count(counter->exited_threads).text,
			      counter->exited_threads == 1 ? "" : "s");
		heading = "";
	}
}

static void story_text(const struct report *report, const char *name, const char *story,
		       const char *end, struct buffer *out)
{
	AUTO_FREE char *line = memory_format("%s: %s%s", name, story, end);
	buffer_append_text(out, "  ");
	text_append_wrapped(out, line, 4, report->columns);
	buffer_append_text(out, "\n");
}

static void overhead_text(const struct report *report, struct stream *stream)
{
	struct buffer *out = &stream->text;
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	ledger_text(report, &overhead, stream);
	cost_text(report, &overhead, out);
	buffer_append_text(out, overhead.events.count ? "\nEvents\n" : "");
	ARRAY_EACH(event, &overhead.events)
		story_text(report, event->name, event->story, ".", out);
	if (*overhead.capture) {
		buffer_append_text(out, "\nCapture\n");
		story_text(report, overhead.capture, overhead.capture_story, "", out);
	}
	counters_text(report, &overhead, out);
}

static void gaps_json(const struct overhead *overhead, bool throttled, struct json *json)
{
	json_open(json, throttled ? "throttles" : "losses", '[');
	ARRAY_EACH(row, &overhead->gaps) {
		const struct gap *gap = &row->gap;
		if ((gap->kind == GAP_THROTTLED) != throttled)
			continue;
		json_open(json, NULL, '{');
		json_value(json, "from_ns", cell_of_count(gap->from_ns));
		json_value(json, "to_ns", cell_of_count(gap->to_ns));
		json_value(json, "cpu", cell_of_count(gap->cpu < 0 ? UNKNOWN : (uint64_t)gap->cpu));
		json_value(json, throttled ? "throttled_ns" : "count", cell_of_count(gap->amount));
		if (!throttled) {
			json_value(json, "cause", cell_of_text(GAP_KEYS[gap->kind]));
			json_value(json, "exact", cell_of_bool(gap->exact));
		}
		json_value(json, "remedy", cell_of_text(row->remedy));
		json_close(json, '}');
	}
	json_close(json, ']');
}

#define COST(field) .offset = offsetof(struct cost_row, field)
static const struct column PART_COLUMNS[] = {
	{"count", NULL, COLUMN_COUNT, COST(count)},
	{"ns", NULL, COLUMN_DURATION, COST(ns)},
	{"percent", NULL, COLUMN_PERCENT, COST(percent)},
	{"measured_ns", NULL, COLUMN_DURATION, COST(measured_ns)},
	{"estimated_ns", NULL, COLUMN_DURATION, COST(estimated_ns)},
	{0},
};

static const struct column STAGE_COLUMNS[] = {
	{"ns", NULL, COLUMN_DURATION, COST(ns)},
	{"percent", NULL, COLUMN_PERCENT, COST(percent)},
	{0},
};

static void cost_json(const struct overhead *overhead, struct json *json)
{
	const struct summary *summary = &overhead->summary;
	json_open(json, "overhead", '{');
	json_value(json, "source", cell_of_text(SOURCE_KEYS[summary->cost_source]));
	json_value(json, "target_percent", cell_of_real(summary->cost_percent));
	json_value(json, "measured_percent", cell_of_real(overhead->measured_percent));
	json_value(json, "estimated_percent", cell_of_real(overhead->estimated_percent));
	json_value(json, "self_percent", cell_of_real(overhead->self_percent));
	json_value(json, "others_ns", cell_of_count(overhead->others_ns));
	json_value(json, "others_percent", cell_of_real(overhead->others_percent));
	json_open(json, "target_parts", '{');
	for (const struct cost_row *row = overhead->costs; row < overhead->costs + COST_PART_COUNT;
	     row++)
		json_object(json, row->key, TABLE_OF_ROW(PART_COLUMNS, row));
	json_close(json, '}');
	json_open(json, "self_stages", '{');
	for (const struct cost_row *row = overhead->stages; row < overhead->stages + STAGE_COUNT;
	     row++)
		json_object(json, row->key, TABLE_OF_ROW(STAGE_COLUMNS, row));
	json_close(json, '}');
	json_value(json, "memory_bytes", cell_of_count(overhead->memory_bytes));
	json_value(json, "memory_budget_bytes", cell_of_count(overhead->memory_budget_bytes));
	json_value(json, "ring_bytes", cell_of_count(overhead->ring_bytes));
	json_value(json, "ring_peak_percent", cell_of_real(overhead->ring_peak_percent));
	json_value(json, "hidden_kernel_percent", cell_of_real(summary->hidden_kernel_percent));
	json_close(json, '}');
}

static void overhead_json(const struct report *report, struct json *json)
{
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	gaps_json(&overhead, false, json);
	gaps_json(&overhead, true, json);
	CLEANUP(table_deinit) struct table reads;
	reads_query(report->queries, &report->selection, &reads);
	json_table(json, "reads", reads);
	cost_json(&overhead, json);
	json_open(json, "counters", '{');
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		const struct counter_reading *reading = &overhead.readings[metric];
		json_open(json, METRICS[metric].key, '{');
		json_value(json, "value", cell_of_real(reading->value));
		json_value(json, "counted_percent", cell_of_real(reading->counted_percent));
		json_close(json, '}');
	}
	json_close(json, '}');
}

/* A row of the CSV. */
struct figure {
	struct label name;
	struct cell_value value;
	struct gap gap; /* A figure of the whole run has no times and no CPU. */
};

static struct cell_value value_of(const void *figure)
{
	return ((const struct figure *)figure)->value;
}

#define FIGURE(field) .offset = offsetof(struct figure, field)
static const struct column FIGURE_COLUMNS[] = {
	{"name", NULL, COLUMN_CHARS, FIGURE(name)},
	{"value", NULL, COLUMN_REAL, .compute = value_of},
	{"from_ns", NULL, COLUMN_DURATION, FIGURE(gap.from_ns)},
	{"to_ns", NULL, COLUMN_DURATION, FIGURE(gap.to_ns)},
	{"cpu", NULL, COLUMN_ID, FIGURE(gap.cpu)},
	{0},
};

typedef ARRAY(struct figure) figure_list;

static void add_figure(figure_list *rows, const char *name, struct cell_value value)
{
	static const struct gap NO_GAP = {.from_ns = UNKNOWN, .to_ns = UNKNOWN, .cpu = NO_CPU};
	ARRAY_PUSH(rows, (struct figure){label_of("%s", name), value, NO_GAP});
}

static struct table figures_table(const struct report *report)
{
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	figure_list rows = {0};
	const struct table totals = TABLE_OF_ROW(TOTALS_COLUMNS, &overhead);
	TABLE_EACH_COLUMN(column, &totals)
		if (column->key)
			add_figure(&rows, column->key, cell_read(&totals, column, &overhead));
	add_figure(&rows, "source", cell_of_text(SOURCE_KEYS[overhead.summary.cost_source]));
	add_figure(&rows, "target_percent", cell_of_real(overhead.summary.cost_percent));
	add_figure(&rows, "self_percent", cell_of_real(overhead.self_percent));
	add_figure(&rows, "memory_bytes", cell_of_count(overhead.memory_bytes));
	add_figure(&rows, "ring_peak_percent", cell_of_real(overhead.ring_peak_percent));
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		add_figure(&rows, METRICS[metric].key,
			   cell_of_real(overhead.readings[metric].value));
	add_figure(&rows, "measured_percent", cell_of_real(overhead.measured_percent));
	add_figure(&rows, "estimated_percent", cell_of_real(overhead.estimated_percent));
	add_figure(&rows, "others_percent", cell_of_real(overhead.others_percent));
	add_figure(&rows, "capture", cell_of_text(*overhead.capture ? overhead.capture : NULL));
	ARRAY_EACH(row, &overhead.gaps)
		ARRAY_PUSH(&rows, (struct figure){label_of("gap_%s", GAP_KEYS[row->gap.kind]),
						  cell_of_count(row->gap.amount), row->gap});
	return TABLE_OF(FIGURE_COLUMNS, &rows, 0);
}

const struct report_section overhead_section = {"overhead", .table = figures_table,
						.text = overhead_text, .json = overhead_json};
