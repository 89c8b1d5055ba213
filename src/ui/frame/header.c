#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/text.h"
#include "ui/frame/state.h"

enum {
	ESSENTIAL = 9,
	MOST_ITEMS = 16
};

/* A row of facts. Where they do not all fit, the least important go. */
struct header_row {
	struct header_item {
		int importance;
		unsigned style;
		const char *before; /* What parts it from the last. */
		char text[256];
	} items[MOST_ITEMS];
	int count;
};

PRINTF_LIKE(5)
static void add(struct header_row *facts, int importance, unsigned style, const char *before,
		const char *format, ...)
{
	if (facts->count == MOST_ITEMS)
		return;
	struct header_item *fact = &facts->items[facts->count++];
	*fact = (struct header_item){.importance = importance, .style = style, .before = before};
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(fact->text, sizeof fact->text, format, arguments);
	va_end(arguments);
}

static int row_width(const struct header_row *facts, struct area line, int least_importance)
{
	int width = 0;
	for (const struct header_item *fact = facts->items; fact < facts->items + facts->count;
	     fact++)
		if (fact->importance >= least_importance)
			width += (width ? draw_width(line, fact->before) : 0) +
				 draw_width(line, fact->text);
	return width;
}

static void draw_row(const struct header_row *facts, struct area line)
{
	int least = 0;
	while (least < ESSENTIAL && row_width(facts, line, least) > line.width)
		least++;
	const int start = line.x;
	for (const struct header_item *fact = facts->items; fact < facts->items + facts->count;
	     fact++) {
		if (fact->importance < least)
			continue;
		draw_text(&line, STYLE_DIM, line.x > start ? fact->before : "");
		draw_text(&line, fact->style, fact->text);
	}
}

static struct label range_label(uint64_t from_ns, uint64_t to_ns)
{
	struct label label;
	const uint64_t hundredth_ns = 10 * NS_PER_MS;
	const bool on_tenths = from_ns / hundredth_ns % 10 == 0 && to_ns / hundredth_ns % 10 == 0;
	const int decimals =
		to_ns - from_ns >= NS_PER_S && (on_tenths || to_ns - from_ns >= 10 * NS_PER_S) ? 1
											       : 2;
	snprintf(label.text, sizeof label.text, "%.*f–%.*f s", decimals, (double)from_ns / 1e9,
		 decimals, (double)to_ns / 1e9);
	return label;
}

static void draw_state(const struct ui *ui, struct area *line)
{
	const struct summary *summary = &ui->summary;
	char reading[32] = "receiving";
	if (!isnan(ui->status.progress))
		snprintf(reading, sizeof reading, "reading %.0f %%", ui->status.progress * 100);
	if (ui->job_running && jobs_result_is_stale(ui))
		draw_at_end(line, STYLE_DIM, "… updating");
	else if (ui->paused)
		draw_at_end(line, STYLE_WARNING, "‖ paused");
	else if (ui->status.failed)
		draw_at_end(line, STYLE_BAD, "■ failed");
	else if (!ui->options.live)
		draw_at_end(line, STYLE_DIM, ui_scope(ui)->ended ? "recording" : reading);
	else if (summary->exited)
		draw_at_end(line, STYLE_WARNING, "■ target exited");
	else if (ui->status.ended)
		draw_at_end(line, STYLE_WARNING, "■ sampling ended");
	else if (summary->asleep)
		draw_at_end(line, STYLE_ACCENT, "○ live, asleep");
	else
		draw_at_end(line, STYLE_GOOD, "● live");
}

static void draw_range(const struct ui *ui, struct area *line)
{
	const struct summary *summary = &ui->summary;
	const struct label length = summary->duration_ns < 10 * NS_PER_S
					    ? units_duration(summary->duration_ns)
					    : units_clock(summary->duration_ns);
	char text[128];
	if (!summary->timed)
		return;
	if (ui->view_options.range_chosen)
		snprintf(text, sizeof text, "%s%s of %s", summary->cuts_merged ? "about " : "",
			 range_label(summary->from_ns, summary->to_ns).text, length.text);
	else if (summary->from_ns)
		snprintf(text, sizeof text, "%s %d s of %s", ui->paused ? "held" : "last",
			 (int)(RECENT_NS / NS_PER_S), length.text);
	else
		snprintf(text, sizeof text, "%s %s", ui_shows_recent(ui) ? "last" : "all",
			 units_duration(summary->to_ns).text);
	area_take_right(line, 3);
	draw_at_end(line, ui->view_options.range_chosen ? STYLE_MATCH : STYLE_PLAIN, text);
}

static void draw_target(const struct ui *ui, struct area line)
{
	const struct summary *summary = &ui->summary;
	draw_text(&line, STYLE_TAB, "ptop  ");
	if (!ui->has_summary)
		return;
	draw_state(ui, &line);
	if (line.width > 36)
		draw_range(ui, &line);
	area_take_right(&line, 2);
	struct header_row facts = {0};
	CLEANUP(buffer_deinit) struct buffer target = {0};
	buffer_append_text(&target, summary->target);
	/* The event matters more than the end of a long command line. */
	const int room = MAX(line.width - draw_width(line, summary->event_name) - 3, 12);
	if (draw_width(line, summary->target) > room) {
		target.count = text_fit(summary->target, (size_t)room - 1);
		buffer_append_text(&target, "…");
	}
	if (target.count)
		add(&facts, ESSENTIAL, STYLE_BOLD, "", "%s", buffer_text(&target));
	if (summary->process_count > 1)
		add(&facts, 3, STYLE_PLAIN, " · ", "%s processes",
		    units_count(summary->process_count).text);
	const bool many = summary->process_count > 1;
	if (summary->thread_count > (many ? summary->process_count : 0))
		add(&facts, many ? 2 : 3, STYLE_PLAIN, " · ", "%s thread%s",
		    units_count(summary->thread_count).text, summary->thread_count > 1 ? "s" : "");
	add(&facts, ESSENTIAL, STYLE_ACCENT, "   ", "%s", summary->event_name);
	if (summary->event_count > 1)
		add(&facts, 4, STYLE_DIM, " ", "(%u of %u)", summary->event + 1,
		    summary->event_count);
	if (summary->rate.text[0])
		add(&facts, 5, STYLE_PLAIN, " ", "%s", summary->rate.text);
	add(&facts, 1, STYLE_PLAIN, " · ", "%s", summary->call_graph);
	if (ui->view_options.inlined)
		add(&facts, 6, STYLE_MATCH, " · ", "inlined");
	if (ui->options.recording && !ui->status.sink_failed)
		add(&facts, 0, STYLE_PLAIN, " → ", "%s", ui->options.recording);
	draw_row(&facts, line);
}

static void draw_cpu(const struct summary *summary, struct area *line)
{
	const size_t merged = line->width >= 150 ? 1 : line->width >= 100 ? 2 : 4;
	double steps[SUMMARY_STEPS] = {0};
	double top = 100;
	if (isnan(summary->cpu_percent) || line->width < 60)
		return;
	for (size_t step = 0; step < SUMMARY_STEPS; step++) {
		steps[step / merged] += summary->cpu_steps[step] / (double)merged;
		top = fmax(top, steps[step / merged]);
	}
	draw_text(line, STYLE_DIM, "CPU ");
	draw_sparkline(line, STYLE_ACCENT, steps, SUMMARY_STEPS / merged, top);
	draw_format(line, STYLE_BOLD, " %3.0f %%   ", summary->cpu_percent);
}

static void draw_health(const struct ui *ui, struct area line)
{
	const struct summary *summary = &ui->summary;
	struct header_row facts = {0};
	draw_cpu(summary, &line);
	add(&facts, ESSENTIAL, STYLE_PLAIN, "", "%s sample%s",
	    units_count(summary->selected.samples).text, summary->selected.samples == 1 ? "" : "s");
	if (ui->status.sink_failed)
		add(&facts, ESSENTIAL, STYLE_BAD, " · ", "recording stopped");
	if (event_role(summary->kind)->total_word)
		add(&facts, ESSENTIAL, STYLE_PLAIN, " · ", "%s",
		    event_total(summary->kind, summary->selected.samples, summary->selected.period)
			    .text);
	if (summary->damaged)
		add(&facts, ESSENTIAL, STYLE_BAD, " · ", "file damaged");
	if (summary->lost != UNKNOWN)
		add(&facts, summary->lost ? ESSENTIAL : 3, summary->lost ? STYLE_BAD : STYLE_PLAIN,
		    " · ", "%s lost", units_count(summary->lost).text);
	if (summary->dropped && summary->dropped != UNKNOWN)
		add(&facts, ESSENTIAL, STYLE_BAD, " · ", "%s dropped",
		    units_count(summary->dropped).text);
	if (summary->throttled_ns && summary->throttled_ns != UNKNOWN)
		add(&facts, 7, STYLE_WARNING, " · ", "throttled %s",
		    units_duration(summary->throttled_ns).text);
	if (summary->hidden_kernel_percent >= 1)
		add(&facts, 6, STYLE_WARNING, " · ", "%s hidden in kernel",
		    units_part(summary->hidden_kernel_percent, 0).text);
	else if (ui->kernel_hidden)
		add(&facts, 4, STYLE_PLAIN, " · ", "kernel hidden");
	if (!isnan(summary->whole_stacks_percent)) {
		const bool poor = summary->whole_stacks_percent < 90;
		add(&facts, poor ? 7 : 2, poor ? STYLE_WARNING : STYLE_PLAIN, " · ",
		    "stacks %s whole", units_part(summary->whole_stacks_percent, 0).text);
	}
	if (!isnan(summary->cost_percent)) {
		const bool high = summary->cost_percent > COST_WARNING_PERCENT;
		add(&facts, high ? 8 : 1, high ? STYLE_BAD : STYLE_PLAIN, " · ", "cost ≈%s",
		    units_percent(summary->cost_percent).text);
	}
	draw_row(&facts, line);
}

static bool is_hidden(const struct ui *ui, const struct narrowing *narrowing)
{
	const struct narrowing *end = ui->narrowings.items + ui->narrowings.count;
	for (const struct narrowing *later = narrowing + 1; later < end; later++)
		if (!later->is_range && later->kind == narrowing->kind)
			return true;
	return narrowing->is_range;
}

static bool has_focus(const struct ui *ui)
{
	return ui->narrowings.count > (size_t)ui->view_options.range_chosen;
}

static void draw_focus(const struct ui *ui, struct area line)
{
	const struct view_options *view_options = &ui->view_options;
	struct header_row facts = {0};
	CLEANUP(buffer_deinit) struct buffer name = {0};
	if (has_focus(ui))
		add(&facts, ESSENTIAL, STYLE_DIM, "", "Focus");
	ARRAY_EACH(narrowing, &ui->narrowings) {
		if (is_hidden(ui, narrowing))
			continue;
		names_shorten(narrowing->name, (size_t)line.width / 2, &name);
		add(&facts, ESSENTIAL, STYLE_MATCH, facts.count > 1 ? " · " : " ", "%s %s",
		    focus_kind_name(narrowing->kind), buffer_text(&name));
	}
	if (view_options->has_baseline) {
		add(&facts, ESSENTIAL, STYLE_DIM, "   ", "%s",
		    view_options->difference ? "Difference from baseline" : "Baseline");
		add(&facts, ESSENTIAL, STYLE_MATCH, " ", "%s",
		    range_label(view_options->baseline_from_ns, view_options->baseline_to_ns).text);
	}
	add(&facts, 0, STYLE_DIM, "   ", "(Esc undoes)");
	draw_row(&facts, line);
}

int header_rows(const struct ui *ui)
{
	return ui_has_profile(ui) ? 2 + (has_focus(ui) || ui->view_options.has_baseline) : 0;
}

void header_draw(struct ui *ui, struct area area)
{
	if (!area.height)
		return;
	area_take_left(&area, 1);
	area_take_right(&area, 1);
	draw_target(ui, area_take_top(&area, 1));
	/* What narrows the figures matters more than the figures. */
	if (header_rows(ui) > 2)
		draw_focus(ui, area_take_bottom(&area, 1));
	if (ui->has_summary)
		draw_health(ui, area_take_top(&area, 1));
}
