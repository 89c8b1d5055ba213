/* The Functions and Callers sections. */
#include "core/base/text.h"
#include "core/query/stacks/calls.h"
#include "core/query/stacks/hottest.h"
#include "output/sections.h"
#include "output/text_table.h"

enum {
	SHARE_COLUMNS = 24, /* At most, before a name in a list. */
	CALLS_SHOWN = 5,
	FUNCTIONS_WITH_CALLS_BY_DEFAULT = 3
};

/* What is left of a line for the name in a list. */
static size_t name_room(const struct report *report)
{
	return MAX(report->columns, SHARE_COLUMNS + FUNCTION_NAME_COLUMNS) - SHARE_COLUMNS;
}

static struct function_table rows_of(const struct report *report)
{
	struct function_table table;
	groups_query(report->queries, &report->selection, report->grouping, &table);
	if (report->grouping == GROUP_OBJECTS)
		groups_add_object_totals(report->queries, &report->selection, &table);
	return table;
}

/* Every wait has the same leaf, so the table of functions says little by itself. */
static void waits_text(const struct report *report, struct stream *stream)
{
	struct hottest hottest;
	hottest_query(report->queries, &report->selection, &hottest);
	text_table_write(stream, hottest_table(&hottest),
			 (struct text_options){report->row_limit, "Waits in", name_room(report)});
	stream_end_line(stream);
}

static void functions_text(const struct report *report, struct stream *stream)
{
	CLEANUP(function_table_deinit) struct function_table table = rows_of(report);
	if (!table.rows.count)
		return;
	if (report->grouping == GROUP_FUNCTIONS &&
	    event_role(selection_kind(report->queries->profile, &report->selection))->waits)
		waits_text(report, stream);
	const size_t rest = text_table_write(stream, groups_table(&table, report->grouping),
					     (struct text_options){.row_limit = report->row_limit});
	uint64_t period = 0;
	for (size_t index = table.rows.count - rest; index < table.rows.count; index++)
		period += table.rows.items[index].self.period;
	if (rest)
		buffer_format(&stream->text, "%8s in %s more %s; --limit 0 lists them all.\n",
			      units_percent(units_share(period, table.all.period)).text,
			      units_count(rest).text, grouping_noun(report->grouping, rest));
}

static struct table functions_table(const struct report *report)
{
	const struct function_table table = rows_of(report);
	return groups_table(&table, report->grouping);
}

const struct report_section functions_section = {"functions", .table = functions_table,
						 .text = functions_text};

static void call_lines(const struct report *report, const char *heading, struct table calls,
		       struct stream *stream)
{
	const size_t limit = report->view && report->row_limit == SIZE_MAX ? SIZE_MAX : CALLS_SHOWN;
	CLEANUP(text_table_deinit)
	struct text_table text =
		text_table_fit(calls, (struct text_options){limit, NULL, name_room(report)});
	for (size_t index = 0; index < text.table.count; index++) {
		buffer_format(&stream->text, "    %-9s ", index ? "" : heading);
		text_table_row(&text, index, &stream->text);
		stream_end_line(stream);
	}
	if (calls.count > limit)
		buffer_format(&stream->text, "    %18s  and %s more\n", "",
			      units_count(calls.count - limit).text);
}

static void callers_text(const struct report *report, struct stream *stream)
{
	struct buffer *out = &stream->text;
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(report->queries, &report->selection, &table);
	const size_t shown = MIN(table.rows.count, report->view ? report->row_limit
								: FUNCTIONS_WITH_CALLS_BY_DEFAULT);
	const size_t start = stream_position(stream);
	/* A long name is shortened as in the table of functions, which takes all of its rows. */
	size_t compared = shown;
	for (size_t index = 0; index < shown; index++)
		if (strlen(table.rows.items[index].name) > FUNCTION_NAME_COLUMNS)
			compared = MAX(shown, report->row_limit);
	CLEANUP(short_names_deinit)
	struct short_names names = function_table_short_names(&table, compared);
	AUTO_FREE struct calls *all_calls = memory_zeroed(shown, sizeof *all_calls);
	for (size_t index = 0; index < shown; index++)
		all_calls[index].function = table.rows.items[index].function;
	calls_query_many(report->queries, &report->selection, all_calls, shown);
	for (size_t index = 0; index < shown; index++) {
		const struct function_row *row = &table.rows.items[index];
		CLEANUP(calls_deinit) struct calls calls = all_calls[index];
		if (stream->failed || (!calls.callers.count && !calls.callees.count))
			continue;
		buffer_format(out, "%s (", short_names_text(&names, index));
		text_append_safe(out, row->object_name, false);
		buffer_format(out, "): self %s, total %s\n",
			      units_percent(units_share(row->self.period, table.all.period)).text,
			      units_percent(units_share(row->total.period, table.all.period)).text);
		call_lines(report, "called by",
			   TABLE_OF(CALL_COLUMNS, &calls.callers, calls.total.period), stream);
		call_lines(report, "calls",
			   TABLE_OF(CALL_COLUMNS, &calls.callees, calls.total.period), stream);
	}
	if (report->view && shown && stream_position(stream) == start)
		buffer_append_text(out, "These samples have no stacks. Record with --call-graph "
					"dwarf to see callers.\n");
}

const struct report_section callers_section = {"callers", call_pairs_query, .text = callers_text};
