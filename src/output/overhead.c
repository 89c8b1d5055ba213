#include "core/query/time/overhead.h"

#include <math.h>

#include "core/base/text.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/trust.h"

static void ledger_text(const struct report *report, const struct overhead *overhead,
			struct buffer *out)
{
	const struct summary *summary = &overhead->summary;
	const struct {
		const char *name;
		struct label amount;
	} lines[] = {
		{"kept", units_count(overhead->kept)},
		{"lost by the kernel", units_count(summary->lost)},
		{"dropped by ptop", units_count(summary->dropped)},
		{"in all", units_count(overhead->taken)},
		{"throttled for", units_duration(summary->throttled_ns)},
	};
	buffer_append_text(out, "Samples\n");
	for (size_t index = 0; index < COUNT_OF(lines); index++)
		buffer_format(out, "  %-18s %14s\n", lines[index].name, lines[index].amount.text);
	const size_t shown = MIN(overhead->gaps.count, report->row_limit);
	for (size_t index = 0; index < shown; index++) {
		const struct gap_row *row = &overhead->gaps.items[index];
		buffer_format(out, "  %s. %s\n", gap_text(&row->gap).text, row->remedy);
	}
	if (shown < overhead->gaps.count)
		buffer_format(out, "  %s more gaps; --limit 0 lists them all.\n",
			      units_count(overhead->gaps.count - shown).text);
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
		for (const struct cost_row *row = overhead->costs;
		     row < overhead->costs + COST_PART_COUNT; row++)
			buffer_format(
				out, "  %-12s %20s%s\n", row->name, cost_row_text(row, "x").text,
				isnan(row->percent) ? ""
						    : sentence_of(" %7.2f %%", row->percent).text);
		if (summary->cost_source == COST_FROM_KERNEL)
			buffer_format(out, "  %s\n", overhead_kernel_note(overhead).text);
	}
	if (!report->queries->profile->ledger.has_status)
		return;
	buffer_format(out, "\nCost of ptop: %s of one core\n",
		      units_percent(overhead->self_percent).text);
	for (const struct cost_row *row = overhead->stages; row < overhead->stages + STAGE_COUNT;
	     row++)
		if (!isnan(row->percent))
			buffer_format(out, "  %-12s %20s %7.2f %%\n", row->name,
				      cost_row_text(row, "x").text, row->percent);
	double rest = overhead->self_percent;
	for (size_t stage = 0; stage < STAGE_COUNT; stage++)
		rest -= overhead->stages[stage].percent;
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
		buffer_format(out, "%s  %-12s %20s  %s", heading, metric_name(metric),
			      metric_label(metric, reading->value).text, metric_unit(metric));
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

static void overhead_text(const struct report *report, struct buffer *out)
{
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	ledger_text(report, &overhead, out);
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

void totals_json(const struct report *report, json_object *root)
{
	struct summary summary;
	summary_query(report->queries, &report->selection, &summary);
	json_object *totals = json_put_object(root, "totals");
	json_put_count(totals, "samples",
		       overhead_kept(report->queries->profile, &report->selection));
	json_put_count(totals, "lost", summary.lost);
	json_put_count(totals, "dropped", summary.dropped);
	json_put_count(totals, "throttled_ns", summary.throttled_ns);
}

static void gaps_json(const struct overhead *overhead, json_object *root)
{
	json_object *losses = json_put_array(root, "losses");
	json_object *throttles = json_put_array(root, "throttles");
	ARRAY_EACH(row, &overhead->gaps) {
		const bool throttled = row->gap.kind == GAP_THROTTLED;
		json_object *item = json_put_object(throttled ? throttles : losses, NULL);
		json_put_count(item, "from_ns", row->gap.from_ns);
		json_put_count(item, "to_ns", row->gap.to_ns);
		json_put_id(item, "cpu", row->gap.cpu);
		json_put_count(item, throttled ? "throttled_ns" : "count", row->gap.amount);
		if (!throttled) {
			json_put_text(item, "cause", gap_kind_key(row->gap.kind));
			json_put_bool(item, "exact", row->gap.exact);
		}
		json_put_text(item, "remedy", row->remedy);
	}
}

struct read_row {
	struct exit_read read;
	bool polled;
};

static int compare_reads(const void *first_row, const void *second_row)
{
	const struct exit_read *first = &((const struct read_row *)first_row)->read;
	const struct exit_read *second = &((const struct read_row *)second_row)->read;
	if (first->point.time_ns != second->point.time_ns)
		return COMPARE(first->point.time_ns, second->point.time_ns);
	return COMPARE(map_pair(first->counter, (uint32_t)first->tid),
		       map_pair(second->counter, (uint32_t)second->tid));
}

static void reads_json(const struct report *report, json_object *list)
{
	const struct profile *profile = report->queries->profile;
	const struct ledger *ledger = &profile->ledger;
	ARRAY(struct read_row) rows = {0};
	for (uint32_t number = 0; number < ledger->counters.count; number++) {
		const struct counter *counter = &ledger->counters.items[number];
		for (size_t index = 1; index < counter->polled.points.count; index++)
			ARRAY_PUSH(&rows, (struct read_row){{counter->polled.points.items[index],
							     number, counter->pid, counter->tid},
							    true});
	}
	ARRAY_EACH(read, &ledger->exit_reads)
		ARRAY_PUSH(&rows, (struct read_row){*read, false});
	ARRAY_SORT(&rows, compare_reads);
	ARRAY_EACH(row, &rows) {
		const struct track_point *point = &row->read.point;
		const bool timed = point->values[COUNTER_ENABLED_NS];
		if (point->time_ns < report->selection.from_ns ||
		    point->time_ns >= report->selection.to_ns)
			continue;
		json_object *item = json_put_object(list, NULL);
		json_put_count(item, "time_ns", profile->run.timed ? point->time_ns : UNKNOWN);
		json_put_id(item, "pid", row->read.pid);
		json_put_id(item, "tid", row->read.tid);
		json_put_text(item, "event", ledger->counters.items[row->read.counter].name);
		json_put_count(item, "value", point->values[COUNTER_VALUE]);
		json_put_count(item, "enabled_ns",
			       timed ? point->values[COUNTER_ENABLED_NS] : UNKNOWN);
		json_put_count(item, "running_ns",
			       timed ? point->values[COUNTER_RUNNING_NS] : UNKNOWN);
		json_put_bool(item, "polled", row->polled);
	}
	ARRAY_FREE(&rows);
}

static void costs_json(const struct cost_row *rows, size_t count, bool counted, json_object *parent)
{
	for (const struct cost_row *row = rows; row < rows + count; row++) {
		json_object *item = json_put_object(parent, row->key);
		if (counted)
			json_put_count(item, "count", row->count);
		json_put_count(item, "ns", row->ns);
		json_put_real(item, "percent", row->percent);
		if (counted) {
			json_put_count(item, "measured_ns", row->measured_ns);
			json_put_count(item, "estimated_ns", row->estimated_ns);
		}
	}
}

static const char *source_key(enum cost_source source)
{
	static const char *const KEYS[] = {NULL, "estimated", "kernel"};
	return KEYS[source];
}

static void overhead_json(const struct report *report, json_object *root)
{
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	gaps_json(&overhead, root);
	reads_json(report, json_put_array(root, "reads"));
	json_object *item = json_put_object(root, "overhead");
	json_put_text(item, "source", source_key(overhead.summary.cost_source));
	json_put_real(item, "target_percent", overhead.summary.cost_percent);
	json_put_real(item, "measured_percent", overhead.measured_percent);
	json_put_real(item, "estimated_percent", overhead.estimated_percent);
	json_put_real(item, "self_percent", overhead.self_percent);
	costs_json(overhead.costs, COST_PART_COUNT, true, json_put_object(item, "target_parts"));
	costs_json(overhead.stages, STAGE_COUNT, false, json_put_object(item, "self_stages"));
	json_put_count(item, "memory_bytes", overhead.memory_bytes);
	json_put_count(item, "memory_budget_bytes", overhead.memory_budget_bytes);
	json_put_count(item, "ring_bytes", overhead.ring_bytes);
	json_put_real(item, "ring_peak_percent", overhead.ring_peak_percent);
	json_put_real(item, "hidden_kernel_percent", overhead.summary.hidden_kernel_percent);
	json_object *counters = json_put_object(root, "counters");
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		item = json_put_object(counters, metric_key(metric));
		json_put_real(item, "value", overhead.readings[metric].value);
		json_put_real(item, "counted_percent", overhead.readings[metric].counted_percent);
	}
}

static void count_row(struct buffer *out, const char *name, uint64_t count)
{
	csv_text(out, name);
	csv_count(out, count);
	buffer_append_text(out, ",,,");
	csv_end_row(out);
}

static void real_row(struct buffer *out, const char *name, double value)
{
	csv_text(out, name);
	csv_real(out, value);
	buffer_append_text(out, ",,,");
	csv_end_row(out);
}

static void overhead_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(report->queries, &report->selection, &overhead);
	const struct summary *summary = &overhead.summary;
	buffer_append_text(out, "name,value,from_ns,to_ns,cpu\n");
	count_row(out, "samples", overhead.kept);
	count_row(out, "lost", summary->lost);
	count_row(out, "dropped", summary->dropped);
	count_row(out, "throttled_ns", summary->throttled_ns);
	buffer_format(out, "source,%s,,,\n",
		      summary->cost_source ? source_key(summary->cost_source) : "");
	real_row(out, "target_percent", summary->cost_percent);
	real_row(out, "self_percent", overhead.self_percent);
	count_row(out, "memory_bytes", overhead.memory_bytes);
	real_row(out, "ring_peak_percent", overhead.ring_peak_percent);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		real_row(out, metric_key(metric), overhead.readings[metric].value);
	real_row(out, "measured_percent", overhead.measured_percent);
	real_row(out, "estimated_percent", overhead.estimated_percent);
	ARRAY_EACH(row, &overhead.gaps) {
		buffer_format(out, "gap_%s,", gap_kind_key(row->gap.kind));
		csv_count(out, row->gap.amount);
		csv_count(out, row->gap.from_ns);
		csv_count(out, row->gap.to_ns);
		csv_id(out, row->gap.cpu);
		csv_end_row(out);
	}
}

const struct report_section overhead_section = {"overhead", overhead_text, overhead_json,
						overhead_csv};
