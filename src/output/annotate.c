#include "output/annotate.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/short_names.h"
#include "core/base/text.h"
#include "core/query/annotate/rows.h"
#include "output/csv.h"
#include "output/json.h"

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

static double self_share(const struct annotation *annotation, const struct code_heat *heat)
{
	return units_share(heat->self.period, annotation->heat.self.period);
}

static double total_share(const struct annotation *annotation, const struct code_heat *heat)
{
	return units_share(heat->total.period, annotation->heat.total.period);
}

static void append_shares(struct buffer *out, const struct annotation *annotation,
			  const struct code_heat *heat)
{
	buffer_format(out, "%8s %8s  ",
		      heat->self.period ? units_percent(self_share(annotation, heat)).text : "",
		      heat->total.period ? units_percent(total_share(annotation, heat)).text : "");
}

static void end_line(struct buffer *out)
{
	while (out->items[out->count - 1] == ' ')
		out->count--;
	buffer_append_text(out, "\n");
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
	text_append_wrapped(out, title, 0, report->columns);
	buffer_append_text(out, "\n");
	for (size_t kind = 0; kind < ANNOTATION_NOTICE_COUNT; kind++)
		if (annotation->notices[kind]) {
			text_append_wrapped(out, annotation->notices[kind], 0, report->columns);
			buffer_append_text(out, "\n");
		}
}

static void append_hottest(const struct annotation *annotation, struct buffer *out)
{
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
		end_line(out);
	}
}

static void annotate_text(const struct report *report, struct buffer *out)
{
	CLEANUP(annotation_deinit) struct annotation annotation = annotation_for(report);
	append_title(report, &annotation, out);
	append_hottest(&annotation, out);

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
		end_line(out);
		folded |= row->kind == ROW_FOLD;
	}
	if (folded)
		buffer_append_text(out, "\n--limit 0 lists every line and instruction.\n");
	ARRAY_FREE(&rows.rows);
}

static struct label address_of(const struct annotated_instruction *instruction)
{
	struct label label;
	snprintf(label.text, sizeof label.text, "0x%" PRIx64, instruction->address);
	return label;
}

static const struct annotated_line *line_of(const struct annotation *annotation,
					    const struct annotated_instruction *instruction)
{
	static const struct annotated_line NO_LINE = {0};
	return instruction->line == NO_ID ? &NO_LINE : &annotation->lines.items[instruction->line];
}

static void put_place(json_object *item, const struct annotation *annotation,
		      const struct annotated_line *line, const struct code_heat *heat)
{
	json_put_text(item, "file", line->file);
	json_put_count(item, "line", line->number ? line->number : UNKNOWN);
	json_put_text(item, "inlined", line->depth ? line->function : NULL);
	json_put_count(item, "self", heat->self.samples);
	json_put_count(item, "total", heat->total.samples);
	json_put_real(item, "self_percent", self_share(annotation, heat));
	json_put_real(item, "total_percent", total_share(annotation, heat));
}

static void annotate_json(const struct report *report, json_object *root)
{
	CLEANUP(annotation_deinit) struct annotation annotation = annotation_for(report);
	json_object *section = json_put_object(root, "annotate");
	json_put_text(section, "name", annotation.name);
	json_put_text(section, "object", annotation.object_name);
	json_put_count(section, "self", annotation.heat.self.samples);
	json_put_count(section, "total", annotation.heat.total.samples);
	json_put_text(section, "event", annotation.event_name);
	json_put_bool(section, "may_skid", annotation.notices[ANNOTATION_SKID]);
	json_put_bool(section, "source_changed", annotation.notices[ANNOTATION_SOURCE_CHANGED]);
	json_object *notices = json_put_array(section, "notices");
	for (size_t kind = 0; kind < ANNOTATION_NOTICE_COUNT; kind++)
		if (annotation.notices[kind])
			json_put_text(notices, NULL, annotation.notices[kind]);

	size_t count = 0;
	AUTO_FREE struct annotated_line *hot = annotation_hot_lines(&annotation, &count);
	json_object *lines = json_put_array(section, "lines");
	for (size_t index = 0; index < count; index++) {
		json_object *item = json_put_object(lines, NULL);
		json_put_text(item, "text", hot[index].text);
		put_place(item, &annotation, &hot[index], &hot[index].heat);
	}
	json_object *instructions = json_put_array(section, "instructions");
	ARRAY_EACH(instruction, &annotation.instructions) {
		json_object *item = json_put_object(instructions, NULL);
		json_put_text(item, "address", address_of(instruction).text);
		json_put_text(item, "text", instruction->text);
		put_place(item, &annotation, line_of(&annotation, instruction), &instruction->heat);
	}
}

static void annotate_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(annotation_deinit) struct annotation annotation = annotation_for(report);
	buffer_append_text(out, "address,instruction,file,line,inlined,source,self,total,"
				"self_percent,total_percent\n");
	ARRAY_EACH(instruction, &annotation.instructions) {
		const struct annotated_line *line = line_of(&annotation, instruction);
		csv_text(out, address_of(instruction).text);
		csv_text(out, instruction->text);
		csv_text(out, line->file);
		csv_count(out, line->number ? line->number : UNKNOWN);
		csv_text(out, line->depth ? line->function : NULL);
		csv_text(out, line->text ? line->text + strspn(line->text, " ") : NULL);
		csv_count(out, instruction->heat.self.samples);
		csv_count(out, instruction->heat.total.samples);
		csv_real(out, self_share(&annotation, &instruction->heat));
		csv_real(out, total_share(&annotation, &instruction->heat));
		csv_end_row(out);
	}
}

const struct report_section annotate_section = {"annotate", annotate_text, annotate_json,
						annotate_csv};
