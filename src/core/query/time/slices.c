#include "core/query/time/slices.h"

#include <math.h>

static void format_start(const void *slice, struct buffer *out)
{
	const uint64_t from_ns = ((const struct time_slice *)slice)->range.from_ns;
	buffer_format(out, "%.*f s", from_ns % DIGEST_SHORTEST_STEP_NS ? 3 : 1,
		      (double)from_ns / NS_PER_S);
}

static void format_cpu(const void *slice, struct buffer *out)
{
	const double percent = ((const struct time_slice *)slice)->rates[METRIC_CPU];
	buffer_append_text(out, isnan(percent) ? "-" : sentence_of("%.0f %%", percent).text);
}

#define SLICE(field) .offset = offsetof(struct time_slice, field)
static const struct column SLICE_COLUMNS[] = {
	{"from_ns", "From", COLUMN_DURATION, SLICE(range.from_ns), .text = {1, 9},
	 .format = format_start},
	{"to_ns", NULL, COLUMN_DURATION, SLICE(range.to_ns)},
	{"samples", "Samples", COLUMN_COUNT, SLICE(cell.weight.samples), .text = {2, 9}},
	{"period", NULL, COLUMN_COUNT, SLICE(cell.weight.period)},
	{"lossy", NULL, COLUMN_BIT, SLICE(cell.lossy)},
	{"throttled", NULL, COLUMN_BIT, SLICE(cell.throttled)},
	{NULL, "CPU", COLUMN_PERCENT, SLICE(rates[METRIC_CPU]), .text = {3, 8},
	 .format = format_cpu},
	{"polled", NULL, COLUMN_BIT, SLICE(polled), .csv_appended = true},
};

/* Those above, then one for each metric, then the end. */
static const struct column *all_columns(void)
{
	static struct column columns[COUNT_OF(SLICE_COLUMNS) + METRIC_COUNT + 1];
	if (columns[0].key)
		return columns;
	memcpy(columns, SLICE_COLUMNS, sizeof SLICE_COLUMNS);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		columns[COUNT_OF(SLICE_COLUMNS) + metric] =
			(struct column){METRICS[metric].key, METRICS[metric].name, COLUMN_REAL,
					SLICE(rates) + metric * sizeof(double)};
	return columns;
}

uint64_t slices_length_ns(const struct profile *profile, const struct selection *selection,
			  size_t most)
{
	const struct range range = range_of(profile, selection);
	const uint64_t length_ns = timeline_round_up((range.to_ns - range.from_ns) / most + 1);
	return MAX(length_ns, DIGEST_SHORTEST_STEP_NS);
}

void slices_query(struct queries *queries, const struct selection *selection, size_t most,
		  struct table *table)
{
	const struct profile *profile = queries->profile;
	CLEANUP(timeline_deinit) struct timeline timeline;
	timeline_query(queries, selection, slices_length_ns(profile, selection, most), most,
		       &timeline);
	ARRAY(struct time_slice) slices = {0};
	for (size_t index = 0; index < timeline.cells.count; index++) {
		struct time_slice slice = {timeline_range(&timeline, index),
					   .cell = timeline.cells.items[index]};
		slice.range.to_ns = MIN(slice.range.to_ns, range_of(profile, selection).to_ns);
		slice.polled = schedule_was_polled(&profile->schedule, slice.range.from_ns,
						   slice.range.to_ns);
		for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
			slice.rates[metric] = counters_read(profile, metric, slice.range).value;
		ARRAY_PUSH(&slices, slice);
	}
	*table = TABLE_OF(all_columns(), &slices, 0);
	table->unknown = !profile->run.timed;
}

void slices_query_all(struct queries *queries, const struct selection *selection,
		      struct table *table)
{
	slices_query(queries, selection, DIGEST_MOST_STEPS, table);
}
