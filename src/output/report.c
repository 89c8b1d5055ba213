#include "output/report.h"

#include "core/base/text.h"
#include "core/query/annotate/annotate.h"
#include "output/csv.h"
#include "output/sections.h"
#include "output/text_table.h"

bool report_needs_times(const struct report *report)
{
	return report->format == REPORT_TEXT && report->view == &timeline_section;
}

void report_paragraph(const struct report *report, const char *lead, const char *text,
		      struct buffer *out)
{
	buffer_append_text(out, lead);
	text_append_wrapped(out, text, strlen(lead), report->columns);
	buffer_append_text(out, "\n");
}

static struct table table_of(const struct report *report, const struct report_section *section)
{
	if (section->table)
		return section->table(report);
	struct table table = {0};
	section->query(report->queries, &report->selection, &table);
	return table;
}

static void section_text(const struct report *report, const struct report_section *section,
			 struct stream *stream)
{
	if (section->text) {
		section->text(report, stream);
		return;
	}
	CLEANUP(table_deinit) struct table table = table_of(report, section);
	text_table_write_with_rest(stream, table,
				   (struct text_options){.row_limit = report->row_limit});
}

static void section_json(const struct report *report, const struct report_section *section,
			 struct json *json)
{
	if (section->json) {
		section->json(report, json);
		return;
	}
	CLEANUP(table_deinit) struct table table = table_of(report, section);
	json_table(json, section->name, table);
}

/* A blank line comes before a section, unless it has nothing to say. */
static void add_paragraph(const struct report *report, const struct report_section *section,
			  struct stream *stream)
{
	buffer_append_text(&stream->text, "\n");
	const size_t start = stream_position(stream);
	section_text(report, section, stream);
	if (stream_position(stream) == start && stream->text.count)
		stream->text.count--;
}

static void write_text(const struct report *report, const struct report_section *chosen,
		       struct stream *stream)
{
	heading_text(report, stream);
	add_paragraph(report, &(struct report_section){.text = findings_text}, stream);
	add_paragraph(report, chosen ?: &functions_section, stream);
	if (chosen || report->grouping != GROUP_FUNCTIONS)
		return;
	add_paragraph(report, &callers_section, stream);
	add_paragraph(report, &pages_section, stream);
}

static void write_json(const struct report *report, const struct report_section *chosen,
		       struct stream *stream)
{
	struct json json = json_start(stream);
	heading_json(report, &json);
	if (chosen && chosen != &findings_section)
		section_json(report, chosen, &json);
	for (size_t index = 0; report->sections(index); index++)
		if (!chosen || report->sections(index) == &findings_section)
			section_json(report, report->sections(index), &json);
	json_finish(&json);
}

bool report_write(const struct report *report, struct stream *stream, struct error *error)
{
	struct report annotated = *report;
	if (report->annotate &&
	    !annotate_find(report->queries, &report->selection, report->annotate, report->row_limit,
			   &annotated.annotated_function, error))
		return false;
	report = &annotated;
	const struct report_section *chosen = report->annotate ? &annotate_section : report->view;
	if (report->format == REPORT_TEXT) {
		write_text(report, chosen, stream);
	} else if (report->format == REPORT_JSON) {
		write_json(report, chosen, stream);
	} else {
		CLEANUP(table_deinit)
		struct table table = table_of(report, chosen ?: &functions_section);
		csv_table(stream, table);
	}
	return true;
}
