#include "output/report.h"

#include "core/query/annotate/annotate.h"
#include "output/activity.h"
#include "output/annotate.h"
#include "output/functions.h"
#include "output/heading.h"
#include "output/json.h"
#include "output/pages.h"
#include "output/trust.h"

static const struct report_section *const SECTIONS[] = {
	&functions_section, &callers_section,  &pages_section,    &timeline_section,
	&threads_section,   &overhead_section, &findings_section,
};

const char *report_view_name(size_t index)
{
	return index < COUNT_OF(SECTIONS) ? SECTIONS[index]->name : NULL;
}

static const struct report_section *chosen_section(const struct report *report)
{
	for (size_t index = 0; report->view && index < COUNT_OF(SECTIONS); index++)
		if (strcmp(SECTIONS[index]->name, report->view) == 0)
			return SECTIONS[index];
	return NULL;
}

bool report_needs_times(const struct report *report)
{
	return report->format == REPORT_TEXT && chosen_section(report) == &timeline_section;
}

/* A section with nothing to say leaves no gap. */
static void add_paragraph(const struct report *report,
			  void (*text)(const struct report *, struct buffer *), struct buffer *out)
{
	const size_t start = out->count;
	buffer_append_text(out, "\n");
	text(report, out);
	if (out->count == start + 1)
		out->count = start;
}

static void write_text(const struct report *report, const struct report_section *chosen,
		       struct buffer *out)
{
	heading_text(report, out);
	add_paragraph(report, findings_text, out);
	if (chosen) {
		add_paragraph(report, chosen->text, out);
		return;
	}
	add_paragraph(report, functions_section.text, out);
	add_paragraph(report, callers_section.text, out);
	add_paragraph(report, pages_section.text, out);
}

static void write_json(const struct report *report, const struct report_section *chosen,
		       struct buffer *out)
{
	json_object *root = json_object_new_object();
	heading_json(report, root);
	totals_json(report, root);
	if (chosen)
		chosen->json(report, root);
	for (size_t index = 0; !chosen && index < COUNT_OF(SECTIONS); index++)
		SECTIONS[index]->json(report, root);
	findings_json(report, root);
	json_finish(root, out);
}

bool report_write(const struct report *report, struct buffer *out, struct error *error)
{
	struct report annotated = *report;
	if (report->annotate &&
	    !annotate_find(report->queries, &report->selection, report->annotate, report->row_limit,
			   &annotated.annotated_function, error))
		return false;
	report = &annotated;
	const struct report_section *chosen =
		report->annotate ? &annotate_section : chosen_section(report);
	if (report->format == REPORT_JSON)
		write_json(report, chosen, out);
	else if (report->format == REPORT_CSV)
		(chosen ? chosen : &functions_section)->csv(report, out);
	else
		write_text(report, chosen, out);
	return true;
}
