#include "core/query/time/timeline.h"

#include <math.h>

#include "core/base/text.h"
#include "core/query/stacks/functions.h"
#include "core/query/stacks/hottest.h"
#include "output/activity.h"
#include "output/csv.h"
#include "output/json.h"

#define SHORTEST_SLICE_NS DIGEST_SHORTEST_STEP_NS

enum {
	MOST_TEXT_SLICES = 40,
	MOST_SLICES = DIGEST_MOST_STEPS,
	CELLS_PER_SLICE = 20
};

static const char SHADES[] = " .:+#";

static void slices_query(const struct report *report, size_t most, struct timeline *slices)
{
	const struct range range = range_of(report->queries->profile, &report->selection);
	const uint64_t slice_ns = timeline_round_up((range.to_ns - range.from_ns) / most + 1);
	timeline_query(report->queries, &report->selection, MAX(slice_ns, SHORTEST_SLICE_NS), most,
		       slices);
}

/* The last slice ends with the range. */
static struct range slice_range(const struct report *report, const struct timeline *slices,
				size_t index)
{
	struct range range = timeline_range(slices, index);
	range.to_ns =
		MIN(range.to_ns, range_of(report->queries->profile, &report->selection).to_ns);
	return range;
}

/* Adds a name for each slice, which is empty if it has no samples, and gives the share of each. */
static void find_hottest(const struct report *report, const struct timeline *slices,
			 struct short_names *names, double *percents)
{
	for (size_t index = 0; index < slices->cells.count; index++) {
		const struct range range = slice_range(report, slices, index);
		struct selection selection = report->selection;
		struct hottest hottest;
		selection.from_ns = range.from_ns;
		selection.to_ns = range.to_ns;
		hottest_query(report->queries, &selection, &hottest);
		short_names_add(names, hottest.count ? hottest.functions[0].name : "",
				FUNCTION_NAME_COLUMNS);
		percents[index] =
			hottest.count ? units_share(hottest.functions[0].period, hottest.all.period)
				      : NAN;
	}
	short_names_fit(names);
}

static char cell_glyph(const struct timeline *cells, size_t index)
{
	if (index >= cells->cells.count)
		return ' ';
	if (cells->cells.items[index].lossy)
		return 'x';
	if (cells->cells.items[index].throttled)
		return '~';
	return SHADES[timeline_level(cells, index, sizeof SHADES - 2)];
}

static void timeline_text(const struct report *report, struct buffer *out)
{
	CLEANUP(timeline_deinit) struct timeline slices;
	CLEANUP(timeline_deinit) struct timeline cells;
	slices_query(report, MOST_TEXT_SLICES, &slices);
	timeline_query(report->queries, &report->selection, slices.cell_ns / CELLS_PER_SLICE,
		       slices.cells.count * CELLS_PER_SLICE, &cells);
	if (!report->queries->profile->run.timed)
		buffer_append_text(out, "These samples have no times, so there is no timeline.\n");
	if (!slices.cells.count)
		return;
	CLEANUP(short_names_deinit) struct short_names hottest = {0};
	AUTO_FREE double *percents = memory_zeroed(slices.cells.count, sizeof *percents);
	find_hottest(report, &slices, &hottest, percents);
	buffer_format(out, "%9s %9s %8s  %-*s Hottest\n", "From", "Samples", "CPU",
		      CELLS_PER_SLICE + 3,
		      sentence_of("Each cell is %s", units_duration(cells.cell_ns).text).text);
	for (size_t index = 0; index < slices.cells.count; index++) {
		const struct range range = slice_range(report, &slices, index);
		const double cpu = counters_read(report->queries->profile, METRIC_CPU, range).value;
		buffer_format(out, "%7.*f s %9s %8s  |", range.from_ns % SHORTEST_SLICE_NS ? 3 : 1,
			      (double)range.from_ns / NS_PER_S,
			      units_count(slices.cells.items[index].weight.samples).text,
			      isnan(cpu) ? "-" : sentence_of("%.0f %%", cpu).text);
		for (size_t cell = 0; cell < CELLS_PER_SLICE; cell++)
			buffer_format(out, "%c",
				      cell_glyph(&cells, index * CELLS_PER_SLICE + cell));
		buffer_append_text(out, "|");
		if (!isnan(percents[index]))
			buffer_format(out, " %3.0f %% %s", percents[index],
				      short_names_text(&hottest, index));
		buffer_append_text(out, "\n");
	}
	buffer_format(out, "%s from few samples to most, x lost, ~ throttled\n", SHADES + 1);
	const struct history *history = &report->queries->profile->history;
	if (history->merged_until_ns > slices.from_ns)
		buffer_format(
			out,
			"Samples before %s are averages over %s, to stay within --max-memory.\n",
			units_duration(history->merged_until_ns).text,
			units_duration(history->slice_ns).text);
}

static void timeline_json(const struct report *report, json_object *root)
{
	const struct profile *profile = report->queries->profile;
	if (!profile->run.timed) {
		json_put_null(root, "timeline");
		return;
	}
	CLEANUP(timeline_deinit) struct timeline slices;
	slices_query(report, MOST_SLICES, &slices);
	json_object *list = json_put_array(root, "timeline");
	for (size_t index = 0; index < slices.cells.count; index++) {
		const struct timeline_cell *cell = &slices.cells.items[index];
		const struct range range = slice_range(report, &slices, index);
		json_object *item = json_put_object(list, NULL);
		json_put_count(item, "from_ns", range.from_ns);
		json_put_count(item, "to_ns", range.to_ns);
		json_put_count(item, "samples", cell->weight.samples);
		json_put_count(item, "period", cell->weight.period);
		json_put_bool(item, "lossy", cell->lossy);
		json_put_bool(item, "throttled", cell->throttled);
		for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
			json_put_real(item, metric_key(metric),
				      counters_read(profile, metric, range).value);
	}
}

static void timeline_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(timeline_deinit) struct timeline slices;
	slices_query(report, MOST_SLICES, &slices);
	buffer_append_text(out, "from_ns,to_ns,samples,period,lossy,throttled,");
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		csv_text(out, metric_key(metric));
	csv_end_row(out);
	for (size_t index = 0; index < slices.cells.count; index++) {
		const struct timeline_cell *cell = &slices.cells.items[index];
		const struct range range = slice_range(report, &slices, index);
		const uint64_t counts[] = {range.from_ns,       range.to_ns, cell->weight.samples,
					   cell->weight.period, cell->lossy, cell->throttled};
		for (size_t column = 0; column < COUNT_OF(counts); column++)
			csv_count(out, counts[column]);
		for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
			csv_real(out, counters_read(report->queries->profile, metric, range).value);
		csv_end_row(out);
	}
}

const struct report_section timeline_section = {"timeline", timeline_text, timeline_json,
						timeline_csv};
