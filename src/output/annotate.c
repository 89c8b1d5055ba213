/* `ptop report --annotate FUNCTION`. In text it is a listing, with what is cold folded away. */
#include "core/base/text.h"
#include "core/query/annotate/listing.h"
#include "output/sections.h"

enum {
	HOTTEST_SHOWN = 5
};

static struct annotation annotation_for(const struct report *report)
{
	struct annotation annotation;
	annotate_query(report->queries, &report->selection, report->annotated_function,
		       &annotation);
	return annotation;
}

static void append_share(struct buffer *out, struct weight part, struct weight whole)
{
	buffer_format(out, "%8s ",
		      part.period ? units_percent(units_share(part.period, whole.period)).text
				  : "");
}

static void append_shares(struct buffer *out, const struct annotation *annotation,
			  const struct code_heat *heat)
{
	append_share(out, heat->self, annotation->heat.self);
	append_share(out, heat->total, annotation->heat.total);
	buffer_append_text(out, " ");
}

/* The first is the annotated function's. The others make it keep what tells it from them. */
static struct short_names title_names(const struct report *report,
				      const struct annotation *annotation)
{
	struct short_names names = {0};
	short_names_add(&names, annotation->name, report->columns);
	if (strlen(annotation->name) > report->columns) {
		ARRAY_EACH(function, &report->queries->profile->code.functions)
			short_names_add(&names, function->name, report->columns);
	}
	short_names_fit(&names);
	return names;
}

static void append_title(const struct report *report, const struct annotation *annotation,
			 struct buffer *out)
{
	const struct code_heat *heat = &annotation->heat;
	CLEANUP(short_names_deinit) struct short_names names = title_names(report, annotation);
	AUTO_FREE char *title = memory_format(
		"%s (%s): self %s (%s samples), total %s (%s). Shares below are of these.",
		short_names_text(&names, 0), annotation->object_name,
		units_percent(units_share(heat->self.period, annotation->all.period)).text,
		units_count(heat->self.samples).text,
		units_percent(units_share(heat->total.period, annotation->all.period)).text,
		units_count(heat->total.samples).text);
	report_paragraph(report, "", title, out);
	for (size_t kind = 0; kind < ANNOTATION_NOTICE_COUNT; kind++)
		if (annotation->notices[kind])
			report_paragraph(report, "", annotation->notices[kind], out);
}

static void append_hottest(const struct annotation *annotation, struct stream *stream)
{
	struct buffer *out = &stream->text;
	size_t count = 0;
	AUTO_FREE struct annotated_line *lines = annotation_hot_lines(annotation, &count);
	if (count)
		buffer_format(out, "\n%8s %8s  Hottest lines\n", "Self", "Total");
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t index = 0; index < MIN(count, HOTTEST_SHOWN); index++) {
		text.count = 0;
		listing_line_with_place(&lines[index], &text);
		append_shares(out, annotation, &lines[index].heat);
		text_append_safe(out, buffer_text(&text), false);
		stream_end_line(stream);
	}
}

static void annotate_text(const struct report *report, struct stream *stream)
{
	struct buffer *out = &stream->text;
	CLEANUP(annotation_deinit) struct annotation annotation = annotation_for(report);
	append_title(report, &annotation, out);
	append_hottest(&annotation, stream);

	const struct listing_options options = {.unfolded = report->row_limit == SIZE_MAX};
	struct listing_rows rows;
	listing_rows_build(&annotation, &options, "", &rows);
	buffer_format(out, "\n%8s %8s  %s\n", "Self", "Total",
		      annotation.has_text ? "Source, with the hot instructions" : "Instructions");
	CLEANUP(buffer_deinit) struct buffer text = {0};
	bool folded = false;
	ARRAY_EACH(row, &rows.rows) {
		append_shares(out, &annotation, &row->heat);
		if (row->kind == ROW_LINE)
			buffer_format(out, "%*u  ", rows.number_columns,
				      annotation.lines.items[row->index].number);
		else if (rows.number_columns)
			buffer_format(out, "%*s  ", rows.number_columns, "");
		for (uint32_t level = 0; level < row->depth; level++)
			buffer_append_text(out, "| ");
		text.count = 0;
		listing_row_text(&annotation, &rows, row, &text);
		text_append_safe(out, buffer_text(&text), false);
		stream_end_line(stream);
		folded |= row->kind == ROW_FOLD;
	}
	if (folded)
		buffer_append_text(out, "\n--limit 0 lists every line and instruction.\n");
	ARRAY_FREE(&rows.rows);
}

static void annotate_json(const struct report *report, struct json *json)
{
	CLEANUP(annotation_deinit) struct annotation annotation = annotation_for(report);
	CLEANUP(table_deinit) struct table lines = annotation_line_table(&annotation);
	CLEANUP(table_deinit) struct table instructions = annotation_instruction_table(&annotation);
	json_open(json, "annotate", '{');
	json_value(json, "name", cell_of_text(annotation.name));
	json_value(json, "object", cell_of_text(annotation.object_name));
	json_value(json, "self", cell_of_count(annotation.heat.self.samples));
	json_value(json, "total", cell_of_count(annotation.heat.total.samples));
	json_value(json, "event", cell_of_text(annotation.event_name));
	json_value(json, "may_skid", cell_of_bool(annotation.notices[ANNOTATION_SKID]));
	json_value(json, "source_changed",
		   cell_of_bool(annotation.notices[ANNOTATION_SOURCE_CHANGED]));
	json_open(json, "notices", '[');
	for (size_t kind = 0; kind < ANNOTATION_NOTICE_COUNT; kind++)
		if (annotation.notices[kind])
			json_value(json, NULL, cell_of_text(annotation.notices[kind]));
	json_close(json, ']');
	json_table(json, "lines", lines);
	json_table(json, "instructions", instructions);
	json_close(json, '}');
}

static struct table instructions_table(const struct report *report)
{
	CLEANUP(annotation_deinit) struct annotation annotation = annotation_for(report);
	return annotation_instruction_table(&annotation);
}

const struct report_section annotate_section = {"annotate", .table = instructions_table,
						.text = annotate_text, .json = annotate_json};
