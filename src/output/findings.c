#include "core/query/findings/findings.h"

#include "core/base/text.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/trust.h"

static void paragraph(const struct report *report, const char *lead, const char *text,
		      struct buffer *out)
{
	buffer_append_text(out, lead);
	text_append_wrapped(out, text, strlen(lead), report->columns);
	buffer_append_text(out, "\n");
}

void findings_text(const struct report *report, struct buffer *out)
{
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
				      finding_manual_section(finding->kind));
		paragraph(report, sentence_of("%3zu. ", ++number).text, what, out);
		paragraph(report, "     Next: ", next, out);
	}
	findings_drop_covered(&findings);
	buffer_append_text(out, number && findings.warnings.count ? "\n" : "");
	ARRAY_EACH(warning, &findings.warnings)
		paragraph(report, "Warning: ", warning->text, out);
}

/* The findings themselves are at the top of every text report. */
static void findings_only_text(const struct report *report, struct buffer *out)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(report->queries, &report->selection, &findings);
	if (!findings.ranked.count)
		buffer_append_text(out, "Nothing stands out.\n");
}

void findings_json(const struct report *report, json_object *root)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(report->queries, &report->selection, &findings);
	json_object *list = json_put_array(root, "findings");
	ARRAY_EACH(finding, &findings.ranked) {
		json_object *item = json_put_object(list, NULL);
		json_put_text(item, "kind", finding_key(finding->kind));
		json_put_text(item, "title", finding->title.text);
		json_put_text(item, "evidence", finding->evidence.text);
		json_put_text(item, "next_step", finding->next_step.text);
		json_put_text(item, "manual_section", finding_manual_section(finding->kind));
	}
	list = json_put_array(root, "warnings");
	ARRAY_EACH(warning, &findings.warnings)
		json_put_text(list, NULL, warning->text);
}

static void findings_only_json(const struct report *report, json_object *root)
{
	(void)report;
	(void)root;
}

static void findings_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(report->queries, &report->selection, &findings);
	buffer_append_text(out, "kind,title,evidence,next_step,manual_section\n");
	ARRAY_EACH(finding, &findings.ranked) {
		csv_text(out, finding_key(finding->kind));
		csv_text(out, finding->title.text);
		csv_text(out, finding->evidence.text);
		csv_text(out, finding->next_step.text);
		csv_text(out, finding_manual_section(finding->kind));
		csv_end_row(out);
	}
}

const struct report_section findings_section = {"findings", findings_only_text, findings_only_json,
						findings_csv};
