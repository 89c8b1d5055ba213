#include "core/query/findings/findings.h"

#include "core/query/findings/checks.h"

/* A notice from a recording fills a record at most. */
#define LONGEST_WARNING_BYTES (64 * KIB)

const struct finding_names FINDING_KINDS[FINDING_KIND_COUNT] = {
	[FINDING_ASLEEP] = {"asleep", "Blocked time"},
	[FINDING_BLOCKED] = {"blocked", "Blocked time"},
	[FINDING_PREEMPTED] = {"preempted", "Waiting for a CPU"},
	[FINDING_SMALL_PAGES] = {"small-pages", "Code on small pages"},
	[FINDING_HIDDEN_KERNEL] = {"hidden-kernel", "Hidden kernel time"},
	[FINDING_UNSAMPLED] = {"unsampled", "Unsampled time"},
	[FINDING_LOST] = {"lost", "Lost samples"},
	[FINDING_THROTTLED] = {"throttled", "Throttling"},
	[FINDING_COST] = {"cost", "High cost"},
	[FINDING_NO_SYMBOLS] = {"no-symbols", "Missing symbols"},
	[FINDING_STACKS] = {"incomplete-stacks", "Incomplete stacks"},
	[FINDING_FEW_SAMPLES] = {"few-samples", "Too few samples"},
};

static struct cell_value kind_of(const void *finding)
{
	return cell_of_text(FINDING_KINDS[((const struct finding *)finding)->kind].key);
}

static struct cell_value manual_section_of(const void *finding)
{
	return cell_of_text(FINDING_KINDS[((const struct finding *)finding)->kind].manual_section);
}

#define FINDING(field) .offset = offsetof(struct finding, field)
const struct column FINDING_COLUMNS[] = {
	{"kind", NULL, COLUMN_TEXT, .compute = kind_of},
	{"title", NULL, COLUMN_CHARS, FINDING(title)},
	{"evidence", NULL, COLUMN_CHARS, FINDING(evidence)},
	{"next_step", NULL, COLUMN_CHARS, FINDING(next_step)},
	{"manual_section", NULL, COLUMN_TEXT, .compute = manual_section_of},
	{0},
};

struct finding *checks_add_finding(struct checks *checks, enum finding_kind kind, double percent)
{
	ARRAY_PUSH(&checks->findings->ranked, (struct finding){kind, percent});
	return ARRAY_LAST(&checks->findings->ranked);
}

void checks_warn(struct checks *checks, bool covered, const char *format, ...)
{
	char text[LONGEST_WARNING_BYTES];
	FORMAT_INTO(text, format);
	ARRAY_PUSH(&checks->findings->warnings, (struct warning){covered, memory_copy_text(text)});
}

static int compare_findings(const void *first_finding, const void *second_finding)
{
	const struct finding *first = first_finding;
	const struct finding *second = second_finding;
	return COMPARE(second->percent, first->percent) ?: COMPARE(first->kind, second->kind) ?: COMPARE(first->object, second->object);
}

void findings_query(struct queries *queries, const struct selection *selection,
		    struct findings *findings)
{
	struct checks checks = {.queries = queries,
				.profile = queries->profile,
				.selection = selection,
				.findings = findings};
	*findings = (struct findings){0};
	summary_query(queries, selection, &checks.summary);
	ARRAY_EACH(notice, &queries->profile->notices)
		checks_warn(&checks, false, "%s", *notice);
	checks_run_on_target(&checks);
	checks_run_on_trust(&checks);
	ARRAY_SORT(&findings->ranked, compare_findings);
}

void findings_deinit(struct findings *findings)
{
	ARRAY_EACH(warning, &findings->warnings)
		free(warning->text);
	ARRAY_FREE(&findings->warnings);
	ARRAY_FREE(&findings->ranked);
}

void findings_drop_covered(struct findings *findings)
{
	ARRAY_EACH(warning, &findings->warnings)
		if (warning->covered)
			free(warning->text);
	ARRAY_KEEP_IF(warning, &findings->warnings, !warning->covered);
}
