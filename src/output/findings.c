/* What stands out in a profile, and the warnings on what limits it. */
#include "core/query/findings/findings.h"

#include "output/sections.h"

void findings_text(const struct report *report, struct stream *stream)
{
	struct buffer *out = &stream->text;
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(report->queries, &report->selection, &findings);
	size_t number = 0;
	if (findings.ranked.count)
		buffer_append_text(out, "Findings\n");
	ARRAY_EACH(finding, &findings.ranked) {
		AUTO_FREE char *what =
			memory_format("%s. %s", finding->title.text, finding->evidence.text);
		AUTO_FREE char *next =
			memory_format("%s See \"%s\" in ptop-analysis(7).", finding->next_step.text,
				      FINDING_KINDS[finding->kind].manual_section);
		report_paragraph(report, sentence_of("%3zu. ", ++number).text, what, out);
		report_paragraph(report, "     Next: ", next, out);
	}
	findings_drop_covered(&findings);
	buffer_append_text(out, number && findings.warnings.count ? "\n" : "");
	ARRAY_EACH(warning, &findings.warnings)
		report_paragraph(report, "Warning: ", warning->text, out);
}

/* The findings themselves are at the top of every text report. */
static void none_text(const struct report *report, struct stream *stream)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(report->queries, &report->selection, &findings);
	if (!findings.ranked.count)
		buffer_append_text(&stream->text, "Nothing stands out.\n");
}

static void findings_json(const struct report *report, struct json *json)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(report->queries, &report->selection, &findings);
	json_table(json, "findings", TABLE_OF(FINDING_COLUMNS, &findings.ranked, 0));
	json_open(json, "warnings", '[');
	ARRAY_EACH(warning, &findings.warnings)
		json_value(json, NULL, cell_of_text(warning->text));
	json_close(json, ']');
}

static void ranked_query(struct queries *queries, const struct selection *selection,
			 struct table *table)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(queries, selection, &findings);
	*table = TABLE_OF(FINDING_COLUMNS, &findings.ranked, 0);
	findings.ranked.items = NULL; /* The table owns them now. */
}

const struct report_section findings_section = {"findings", ranked_query, .text = none_text,
						.json = findings_json};
