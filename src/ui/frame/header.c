#include "ui/frame/header.h"

#include <math.h>

#include "core/base/text.h"
#include "ui/widgets/widgets.h"

enum {
	ESSENTIAL = 9,
	MOST_ITEMS = 16
};

/* A row of items. Where they do not all fit, the least important go. */
struct header_row {
	struct header_item {
		int importance;
		unsigned style;
		const char *before; /* What separates it from the item before. */
		char text[256];
	} items[MOST_ITEMS];
	int count;
};

PRINTF_LIKE(5)
static void add(struct header_row *row, int importance, unsigned style, const char *before,
		const char *format, ...)
{
	if (row->count == MOST_ITEMS)
		return;
	struct header_item *item = &row->items[row->count++];
	*item = (struct header_item){.importance = importance, .style = style, .before = before};
	FORMAT_INTO(item->text, format);
}

static int row_width(const struct header_row *row, struct area line, int least_importance)
{
	int width = 0;
	for (const struct header_item *item = row->items; item < row->items + row->count; item++)
		if (item->importance >= least_importance)
			width += (width ? draw_width(line, item->before) : 0) +
				 draw_width(line, item->text);
	return width;
}

static void draw_row(const struct header_row *row, struct area line)
{
	int least = 0;
	while (least < ESSENTIAL && row_width(row, line, least) > line.width)
		least++;
	const int start = line.x;
	for (const struct header_item *item = row->items; item < row->items + row->count; item++) {
		if (item->importance < least)
			continue;
		draw_text(&line, STYLE_DIM, line.x > start ? item->before : "");
		draw_text(&line, item->style, item->text);
	}
}

static struct label range_label(uint64_t from_ns, uint64_t to_ns)
{
	const uint64_t hundredth_ns = 10 * NS_PER_MS;
	const bool on_tenths = from_ns / hundredth_ns % 10 == 0 && to_ns / hundredth_ns % 10 == 0;
	const int decimals = to_ns - from_ns >= (on_tenths ? 1 : 10) * NS_PER_S ? 1 : 2;
	return label_of("%.*f–%.*f s", decimals, (double)from_ns / 1e9, decimals,
			(double)to_ns / 1e9);
}

static void draw_state(const struct ui_status *status, struct area *line)
{
	const struct summary *summary = &status->summary;
	const struct label reading = label_of("reading %.0f %%", status->worker.progress * 100);
	if (status->job_running && status->outdated)
		draw_at_end(line, STYLE_DIM, "… updating");
	else if (status->paused)
		draw_at_end(line, STYLE_WARNING, "‖ paused");
	else if (status->worker.failed)
		draw_at_end(line, STYLE_BAD, "■ failed");
	else if (!status->live && status->complete)
		draw_at_end(line, STYLE_DIM, "recording");
	else if (!status->live)
		draw_at_end(line, STYLE_DIM,
			    isnan(status->worker.progress) ? "receiving" : reading.text);
	else if (summary->exited)
		draw_at_end(line, STYLE_WARNING, "■ target exited");
	else if (status->worker.ended || status->worker.source_ended)
		draw_at_end(line, STYLE_WARNING, "■ sampling ended");
	else if (summary->asleep)
		draw_at_end(line, STYLE_ACCENT, "○ live, asleep");
	else
		draw_at_end(line, STYLE_GOOD, "● live");
}

static void draw_range(const struct ui_status *status, const struct focus *focus, struct area *line)
{
	const struct summary *summary = &status->summary;
	const struct label length = summary->duration_ns < 10 * NS_PER_S
					    ? units_duration(summary->duration_ns)
					    : units_clock(summary->duration_ns);
	struct sentence text;
	if (focus->options.range_chosen)
		text = sentence_of("%s%s of %s", summary->cuts_merged ? "about " : "",
				   range_label(summary->from_ns, summary->to_ns).text, length.text);
	else if (summary->from_ns)
		text = sentence_of("%s %d s of %s", status->paused ? "held" : "last",
				   (int)(RECENT_NS / NS_PER_S), length.text);
	else
		text = sentence_of("%s %s", focus_shows_recent(focus) ? "last" : "all",
				   units_duration(summary->to_ns).text);
	area_take_right(line, 3);
	draw_at_end(line, focus->options.range_chosen ? STYLE_MATCH : STYLE_PLAIN, text.text);
}

static void draw_target(const struct ui_status *status, const struct focus *focus, struct area line)
{
	const struct summary *summary = &status->summary;
	draw_text(&line, STYLE_TAB, "ptop  ");
	if (!status->has_summary)
		return;
	draw_state(status, &line);
	if (summary->timed && line.width > 36)
		draw_range(status, focus, &line);
	area_take_right(&line, 2);
	struct header_row row = {0};
	/* The event matters more than the end of a long command line. */
	const int room = MAX(line.width - draw_width(line, summary->event_name) - 3, 12);
	if (draw_width(line, summary->target) > room)
		add(&row, ESSENTIAL, STYLE_BOLD, "", "%.*s…",
		    (int)text_fit(summary->target, (size_t)room - 1), summary->target);
	else if (summary->target[0])
		add(&row, ESSENTIAL, STYLE_BOLD, "", "%s", summary->target);
	if (summary->process_count > 1)
		add(&row, 3, STYLE_PLAIN, " · ", "%s processes",
		    units_count(summary->process_count).text);
	const bool many = summary->process_count > 1;
	if (summary->thread_count > (many ? summary->process_count : 0))
		add(&row, many ? 2 : 3, STYLE_PLAIN, " · ", "%s thread%s",
		    units_count(summary->thread_count).text, summary->thread_count > 1 ? "s" : "");
	add(&row, ESSENTIAL, STYLE_ACCENT, "   ", "%s", summary->event_name);
	if (summary->event_count > 1)
		add(&row, 4, STYLE_DIM, " ", "(%u of %u)", summary->event + 1,
		    summary->event_count);
	if (summary->rate.text[0])
		add(&row, 5, STYLE_PLAIN, " ", "%s", summary->rate.text);
	add(&row, 1, STYLE_PLAIN, " · ", "%s", summary->call_graph);
	if (focus->options.inlined)
		add(&row, 6, STYLE_MATCH, " · ", "inlined");
	if (status->recording && !status->worker.sink_error)
		add(&row, 0, STYLE_PLAIN, " → ", "%s", status->recording);
	draw_row(&row, line);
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

static void draw_figures(const struct ui_status *status, struct area line)
{
	const struct summary *summary = &status->summary;
	struct header_row row = {0};
	draw_cpu(summary, &line);
	add(&row, ESSENTIAL, STYLE_PLAIN, "", "%s sample%s",
	    units_count(summary->selected.samples).text, summary->selected.samples == 1 ? "" : "s");
	if (status->worker.sink_error)
		add(&row, ESSENTIAL, STYLE_BAD, " · ", "recording stopped");
	if (event_role(summary->kind)->total_word)
		add(&row, ESSENTIAL, STYLE_PLAIN, " · ", "%s",
		    event_total(summary->kind, summary->selected.samples, summary->selected.period)
			    .text);
	if (summary->damaged)
		add(&row, ESSENTIAL, STYLE_BAD, " · ", "file damaged");
	if (summary->lost != UNKNOWN)
		add(&row, summary->lost ? ESSENTIAL : 3, summary->lost ? STYLE_BAD : STYLE_PLAIN,
		    " · ", "%s lost", units_count(summary->lost).text);
	if (summary->dropped && summary->dropped != UNKNOWN)
		add(&row, ESSENTIAL, STYLE_BAD, " · ", "%s dropped",
		    units_count(summary->dropped).text);
	if (summary->throttled_ns && summary->throttled_ns != UNKNOWN)
		add(&row, 7, STYLE_WARNING, " · ", "throttled %s",
		    units_duration(summary->throttled_ns).text);
	if (summary->hidden_kernel_percent >= 1)
		add(&row, 6, STYLE_WARNING, " · ", "%s hidden in kernel",
		    units_part(summary->hidden_kernel_percent, 0).text);
	else if (summary->excludes_kernel)
		add(&row, 4, STYLE_PLAIN, " · ", "kernel hidden");
	if (!isnan(summary->whole_stacks_percent)) {
		const bool poor = summary->whole_stacks_percent < 90;
		add(&row, poor ? 7 : 2, poor ? STYLE_WARNING : STYLE_PLAIN, " · ",
		    "stacks %s whole", units_part(summary->whole_stacks_percent, 0).text);
	}
	if (!isnan(summary->cost_percent)) {
		const bool high = summary->cost_percent > COST_WARNING_PERCENT;
		add(&row, high ? 8 : 1, high ? STYLE_BAD : STYLE_PLAIN, " · ", "cost ≈%s",
		    units_percent(summary->cost_percent).text);
	}
	draw_row(&row, line);
}

static bool is_overridden(const struct focus *focus, const struct narrowing *narrowing)
{
	const struct narrowing *end = focus->narrowings.items + focus->narrowings.count;
	for (const struct narrowing *later = narrowing + 1; later < end; later++)
		if (later->kind == narrowing->kind)
			return true;
	return false;
}

static bool has_focus(const struct focus *focus)
{
	return focus->narrowings.count > (size_t)focus->options.range_chosen;
}

static void draw_focus(const struct focus *focus, struct area line)
{
	const struct view_options *options = &focus->options;
	struct header_row row = {0};
	CLEANUP(buffer_deinit) struct buffer name = {0};
	if (has_focus(focus))
		add(&row, ESSENTIAL, STYLE_DIM, "", "Focus");
	ARRAY_EACH(narrowing, &focus->narrowings) {
		if (narrowing->kind == FOCUS_RANGE || is_overridden(focus, narrowing))
			continue;
		names_shorten(narrowing->name, (size_t)line.width / 2, &name);
		add(&row, ESSENTIAL, STYLE_MATCH, row.count > 1 ? " · " : " ", "%s %s",
		    focus_kind_name(narrowing->kind), buffer_text(&name));
	}
	if (options->has_baseline) {
		add(&row, ESSENTIAL, STYLE_DIM, "   ", "%s",
		    options->difference ? "Difference from baseline" : "Baseline");
		add(&row, ESSENTIAL, STYLE_MATCH, " ", "%s",
		    range_label(options->baseline.from_ns, options->baseline.to_ns).text);
	}
	add(&row, 0, STYLE_DIM, "   ", "(Esc undoes)");
	draw_row(&row, line);
}

int header_rows(const struct ui_status *status, const struct focus *focus)
{
	return status->has_profile ? 2 + (has_focus(focus) || focus->options.has_baseline) : 0;
}

void header_draw(const struct ui_status *status, const struct focus *focus, struct area area)
{
	if (!area.height)
		return;
	area = area_inset(area, 1, 1);
	draw_target(status, focus, area_take_top(&area, 1));
	/* With room for only one more row, the focus comes before the figures. */
	if (header_rows(status, focus) > 2)
		draw_focus(focus, area_take_bottom(&area, 1));
	if (status->has_summary)
		draw_figures(status, area_take_top(&area, 1));
}
