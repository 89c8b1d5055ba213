/* The Overhead section: what was lost, what sampling cost, and the counters. */
#include <math.h>

#include "core/base/text.h"
#include "core/query/time/overhead_columns.h"
#include "output/sections.h"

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
		buffer_format(out, " %16s  in %s that exited\n",
			      units_count(counter->exited_value).text,
			      counter->exited_threads == 1
				      ? "1 thread"
				      : sentence_of("%s threads",
						    units_count(counter->exited_threads).text)
						.text);
		heading = "";
	}
}

static void overhead_text(const struct report *report, struct stream *stream)
{
	struct buffer *out = &stream->text;
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	ledger_text(report, &overhead, stream);
	cost_text(report, &overhead, out);
	buffer_append_text(out, overhead.events.count ? "\nEvents\n" : "");
	ARRAY_EACH(event, &overhead.events) {
		AUTO_FREE char *line = memory_format("%s: %s.", event->name, event->story);
		buffer_append_text(out, "  ");
		text_append_wrapped(out, line, 4, report->columns);
		buffer_append_text(out, "\n");
	}
	counters_text(report, &overhead, out);
}

static void gaps_json(const struct overhead *overhead, const char *key, enum gap_variant variant,
		      struct json *json)
{
	json_open(json, key, '[');
	ARRAY_EACH(row, &overhead->gaps)
		if ((row->gap.kind == GAP_THROTTLED) == (variant == GAPS_THROTTLES))
			json_object(json, NULL,
				    table_variant(TABLE_OF_ROW(GAP_COLUMNS, row), variant));
	json_close(json, ']');
}

static void overhead_json(const struct report *report, struct json *json)
{
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	gaps_json(&overhead, "losses", GAPS_LOSSES, json);
	gaps_json(&overhead, "throttles", GAPS_THROTTLES, json);
	CLEANUP(table_deinit) struct table reads;
	reads_query(report->queries, &report->selection, &reads);
	json_table(json, "reads", reads);
	json_object(json, "overhead", TABLE_OF_ROW(OVERHEAD_COLUMNS, &overhead));
	json_open(json, "counters", '{');
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		json_object(json, METRICS[metric].key,
			    TABLE_OF_ROW(READING_COLUMNS, &overhead.readings[metric]));
	json_close(json, '}');
}

const struct report_section overhead_section = {"overhead", overhead_figures_query,
						.text = overhead_text, .json = overhead_json};
