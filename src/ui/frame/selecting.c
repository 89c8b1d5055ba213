#include "ui/frame/state.h"

#define SHORTEST_RANGE_NS (10 * NS_PER_MS)

static bool is_recent(const struct view_options *view_options, bool running)
{
	return !view_options->range_chosen && (view_options->span == SPAN_RECENT ||
					       (view_options->span == SPAN_AUTOMATIC && running));
}

bool ui_shows_recent(const struct ui *ui)
{
	return is_recent(&ui->view_options, ui_is_running(ui));
}

void view_options_range(const struct view_options *view_options, uint64_t now_ns, bool running,
			uint64_t *from_ns, uint64_t *to_ns)
{
	*to_ns = view_options->range_chosen ? MIN(view_options->selection.to_ns, now_ns) : now_ns;
	*from_ns = view_options->range_chosen ? MIN(view_options->selection.from_ns, *to_ns) : 0;
	if (is_recent(view_options, running) && now_ns > RECENT_NS + 1)
		*from_ns = now_ns - 1 - RECENT_NS;
}

const char *focus_kind_name(enum focus_kind kind)
{
	static const char *const NAMES[] = {
		[FOCUS_FUNCTION] = "function",
		[FOCUS_OBJECT] = "object",
		[FOCUS_PROCESS] = "process",
		[FOCUS_THREAD] = "thread",
		[FOCUS_CPU] = "CPU",
		[FOCUS_CODE_PAGE_SIZE] = "code pages",
		[FOCUS_DATA_PAGE_SIZE] = "data pages",
	};
	return NAMES[kind];
}

static void narrow(struct selection *selection, const struct narrowing *narrowing)
{
	switch (narrowing->kind) {
	case FOCUS_FUNCTION:
		selection->function = (uint32_t)narrowing->value;
		break;
	case FOCUS_OBJECT:
		selection->object = (uint32_t)narrowing->value;
		break;
	case FOCUS_PROCESS:
		selection->process = (uint32_t)narrowing->value;
		break;
	case FOCUS_THREAD:
		selection->thread = (uint32_t)narrowing->value;
		break;
	case FOCUS_CPU:
		selection->cpu = (int32_t)narrowing->value;
		break;
	case FOCUS_CODE_PAGE_SIZE:
		selection->code_page_bytes = narrowing->value;
		break;
	case FOCUS_DATA_PAGE_SIZE:
		selection->data_page_bytes = narrowing->value;
		break;
	}
}

/* A later focus of one kind hides an earlier one, until it is undone. */
static void apply_narrowings(struct ui *ui)
{
	struct selection selection = selection_all();
	selection.event = ui->view_options.selection.event;
	selection.from_ns = ui->view_options.selection.from_ns;
	selection.to_ns = ui->view_options.selection.to_ns;
	ui->view_options.range_chosen = false;
	ARRAY_EACH(narrowing, &ui->narrowings) {
		if (narrowing->is_range)
			ui->view_options.range_chosen = true;
		else
			narrow(&selection, narrowing);
	}
	ui->view_options.selection = selection;
	jobs_outdate_all(ui, OUTCOME_RELOAD);
}

void ui_focus(struct ui *ui, enum focus_kind kind, uint64_t value, const char *name)
{
	bool active = false;
	ARRAY_EACH(narrowing, &ui->narrowings)
		if (!narrowing->is_range && narrowing->kind == kind)
			active = narrowing->value == value;
	if (active)
		return;
	ARRAY_PUSH(
		&ui->narrowings,
		(struct narrowing){.kind = kind, .value = value, .name = memory_copy_text(name)});
	apply_narrowings(ui);
}

size_t ui_focus_depth(const struct ui *ui)
{
	return ui->narrowings.count;
}

static void forget_range(struct ui *ui)
{
	size_t kept = 0;
	ARRAY_EACH(narrowing, &ui->narrowings)
		if (!narrowing->is_range)
			ui->narrowings.items[kept++] = *narrowing;
	ui->narrowings.count = kept;
	apply_narrowings(ui);
}

void ui_choose_range(struct ui *ui, uint64_t from_ns, uint64_t to_ns)
{
	forget_range(ui);
	ARRAY_PUSH(&ui->narrowings, (struct narrowing){.is_range = true});
	ui->view_options.selection.from_ns = from_ns;
	ui->view_options.selection.to_ns = to_ns;
	apply_narrowings(ui);
}

void ui_set_baseline(struct ui *ui, uint64_t from_ns, uint64_t to_ns)
{
	ui->view_options.has_baseline = true;
	ui->view_options.baseline_from_ns = from_ns;
	ui->view_options.baseline_to_ns = to_ns;
	jobs_outdate_all(ui, OUTCOME_RELOAD);
	ui_say(ui, STYLE_GOOD, "Baseline marked. Move to another range, then press d to compare.");
}

void selecting_undo(struct ui *ui)
{
	if (ui->narrowings.count) {
		free(ARRAY_LAST(&ui->narrowings)->name);
		ui->narrowings.count--;
	} else if (ui->view_options.difference) {
		ui->view_options.difference = false;
	} else if (ui->view_options.has_baseline) {
		ui->view_options.has_baseline = false;
	} else {
		return;
	}
	apply_narrowings(ui);
}

/* A round number, between a thirtieth and a third of the run. */
static uint64_t first_step_ns(uint64_t run_ns)
{
	uint64_t step_ns = SHORTEST_RANGE_NS;
	while (step_ns <= run_ns / 30)
		step_ns *= 10;
	return step_ns;
}

static void step(struct ui *ui, bool later, uint64_t from_ns, uint64_t to_ns)
{
	const uint64_t now_ns = ui->now_ns;
	const struct selection *chosen = &ui->view_options.selection;
	/* The last step may be cut short by the end of the run, which must not shrink the next. */
	const uint64_t width_ns = ui->view_options.range_chosen && chosen->to_ns != UNKNOWN
					  ? chosen->to_ns - chosen->from_ns
					  : to_ns - from_ns;
	if (from_ns == 0 && to_ns == now_ns) {
		const uint64_t step_ns = first_step_ns(now_ns);
		from_ns = later ? 0 : now_ns - MIN(step_ns + 1, now_ns);
		ui_choose_range(ui, from_ns, from_ns + step_ns);
	} else if (!later && from_ns == 0) {
		ui_say(ui, STYLE_PLAIN, "This is the start of the run.");
	} else if (!later) {
		from_ns -= MIN(width_ns, from_ns);
		ui_choose_range(ui, from_ns, from_ns + width_ns);
	} else if (to_ns + 1 < now_ns) {
		ui_choose_range(ui, to_ns, to_ns + width_ns);
	} else if (ui_is_running(ui)) {
		forget_range(ui);
	} else {
		ui_say(ui, STYLE_PLAIN, "This is the end of the run.");
	}
}

static void zoom(struct ui *ui, bool in, uint64_t from_ns, uint64_t to_ns)
{
	const uint64_t width_ns = to_ns - from_ns;
	if (in && width_ns / 2 < SHORTEST_RANGE_NS) {
		ui_say(ui, STYLE_PLAIN, "The range is as short as it gets.");
	} else if (in) {
		ui_choose_range(ui, from_ns + width_ns / 4, to_ns - width_ns / 4);
	} else if (width_ns >= ui->now_ns / 2) {
		ui->view_options.span = SPAN_WHOLE;
		forget_range(ui);
	} else {
		const uint64_t wider_ns = MAX(width_ns * 2, SHORTEST_RANGE_NS);
		from_ns -= MIN(from_ns, width_ns / 2);
		from_ns = MIN(from_ns, ui->now_ns - MIN(wider_ns, ui->now_ns));
		ui_choose_range(ui, from_ns, from_ns + wider_ns);
	}
}

static void toggle_difference(struct ui *ui)
{
	if (!ui->view_options.has_baseline) {
		ui_say(ui, STYLE_WARNING, "There is no baseline yet. Press b to mark this range.");
		return;
	}
	ui->view_options.difference = !ui->view_options.difference;
	jobs_outdate_all(ui, OUTCOME_RELOAD);
	/* A cursor left on a steady function would scroll the largest changes out of sight. */
	if (ui->view_options.difference && ui_view(ui) != VIEW_FUNCTIONS)
		ui->pending_reset = VIEW_FUNCTIONS;
	if (ui->view_options.difference && ui_view(ui) != VIEW_FLAME)
		ui_open(ui, VIEW_FUNCTIONS);
}

static void next_event(struct ui *ui)
{
	const uint32_t chosen = ui->view_options.selection.event;
	if (ui->summary.event_count < 2) {
		ui_say(ui, STYLE_PLAIN, "This run has one event. Add others with -e or --off-cpu.");
		return;
	}
	ui->event_found = true;
	ui->view_options.selection.event =
		((chosen == NO_ID ? ui->summary.event : chosen) + 1) % ui->summary.event_count;
	jobs_outdate_all(ui, OUTCOME_RELOAD);
}

static void act_on_time(struct ui *ui, enum action action)
{
	uint64_t from_ns = 0;
	uint64_t to_ns = 0;
	view_options_range(&ui->view_options, ui->now_ns, ui_is_running(ui), &from_ns, &to_ns);
	if (ui->has_summary && !ui->summary.timed) {
		ui_say(ui, STYLE_WARNING, "These samples have no times, so there are no ranges.");
	} else if (action == ACTION_WHOLE_RUN) {
		const bool whole = !ui->view_options.range_chosen && !ui_shows_recent(ui);
		ui->view_options.span = whole ? SPAN_RECENT : SPAN_WHOLE;
		forget_range(ui);
	} else if (action == ACTION_BASELINE) {
		ui_set_baseline(ui, from_ns, to_ns);
	} else if (action == ACTION_EARLIER || action == ACTION_LATER) {
		step(ui, action == ACTION_LATER, from_ns, to_ns);
	} else {
		zoom(ui, action == ACTION_ZOOM_IN, from_ns, to_ns);
	}
}

void selecting_act(struct ui *ui, enum action action)
{
	switch (action) {
	case ACTION_WHOLE_RUN:
	case ACTION_BASELINE:
	case ACTION_EARLIER:
	case ACTION_LATER:
	case ACTION_ZOOM_IN:
	case ACTION_ZOOM_OUT:
		act_on_time(ui, action);
		break;
	case ACTION_DIFFERENCE:
		toggle_difference(ui);
		break;
	case ACTION_EVENT:
		next_event(ui);
		break;
	case ACTION_INLINED:
		ui->view_options.inlined = !ui->view_options.inlined;
		jobs_outdate_all(ui, OUTCOME_RELOAD);
		ui_say(ui, STYLE_PLAIN, "%s",
		       ui->view_options.inlined
			       ? "Inlined functions are frames now, where there is debug info."
			       : "Inlined functions count as their callers again.");
		break;
	default:
		break;
	}
}
