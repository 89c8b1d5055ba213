#include "ui/frame/focus.h"

#define SHORTEST_RANGE_NS (10 * NS_PER_MS)

void focus_deinit(struct focus *focus)
{
	ARRAY_EACH(narrowing, &focus->narrowings)
		free(narrowing->name);
	ARRAY_FREE(&focus->narrowings);
}

static bool is_recent(const struct view_options *options, bool running)
{
	return !options->range_chosen &&
	       (options->span == SPAN_RECENT || (options->span == SPAN_AUTOMATIC && running));
}

bool focus_shows_recent(const struct focus *focus)
{
	return is_recent(&focus->options, status_is_running(focus->status));
}

struct range view_options_range(const struct view_options *options, uint64_t now_ns, bool running)
{
	if (options->range_chosen) {
		const uint64_t to_ns = MIN(options->selection.to_ns, now_ns);
		return (struct range){MIN(options->selection.from_ns, to_ns), to_ns};
	}
	const bool cut = is_recent(options, running) && now_ns > RECENT_NS + 1;
	return (struct range){cut ? now_ns - 1 - RECENT_NS : 0, now_ns};
}

#define MEMBER(name) offsetof(struct selection, name), sizeof(((struct selection *)0)->name)
static const struct {
	const char *name;
	size_t offset; /* These two are of its member in the selection. */
	size_t bytes;
} KINDS[] = {
	[FOCUS_RANGE] = {.name = "range"},
	[FOCUS_FUNCTION] = {"function", MEMBER(function)},
	[FOCUS_OBJECT] = {"object", MEMBER(object)},
	[FOCUS_PROCESS] = {"process", MEMBER(process)},
	[FOCUS_THREAD] = {"thread", MEMBER(thread)},
	[FOCUS_CPU] = {"CPU", MEMBER(cpu)},
	[FOCUS_CODE_PAGE_SIZE] = {"code pages", MEMBER(code_page_bytes)},
	[FOCUS_DATA_PAGE_SIZE] = {"data pages", MEMBER(data_page_bytes)},
};

const char *focus_kind_name(enum focus_kind kind)
{
	return KINDS[kind].name;
}

/* A later focus of one kind hides an earlier one, until it is undone. */
static void apply_narrowings(struct focus *focus)
{
	struct selection selection = selection_all();
	selection.event = focus->options.selection.event;
	selection.from_ns = focus->options.selection.from_ns;
	selection.to_ns = focus->options.selection.to_ns;
	focus->options.range_chosen = false;
	ARRAY_EACH(narrowing, &focus->narrowings) {
		void *member = (char *)&selection + KINDS[narrowing->kind].offset;
		if (narrowing->kind == FOCUS_RANGE)
			focus->options.range_chosen = true;
		else if (KINDS[narrowing->kind].bytes == sizeof(uint32_t))
			*(uint32_t *)member = (uint32_t)narrowing->value;
		else
			*(uint64_t *)member = narrowing->value;
	}
	focus->options.selection = selection;
	focus->changed = true;
}

void focus_narrow(struct focus *focus, enum focus_kind kind, uint64_t value, const char *name)
{
	bool active = false;
	ARRAY_EACH(narrowing, &focus->narrowings)
		if (narrowing->kind == kind)
			active = narrowing->value == value;
	if (active)
		return;
	ARRAY_PUSH(&focus->narrowings, (struct narrowing){kind, value, memory_copy_text(name)});
	apply_narrowings(focus);
}

static void forget_range(struct focus *focus)
{
	ARRAY_KEEP_IF(narrowing, &focus->narrowings, narrowing->kind != FOCUS_RANGE);
	apply_narrowings(focus);
}

void focus_choose_range(struct focus *focus, uint64_t from_ns, uint64_t to_ns)
{
	forget_range(focus);
	ARRAY_PUSH(&focus->narrowings, (struct narrowing){.kind = FOCUS_RANGE});
	focus->options.selection.from_ns = from_ns;
	focus->options.selection.to_ns = to_ns;
	apply_narrowings(focus);
}

void focus_set_baseline(struct focus *focus, struct range range)
{
	focus->options.has_baseline = true;
	focus->options.baseline = range;
	focus->changed = true;
	message_set(focus->message, STYLE_GOOD,
		    "Baseline marked. Move to another range, then press d to compare.");
}

void focus_undo(struct focus *focus)
{
	if (focus->narrowings.count) {
		free(ARRAY_LAST(&focus->narrowings)->name);
		focus->narrowings.count--;
	} else if (focus->options.difference) {
		focus->options.difference = false;
	} else if (focus->options.has_baseline) {
		focus->options.has_baseline = false;
	} else {
		return;
	}
	apply_narrowings(focus);
}

/* A round number, between a thirtieth and a third of the run. */
static uint64_t first_step_ns(uint64_t run_ns)
{
	uint64_t step_ns = SHORTEST_RANGE_NS;
	while (step_ns <= run_ns / 30)
		step_ns *= 10;
	return step_ns;
}

static void step(struct focus *focus, bool later, uint64_t from_ns, uint64_t to_ns)
{
	const uint64_t now_ns = focus->status->now_ns;
	const struct selection *chosen = &focus->options.selection;
	/* The last step may be cut short by the end of the run, which must not shrink the next. */
	const uint64_t width_ns = focus->options.range_chosen && chosen->to_ns != UNKNOWN
					  ? chosen->to_ns - chosen->from_ns
					  : to_ns - from_ns;
	if (from_ns == 0 && to_ns == now_ns) {
		const uint64_t step_ns = first_step_ns(now_ns);
		from_ns = later ? 0 : now_ns - MIN(step_ns + 1, now_ns);
		focus_choose_range(focus, from_ns, from_ns + step_ns);
	} else if (!later && from_ns == 0) {
		message_set(focus->message, STYLE_PLAIN, "This is the start of the run.");
	} else if (!later) {
		from_ns -= MIN(width_ns, from_ns);
		focus_choose_range(focus, from_ns, from_ns + width_ns);
	} else if (to_ns + 1 < now_ns) {
		focus_choose_range(focus, to_ns, to_ns + width_ns);
	} else if (status_is_running(focus->status)) {
		forget_range(focus);
	} else {
		message_set(focus->message, STYLE_PLAIN, "This is the end of the run.");
	}
}

static void zoom(struct focus *focus, bool in, uint64_t from_ns, uint64_t to_ns)
{
	const uint64_t now_ns = focus->status->now_ns;
	const uint64_t width_ns = to_ns - from_ns;
	if (in && width_ns / 2 < SHORTEST_RANGE_NS) {
		message_set(focus->message, STYLE_PLAIN, "The range is as short as it gets.");
	} else if (in) {
		focus_choose_range(focus, from_ns + width_ns / 4, to_ns - width_ns / 4);
	} else if (width_ns >= now_ns / 2) {
		focus->options.span = SPAN_WHOLE;
		forget_range(focus);
	} else {
		const uint64_t wider_ns = MAX(width_ns * 2, SHORTEST_RANGE_NS);
		from_ns -= MIN(from_ns, width_ns / 2);
		from_ns = MIN(from_ns, now_ns - MIN(wider_ns, now_ns));
		focus_choose_range(focus, from_ns, from_ns + wider_ns);
	}
}

static void toggle_difference(struct focus *focus)
{
	if (!focus->options.has_baseline) {
		message_set(focus->message, STYLE_WARNING,
			    "There is no baseline yet. Press b to mark this range.");
		return;
	}
	focus->options.difference = !focus->options.difference;
	focus->changed = true;
}

static void next_event(struct focus *focus)
{
	const struct summary *summary = &focus->status->summary;
	uint32_t *event = &focus->options.selection.event;
	if (summary->event_count < 2) {
		message_set(focus->message, STYLE_PLAIN,
			    "This run has one event. Add others with -e or --off-cpu.");
		return;
	}
	*event = ((*event == NO_ID ? summary->event : *event) + 1) % summary->event_count;
	focus->options.event_chosen = true;
	focus->changed = true;
}

static void act_on_time(struct focus *focus, unsigned action)
{
	const struct range range = view_options_range(&focus->options, focus->status->now_ns,
						      status_is_running(focus->status));
	if (focus->status->has_summary && !focus->status->summary.timed) {
		message_set(focus->message, STYLE_WARNING,
			    "These samples have no times, so there are no ranges.");
	} else if (action == ACTION_WHOLE_RUN) {
		const bool whole = !focus->options.range_chosen && !focus_shows_recent(focus);
		focus->options.span = whole ? SPAN_RECENT : SPAN_WHOLE;
		forget_range(focus);
	} else if (action == ACTION_BASELINE) {
		focus_set_baseline(focus, range);
	} else if (action == ACTION_EARLIER || action == ACTION_LATER) {
		step(focus, action == ACTION_LATER, range.from_ns, range.to_ns);
	} else {
		zoom(focus, action == ACTION_ZOOM_IN, range.from_ns, range.to_ns);
	}
}

void focus_act(struct focus *focus, unsigned action)
{
	switch (action) {
	case ACTION_WHOLE_RUN:
	case ACTION_BASELINE:
	case ACTION_EARLIER:
	case ACTION_LATER:
	case ACTION_ZOOM_IN:
	case ACTION_ZOOM_OUT:
		act_on_time(focus, action);
		break;
	case ACTION_DIFFERENCE:
		toggle_difference(focus);
		break;
	case ACTION_EVENT:
		next_event(focus);
		break;
	case ACTION_INLINED:
		focus->options.inlined = !focus->options.inlined;
		focus->changed = true;
		message_set(focus->message, STYLE_PLAIN, "%s",
			    focus->options.inlined
				    ? "Inlined functions are frames now, where there is debug info."
				    : "Inlined functions count as their callers again.");
		break;
	default:
		break;
	}
}
