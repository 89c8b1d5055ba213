#include "output/functions.h"

#include "core/base/text.h"
#include "core/query/functions.h"
#include "core/query/hottest.h"
#include "output/csv.h"
#include "output/json.h"

enum {
	WIDEST_NAME_COLUMN = 44,
	CALLS_SHOWN = 5,
	FUNCTIONS_WITH_CALLS_BY_DEFAULT = 3
};

static size_t name_column_width(const struct function_table *table, size_t shown)
{
	size_t width = strlen("Function");
	for (size_t index = 0; index < shown; index++)
		width = MAX(width, strlen(table->rows.items[index].name));
	return MIN(width, WIDEST_NAME_COLUMN);
}

/* Every wait has the same leaf, so the table of functions says little by itself. */
static void waits_text(const struct report *report, struct buffer *out)
{
	struct hottest hottest;
	hottest_query(report->queries, &report->selection, &hottest);
	buffer_format(out, "%8s %10s  Waits in\n", "Share", "Time");
	for (size_t index = 0; index < MIN(hottest.count, report->row_limit); index++) {
		const struct hot_function *hot = &hottest.functions[index];
		buffer_format(out, "%8s %10s  ",
			      units_percent(units_share(hot->period, hottest.all.period)).text,
			      units_duration(hot->period).text);
		text_append_safe(out, hot->name, false);
		buffer_append_text(out, "\n");
	}
	buffer_append_text(out, "\n");
}

static void functions_text(const struct report *report, struct buffer *out)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(report->queries, &report->selection, &table);
	if (!table.rows.count)
		return;
	if (selection_is_off_cpu(report->queries->profile, &report->selection))
		waits_text(report, out);
	const size_t shown = MIN(table.rows.count, report->row_limit);
	const size_t width = name_column_width(&table, shown);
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
		text_append_padded(out, row->name, width);
		buffer_append_text(out, "  ");
		text_append_safe(out, row->object_name, false);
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
	}
}

static void functions_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(report->queries, &report->selection, &table);
	buffer_append_text(out, "name,object,self,total,self_percent,total_percent,page_bytes\n");
	ARRAY_EACH(row, &table.rows) {
		csv_text(out, row->name);
		csv_text(out, row->object_name);
		csv_count(out, row->self.samples);
		csv_count(out, row->total.samples);
		csv_real(out, units_share(row->self.period, table.all.period));
		csv_real(out, units_share(row->total.period, table.all.period));
		csv_count(out, row->page_bytes ? row->page_bytes : UNKNOWN);
		csv_end_row(out);
	}
}

const struct report_section functions_section = {"functions", functions_text, functions_json,
						 functions_csv};

static void call_lines(struct buffer *out, const char *heading, const struct call_row *rows,
		       size_t count, size_t limit, struct weight total)
{
	for (size_t index = 0; index < MIN(count, limit); index++) {
		buffer_format(
			out, "    %-9s %8s  ", index ? "" : heading,
			units_percent(units_share(rows[index].weight.period, total.period)).text);
		text_append_safe(out, rows[index].name, false);
		buffer_append_text(out, "\n");
	}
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
	for (size_t index = 0; index < shown; index++) {
		const struct function_row *row = &table.rows.items[index];
		CLEANUP(calls_deinit) struct calls calls;
		calls_query(report->queries, &report->selection, row->function, &calls);
		if (!calls.callers.count && !calls.callees.count)
			continue;
		text_append_safe(out, row->name, false);
		buffer_append_text(out, " (");
		text_append_safe(out, row->object_name, false);
		buffer_format(out, "): self %s, total %s\n",
			      units_percent(units_share(row->self.period, table.all.period)).text,
			      units_percent(units_share(row->total.period, table.all.period)).text);
		call_lines(out, "called by", calls.callers.items, calls.callers.count, limit,
			   calls.total);
		call_lines(out, "calls", calls.callees.items, calls.callees.count, limit,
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
		json_put_text(item, "name", row->callee.name);
		json_put_text(item, "object", row->callee.object_name);
		json_put_text(item, "caller", row->caller.name);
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
		csv_text(out, row->callee.name);
		csv_text(out, row->callee.object_name);
		csv_text(out, row->caller.name);
		csv_text(out, row->caller.object_name);
		csv_count(out, row->callee.weight.samples);
		csv_real(out, units_share(row->callee.weight.period, row->callee_total.period));
		csv_end_row(out);
	}
}

const struct report_section callers_section = {"callers", callers_text, callers_json, callers_csv};
