/* The Timeline section. In text, each slice also has a strip of shades and its hottest function. */
#include <math.h>

#include "core/query/stacks/hottest.h"
#include "core/query/time/slices.h"
#include "output/sections.h"
#include "output/text_table.h"

enum {
	MOST_TEXT_SLICES = 40,
	CELLS_PER_SLICE = 20
};

static const char SHADES[] = " .:+#";

/* Adds a name for each slice, which is empty if it has no samples, and gives the share of each. */
static void find_hottest(const struct report *report, const struct table *slices,
			 struct short_names *names, double *percents)
{
	for (size_t index = 0; index < slices->count; index++) {
		const struct time_slice *slice = table_row(slices, index);
		struct selection selection = report->selection;
		struct hottest hottest;
		selection.from_ns = slice->range.from_ns;
		selection.to_ns = slice->range.to_ns;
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

static void timeline_text(const struct report *report, struct stream *stream)
{
	const struct profile *profile = report->queries->profile;
	struct buffer *out = &stream->text;
	CLEANUP(table_deinit) struct table slices;
	slices_query(report->queries, &report->selection, MOST_TEXT_SLICES, &slices);
	if (slices.unknown)
		buffer_append_text(out, "These samples have no times, so there is no timeline.\n");
	if (!slices.count)
		return;
	const uint64_t slice_ns = slices_length_ns(profile, &report->selection, MOST_TEXT_SLICES);
	CLEANUP(timeline_deinit) struct timeline cells;
	timeline_query(report->queries, &report->selection, slice_ns / CELLS_PER_SLICE,
		       slices.count * CELLS_PER_SLICE, &cells);
	CLEANUP(short_names_deinit) struct short_names hottest = {0};
	AUTO_FREE double *percents = memory_zeroed(slices.count, sizeof *percents);
	find_hottest(report, &slices, &hottest, percents);
	CLEANUP(text_table_deinit)
	struct text_table text =
		text_table_fit(slices, (struct text_options){.row_limit = SIZE_MAX});
	text_table_heading(&text, out);
	buffer_format(out, "  %-*s Hottest\n", CELLS_PER_SLICE + 3,
		      sentence_of("Each cell is %s", units_duration(cells.cell_ns).text).text);
	for (size_t index = 0; index < slices.count; index++) {
		text_table_row(&text, index, out);
		buffer_append_text(out, "  |");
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
	const struct range range = range_of(profile, &report->selection);
	if (schedule_was_polled(&profile->schedule, range.from_ns, range.to_ns))
		buffer_append_text(out,
				   "CPU is partly polled, and then a mean over 250 ms or more.\n");
	const struct history *history = &profile->history;
	if (history->merged_until_ns > cells.from_ns)
		buffer_format(
			out,
			"Samples before %s are averages over %s, to stay within --max-memory.\n",
			units_duration(history->merged_until_ns).text,
			units_duration(history->slice_ns).text);
}

const struct report_section timeline_section = {"timeline", slices_query_all,
						.text = timeline_text};
