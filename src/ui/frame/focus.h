/* What the user has chosen to see in every view: the focus, the range, the baseline and the event.
 * Esc undoes these choices one at a time. */
#pragma once

#include "core/query/time/counters.h"
#include "ui/frame/message.h"
#include "ui/frame/status.h"
#include "ui/widgets/input.h"

#define RECENT_NS (10 * NS_PER_S)

enum time_span {
	SPAN_AUTOMATIC, /* The last seconds while a target runs, then the whole run. */
	SPAN_RECENT,
	SPAN_WHOLE,
};

enum focus_kind {
	FOCUS_RANGE, /* The range itself is in the view_options. */
	FOCUS_FUNCTION,
	FOCUS_OBJECT,
	FOCUS_PROCESS,
	FOCUS_THREAD,
	FOCUS_CPU,
	FOCUS_CODE_PAGE_SIZE,
	FOCUS_DATA_PAGE_SIZE,
};

/* Plain data: each job gets a copy. */
struct view_options {
	struct selection selection; /* Its range counts only if it was chosen. */
	bool event_chosen;
	bool range_chosen;
	enum time_span span;
	bool has_baseline;
	struct range baseline;
	bool difference;
	bool inlined;
	uint32_t pinned_function; /* The memory budget must not give its number to another. */
};

/* One step that Esc undoes. */
struct narrowing {
	enum focus_kind kind;
	uint64_t value;
	char *name;
};

struct focus {
	struct view_options options;
	ARRAY(struct narrowing) narrowings;
	bool changed; /* Every view must be queried again. The dispatch clears it. */
	const struct ui_status *status;
	struct message *message;
};

void focus_deinit(struct focus *focus);

/* `value` goes into the selection. The header shows the kind and the name: "thread worker 4122". */
void focus_narrow(struct focus *focus, enum focus_kind kind, uint64_t value, const char *name);
void focus_choose_range(struct focus *focus, uint64_t from_ns, uint64_t to_ns);
void focus_set_baseline(struct focus *focus, struct range range);
void focus_undo(struct focus *focus);

/* How many times Esc can widen the focus or the range. */
static inline size_t focus_depth(const struct focus *focus)
{
	return focus->narrowings.count;
}

/* Follows the keys for the range, the baseline, the event and inlining, and ignores the others. */
void focus_act(struct focus *focus, unsigned action);

/* Whether the range is the last RECENT_NS of the run. */
bool focus_shows_recent(const struct focus *focus);
const char *focus_kind_name(enum focus_kind kind);

/* The range that the options mean, for a run that has reached `now_ns`. */
struct range view_options_range(const struct view_options *options, uint64_t now_ns, bool running);
