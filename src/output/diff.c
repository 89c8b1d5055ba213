#include "output/diff.h"

#include "core/base/text.h"
#include "core/symbols/elf/aliases.h"
#include "output/csv.h"
#include "output/json.h"

enum {
	NARROWEST_NAME_COLUMN = 32
};

static void side_text(struct buffer *out, const char *heading, const struct diff_side *side,
		      struct weight all)
{
	buffer_format(out, "%-8s", heading);
	text_append_safe(out, side->path, false);
	buffer_format(out, ": %s samples", units_count(all.samples).text);
	if (!event_role(side->kind)->imported) {
		buffer_append_text(out, " of ");
		text_append_safe(out, side->event_name, false);
	}
	if (side->duration_ns != UNKNOWN)
		buffer_format(out, " in %s", units_duration(side->duration_ns).text);
	if (side->lost && side->lost != UNKNOWN)
		buffer_format(out, ", %s lost", units_count(side->lost).text);
	if (side->dropped)
		buffer_format(out, ", %s dropped by ptop", units_count(side->dropped).text);
	buffer_append_text(out, "\n");
}

static void change_text(struct buffer *out, struct change change)
{
	buffer_format(out, "%+7.1f %c", change.points, change.within_noise ? '~' : ' ');
}

static void write_text(const struct diff_report *report, struct buffer *out)
{
	const struct diff_table *table = &report->table;
	side_text(out, "Before", &report->before, table->all_before);
	side_text(out, "After", &report->after, table->all_after);
	buffer_append_text(out, "Shares of each run, and their change in points. ~ marks one "
				"within sampling noise.\n\n");
	const size_t shown = MIN(table->rows.count, report->row_limit);
	CLEANUP(short_names_deinit) struct short_names names = {0};
	for (size_t index = 0; index < shown; index++)
		short_names_add(&names, table->rows.items[index].name, FUNCTION_NAME_COLUMNS);
	short_names_fit(&names);
	const size_t width = MAX(short_names_width(&names), NARROWEST_NAME_COLUMN);
	buffer_format(out, "%8s %8s %7s   %7s    %-*s  Object\n", "Before", "After", "Self",
		      "Total", (int)width, "Function");
	for (const struct diff_row *row = table->rows.items; row < table->rows.items + shown;
	     row++) {
		buffer_format(out, "%8s %8s ", units_percent(row->self.before_percent).text,
			      units_percent(row->self.after_percent).text);
		change_text(out, row->self);
		buffer_append_text(out, " ");
		change_text(out, row->total);
		buffer_append_text(out, "  ");
		text_append_padded(out, short_names_text(&names, (size_t)(row - table->rows.items)),
				   width);
		buffer_append_text(out, "  ");
		text_append_safe(out, row->object_name, false);
		aliases_append_note(out, row->aliases, row->symbol, FUNCTION_NAME_COLUMNS);
		buffer_append_text(out, "\n");
	}
	if (shown < table->rows.count)
		buffer_format(out, "%s more function%s changed less; --limit 0 lists them all.\n",
			      units_count(table->rows.count - shown).text,
			      table->rows.count - shown == 1 ? "" : "s");
}

static void side_json(json_object *item, const struct diff_side *side, struct weight all)
{
	json_put_text(item, "path", side->path);
	json_put_text(item, "event", side->event_name);
	json_put_count(item, "duration_ns", side->duration_ns);
	json_put_count(item, "samples", all.samples);
	json_put_count(item, "period", all.period);
	json_put_count(item, "lost", side->lost);
	json_put_count(item, "dropped", side->dropped);
}

static void change_json(json_object *item, struct change change, struct weight before,
			struct weight after)
{
	json_put_count(item, "before", before.samples);
	json_put_count(item, "after", after.samples);
	json_put_real(item, "before_percent", change.before_percent);
	json_put_real(item, "after_percent", change.after_percent);
	json_put_real(item, "points", change.points);
	json_put_real(item, "noise_points", change.noise_points);
	json_put_bool(item, "within_noise", change.within_noise);
}

static void write_json(const struct diff_report *report, struct buffer *out)
{
	json_object *root = json_object_new_object();
	json_put_count(root, "schema", 1);
	side_json(json_put_object(root, "before"), &report->before, report->table.all_before);
	side_json(json_put_object(root, "after"), &report->after, report->table.all_after);
	json_object *rows = json_put_array(root, "functions");
	ARRAY_EACH(row, &report->table.rows) {
		json_object *item = json_put_object(rows, NULL);
		json_put_text(item, "name", row->name);
		json_put_text(item, "object", row->object_name);
		change_json(json_put_object(item, "self"), row->self, row->self_before,
			    row->self_after);
		change_json(json_put_object(item, "total"), row->total, row->total_before,
			    row->total_after);
	}
	json_finish(root, out);
}

static void change_csv(struct buffer *out, struct change change)
{
	csv_real(out, change.before_percent);
	csv_real(out, change.after_percent);
	csv_real(out, change.points);
	csv_text(out, change.within_noise ? "true" : "false");
}

static void write_csv(const struct diff_report *report, struct buffer *out)
{
	buffer_append_text(
		out,
		"name,object,self_before_percent,self_after_percent,self_points,self_within_noise,"
		"total_before_percent,total_after_percent,total_points,total_within_noise\n");
	ARRAY_EACH(row, &report->table.rows) {
		csv_text(out, row->name);
		csv_text(out, row->object_name);
		change_csv(out, row->self);
		change_csv(out, row->total);
		csv_end_row(out);
	}
}

void diff_write(const struct diff_report *report, struct buffer *out)
{
	if (report->format == REPORT_JSON)
		write_json(report, out);
	else if (report->format == REPORT_CSV)
		write_csv(report, out);
	else
		write_text(report, out);
}
