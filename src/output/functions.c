#include "output/functions.h"

#include "core/base/text.h"
#include "core/query/stacks/functions.h"
#include "core/query/stacks/hottest.h"
#include "core/symbols/elf/aliases.h"
#include "output/csv.h"
#include "output/json.h"

enum {
	SHARE_COLUMNS = 24, /* At most, before a name in a list. */
	CALLS_SHOWN = 5,
	FUNCTIONS_WITH_CALLS_BY_DEFAULT = 3
};

/* What is left of a line for a name. */
static size_t room_after(const struct report *report, size_t columns)
{
	return MAX(report->columns, columns + FUNCTION_NAME_COLUMNS) - columns;
}

/* Every wait has the same leaf, so the table of functions says little by itself. */
static void waits_text(const struct report *report, struct buffer *out)
{
	struct hottest hottest;
	hottest_query(report->queries, &report->selection, &hottest);
	buffer_format(out, "%8s %10s  Waits in\n", "Share", "Time");
	CLEANUP(short_names_deinit) struct short_names names = {0};
	for (size_t index = 0; index < MIN(hottest.count, report->row_limit); index++)
		short_names_add(&names, hottest.functions[index].name,
				room_after(report, SHARE_COLUMNS));
	short_names_fit(&names);
	for (size_t index = 0; index < names.all.count; index++) {
		const struct hot_function *hot = &hottest.functions[index];
		buffer_format(out, "%8s %10s  ",
			      units_percent(units_share(hot->period, hottest.all.period)).text,
			      units_duration(hot->period).text);
		buffer_format(out, "%s\n", short_names_text(&names, index));
	}
	buffer_append_text(out, "\n");
}

static void functions_text(const struct report *report, struct buffer *out)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(report->queries, &report->selection, &table);
	if (!table.rows.count)
		return;
	if (event_role(selection_kind(report->queries->profile, &report->selection))->waits)
		waits_text(report, out);
	const size_t shown = MIN(table.rows.count, report->row_limit);
	CLEANUP(short_names_deinit)
	struct short_names names = function_table_short_names(&table, shown);
	const size_t width = MAX(short_names_width(&names), strlen("Function"));
	buffer_format(out, "%8s %8s %9s  %-4s  %-*s  Object\n", "Self", "Total", "Samples", "Page",
		      (int)width, "Function");
	for (size_t index = 0; index < shown; index++) {
		const struct function_row *row = &table.rows.items[index];
		AUTO_FREE char *page = memory_format(
			"%s%s", row->self.samples ? units_page_size(row->page_bytes).text : "",
			row->mixed_pages ? "+" : "");
		buffer_format(out, "%8s %8s %9s  %-4s  ",
			      units_percent(units_share(row->self.period, table.all.period)).text,
			      units_percent(units_share(row->total.period, table.all.period)).text,
			      units_count(row->self.samples).text, page);
		text_append_padded(out, short_names_text(&names, index), width);
		buffer_append_text(out, "  ");
		text_append_safe(out, row->object_name, false);
		aliases_append_note(out, row->aliases, row->symbol, FUNCTION_NAME_COLUMNS);
		buffer_append_text(out, row->inlined ? " (inlined)\n" : "\n");
	}
	uint64_t rest = 0;
	for (size_t index = shown; index < table.rows.count; index++)
		rest += table.rows.items[index].self.period;
	if (shown < table.rows.count)
		buffer_format(out, "%8s in %s more function%s; --limit 0 lists them all.\n",
			      units_percent(units_share(rest, table.all.period)).text,
			      units_count(table.rows.count - shown).text,
			      table.rows.count - shown == 1 ? "" : "s");
}

static void functions_json(const struct report *report, json_object *root)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(report->queries, &report->selection, &table);
	json_object *rows = json_put_array(root, "functions");
	ARRAY_EACH(row, &table.rows) {
		json_object *item = json_put_object(rows, NULL);
		json_put_text(item, "name", row->name);
		json_put_text(item, "object", row->object_name);
		json_put_count(item, "self", row->self.samples);
		json_put_count(item, "total", row->total.samples);
		json_put_real(item, "self_percent",
			      units_share(row->self.period, table.all.period));
		json_put_real(item, "total_percent",
			      units_share(row->total.period, table.all.period));
		json_put_count(item, "page_bytes", row->page_bytes ? row->page_bytes : UNKNOWN);
		json_put_bool(item, "named", row->named);
		json_put_bool(item, "inlined", row->inlined);
		CLEANUP(alias_names_deinit)
		struct alias_names aliases = alias_names_of(row->aliases, row->symbol);
		json_object *list = json_put_array(item, "aliases");
		ARRAY_EACH(alias, &aliases.names)
			json_put_text(list, NULL, *alias);
	}
}

static void aliases_csv(struct buffer *out, const struct function_row *row)
{
	CLEANUP(alias_names_deinit)
	struct alias_names aliases = alias_names_of(row->aliases, row->symbol);
	CLEANUP(buffer_deinit) struct buffer list = {0};
	ARRAY_EACH(alias, &aliases.names)
		buffer_format(&list, "%s%s", list.count ? "|" : "", *alias);
	csv_text(out, buffer_text(&list));
}

static void functions_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(report->queries, &report->selection, &table);
	buffer_append_text(
		out,
		"name,object,self,total,self_percent,total_percent,page_bytes,inlined,aliases\n");
	ARRAY_EACH(row, &table.rows) {
		csv_text(out, row->name);
		csv_text(out, row->object_name);
		csv_count(out, row->self.samples);
		csv_count(out, row->total.samples);
		csv_real(out, units_share(row->self.period, table.all.period));
		csv_real(out, units_share(row->total.period, table.all.period));
		csv_count(out, row->page_bytes ? row->page_bytes : UNKNOWN);
		csv_text(out, row->inlined ? "true" : "false");
		aliases_csv(out, row);
		csv_end_row(out);
	}
}

const struct report_section functions_section = {"functions", functions_text, functions_json,
						 functions_csv};

static void call_lines(const struct report *report, struct buffer *out, const char *heading,
		       const struct call_row *rows, size_t count, size_t limit, struct weight total)
{
	CLEANUP(short_names_deinit) struct short_names names = {0};
	for (size_t index = 0; index < MIN(count, limit); index++)
		short_names_add(&names, rows[index].name, room_after(report, SHARE_COLUMNS));
	short_names_fit(&names);
	for (size_t index = 0; index < names.all.count; index++)
		buffer_format(
			out, "    %-9s %8s  %s\n", index ? "" : heading,
			units_percent(units_share(rows[index].weight.period, total.period)).text,
			short_names_text(&names, index));
	if (count > limit)
		buffer_format(out, "    %18s  and %s more\n", "", units_count(count - limit).text);
}

static void callers_text(const struct report *report, struct buffer *out)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(report->queries, &report->selection, &table);
	const size_t shown = MIN(table.rows.count, report->view ? report->row_limit
								: FUNCTIONS_WITH_CALLS_BY_DEFAULT);
	const size_t limit = report->view && report->row_limit == SIZE_MAX ? SIZE_MAX : CALLS_SHOWN;
	const size_t start = out->count;
	/* A long name is shortened as in the table of functions, which takes all of its rows. */
	size_t compared = shown;
	for (size_t index = 0; index < shown; index++)
		if (strlen(table.rows.items[index].name) > FUNCTION_NAME_COLUMNS)
			compared = MAX(shown, report->row_limit);
	CLEANUP(short_names_deinit)
	struct short_names names = function_table_short_names(&table, compared);
	for (size_t index = 0; index < shown; index++) {
		const struct function_row *row = &table.rows.items[index];
		CLEANUP(calls_deinit) struct calls calls;
		calls_query(report->queries, &report->selection, row->function, &calls);
		if (!calls.callers.count && !calls.callees.count)
			continue;
		buffer_format(out, "%s (", short_names_text(&names, index));
		text_append_safe(out, row->object_name, false);
		buffer_format(out, "): self %s, total %s\n",
			      units_percent(units_share(row->self.period, table.all.period)).text,
			      units_percent(units_share(row->total.period, table.all.period)).text);
		call_lines(report, out, "called by", calls.callers.items, calls.callers.count,
			   limit, calls.total);
		call_lines(report, out, "calls", calls.callees.items, calls.callees.count, limit,
			   calls.total);
	}
	if (report->view && shown && out->count == start)
		buffer_append_text(out, "These samples have no stacks. Record with --call-graph "
					"dwarf to see callers.\n");
}

static void callers_json(const struct report *report, json_object *root)
{
	CLEANUP(call_table_deinit) struct call_table table;
	call_table_query(report->queries, &report->selection, &table);
	json_object *rows = json_put_array(root, "callers");
	ARRAY_EACH(row, &table.rows) {
		json_object *item = json_put_object(rows, NULL);
		json_put_text(item, "name", row->callee.name_in_object);
		json_put_text(item, "object", row->callee.object_name);
		json_put_text(item, "caller", row->caller.name_in_object);
		json_put_text(item, "caller_object", row->caller.object_name);
		json_put_count(item, "samples", row->callee.weight.samples);
		json_put_real(item, "percent",
			      units_share(row->callee.weight.period, row->callee_total.period));
	}
}

static void callers_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(call_table_deinit) struct call_table table;
	call_table_query(report->queries, &report->selection, &table);
	buffer_append_text(out, "name,object,caller,caller_object,samples,percent\n");
	ARRAY_EACH(row, &table.rows) {
		csv_text(out, row->callee.name_in_object);
		csv_text(out, row->callee.object_name);
		csv_text(out, row->caller.name_in_object);
		csv_text(out, row->caller.object_name);
		csv_count(out, row->callee.weight.samples);
		csv_real(out, units_share(row->callee.weight.period, row->callee_total.period));
		csv_end_row(out);
	}
}

const struct report_section callers_section = {"callers", callers_text, callers_json, callers_csv};
