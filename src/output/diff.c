#include "output/diff.h"

#include "core/base/text.h"
#include "output/csv.h"
#include "output/text_table.h"

static void side_text(struct buffer *out, const char *heading, const struct diff_side *side)
{
	buffer_format(out, "%-8s", heading);
	text_append_safe(out, side->path, false);
	buffer_format(out, ": %s samples", units_count(side->all.samples).text);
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

static void write_text(const struct diff_report *report, struct table rows, struct stream *stream)
{
	struct buffer *out = &stream->text;
	side_text(out, "Before", &report->before);
	side_text(out, "After", &report->after);
	buffer_append_text(out, "Shares of each run, and their change in points. ~ marks one "
				"within sampling noise.\n\n");
	const size_t rest = text_table_write(stream, rows,
					     (struct text_options){.row_limit = report->row_limit});
	if (rest)
		buffer_format(out, "%s more function%s changed less; --limit 0 lists them all.\n",
			      units_count(rest).text, rest == 1 ? "" : "s");
}

static void write_json(const struct diff_report *report, struct table rows, struct stream *stream)
{
	struct json json = json_start(stream);
	json_object(&json, "before", TABLE_OF_ROW(DIFF_SIDE_COLUMNS, &report->before));
	json_object(&json, "after", TABLE_OF_ROW(DIFF_SIDE_COLUMNS, &report->after));
	json_table(&json, "functions", rows);
	json_finish(&json);
}

void diff_write(const struct diff_report *report, struct stream *stream)
{
	const struct table rows = TABLE_OF(DIFF_COLUMNS, &report->table.rows, 0);
	if (report->format == REPORT_JSON)
		write_json(report, rows, stream);
	else if (report->format == REPORT_CSV)
		csv_table(stream, rows);
	else
		write_text(report, rows, stream);
}
