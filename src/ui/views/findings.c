/* The Findings view: a list of what stands out, with the evidence for the selected one. */
#include "core/query/findings/findings.h"

#include <stdio.h>

#include "ui/panes/panes.h"
#include "ui/views/views.h"

enum {
	LABEL_COLUMNS = 10,
	READABLE_COLUMNS = 110
};

#define HEALTHY "Nothing stands out: this profile looks sound."

/* Where each finding's evidence can be seen. */
static const struct view *const EVIDENCE[FINDING_KIND_COUNT] = {
	[FINDING_ASLEEP] = &THREADS_VIEW,         [FINDING_BLOCKED] = &THREADS_VIEW,
	[FINDING_PREEMPTED] = &THREADS_VIEW,      [FINDING_SMALL_PAGES] = &PAGES_VIEW,
	[FINDING_HIDDEN_KERNEL] = &OVERHEAD_VIEW, [FINDING_LOST] = &OVERHEAD_VIEW,
	[FINDING_THROTTLED] = &OVERHEAD_VIEW,     [FINDING_COST] = &OVERHEAD_VIEW,
	[FINDING_NO_SYMBOLS] = &FUNCTIONS_VIEW,   [FINDING_STACKS] = &FLAME_VIEW,
	[FINDING_FEW_SAMPLES] = &TIMELINE_VIEW,   [FINDING_UNSAMPLED] = &THREADS_VIEW,
};

static void query(struct queries *queries, const struct view_scope *scope, const void *state,
		  void *result)
{
	struct findings *findings = result;
	(void)state;
	findings_query(queries, &scope->selection, findings);
	findings_drop_covered(findings);
}

static void release(void *result)
{
	findings_deinit(result);
}

/* The first thing that this view would say, so that nobody has to think of looking here. */
static void advise(struct queries *queries, const struct view_scope *scope, struct advice *advice)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(queries, &scope->selection, &findings);
	/* Every run has few samples at first. */
	ARRAY_EACH(finding, &findings.ranked)
		if ((scope->ended || finding->kind != FINDING_FEW_SAMPLES) &&
		    !advice->finding_count++)
			snprintf(advice->text, sizeof advice->text, "%s", finding->title.text);
	ARRAY_EACH(warning, &findings.warnings)
		if (!advice->text[0] && !warning->covered)
			snprintf(advice->text, sizeof advice->text, "%s", warning->text);
}

/* The warnings follow the findings in one list. */
static uint64_t key_of(const void *items, size_t index)
{
	const struct findings *findings = items;
	if (index >= findings->ranked.count)
		return map_pair(FINDING_KIND_COUNT, (uint32_t)(index - findings->ranked.count));
	return map_pair(findings->ranked.items[index].kind, findings->ranked.items[index].object);
}

static struct rows rows_of(const struct findings *findings)
{
	return (struct rows){findings, findings->ranked.count + findings->warnings.count,
			     .key = key_of};
}

static void draw_row(struct area line, const struct findings *findings, size_t index)
{
	if (index >= findings->ranked.count) {
		draw_text(&line, STYLE_WARNING, "Note  ");
		draw_text(&line, STYLE_PLAIN,
			  findings->warnings.items[index - findings->ranked.count].text);
		return;
	}
	draw_format(&line, STYLE_DIM, "%3zu.  ", index + 1);
	draw_text(&line, STYLE_BOLD, findings->ranked.items[index].title.text);
	draw_gap(&line, 2);
	if (line.width > READABLE_COLUMNS / 2)
		draw_text(&line, STYLE_DIM, findings->ranked.items[index].evidence.text);
}

static void draw_details(const struct view_context *view, struct area area,
			 const struct findings *findings, size_t index)
{
	const struct finding *finding =
		index < findings->ranked.count ? &findings->ranked.items[index] : NULL;
	draw_rule(&area, finding ? finding->title.text : "Note");
	area = area_inset(area, LIST_MARGIN, 1);
	area.width = MIN(area.width, READABLE_COLUMNS);
	if (!finding) {
		draw_wrapped(&area, STYLE_PLAIN,
			     findings->warnings.items[index - findings->ranked.count].text);
		return;
	}
	const int gap = area.height >= 12;
	draw_labelled(&area, LABEL_COLUMNS, "Evidence", STYLE_PLAIN, finding->evidence.text);
	area_take_top(&area, gap);
	draw_labelled(&area, LABEL_COLUMNS, "Next", STYLE_PLAIN, finding->next_step.text);
	area_take_top(&area, gap);
	draw_labelled(&area, LABEL_COLUMNS, "Manual", STYLE_PLAIN,
		      sentence_of("\"%s\" in ptop-analysis(7). Press m to read it.",
				  FINDING_KINDS[finding->kind].manual_section)
			      .text);
	footer_hint(view->footer, ACTION_ENTER,
		    sentence_of("see it in %s", EVIDENCE[finding->kind]->name).text);
	footer_hint(view->footer, ACTION_MANUAL, "manual");
}

static void draw(const struct view_context *view, struct area area)
{
	const struct findings *findings = view->result;
	const struct rows rows = rows_of(findings);
	struct list *list = view->state;
	if (!rows.count) {
		draw_empty(area, HEALTHY " Functions (1) and Flame (2) show where the time goes.");
		return;
	}
	if (!findings->ranked.count)
		draw_line(area_take_top(&area, 1), STYLE_GOOD, "  " HEALTHY);
	const struct area top =
		area_take_top(&area, (int)MIN(rows.count, (size_t)MAX(area.height / 2, 1)));
	for (size_t index = list_layout(list, rows, top); index < list->end; index++)
		draw_row(list_row(list, index), findings, index);
	area_take_top(&area, area.height >= 12);
	draw_details(view, area, findings, list->index);
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	const struct findings *findings = view->result;
	const struct rows rows = rows_of(findings);
	const size_t index = list_cursor(view->state, rows);
	const bool enters = list_enters(view->state, rows, input);
	if (index >= findings->ranked.count || (!enters && input->action != ACTION_MANUAL))
		return list_move(view->state, rows, input) ? OUTCOME_REDRAW : OUTCOME_IGNORED;
	const enum finding_kind kind = findings->ranked.items[index].kind;
	if (enters)
		view_open(view, EVIDENCE[kind], NULL);
	else
		view_open(view, &MANUAL_VIEW, FINDING_KINDS[kind].manual_section);
	return OUTCOME_REDRAW;
}

const struct view FINDINGS_VIEW = {
	.name = "Findings",
	.state_size = sizeof(struct list),
	.result_size = sizeof(struct findings),
	.query = query,
	.release = release,
	.advise = advise,
	.draw = draw,
	.act = act,
};
