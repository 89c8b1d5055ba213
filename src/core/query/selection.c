#include "core/query/selection.h"

enum {
	/* With fewer exact addresses than this, something else has held their counter. */
	MOST_SAMPLES_PER_EXACT = 8
};

struct selection selection_all(void)
{
	return (struct selection){
		.to_ns = UNKNOWN,
		.event = NO_ID,
		.function = NO_ID,
		.object = NO_ID,
		.process = NO_ID,
		.thread = NO_ID,
		.cpu = NO_CPU,
		.code_page_bytes = UNKNOWN,
		.data_page_bytes = UNKNOWN,
	};
}

uint32_t selection_event(const struct profile *profile, const struct selection *selection)
{
	if (selection->event < profile->events.count)
		return selection->event;
	for (uint32_t event = 0; event < profile_event_count(profile); event++)
		if (profile->events.items[event].samples)
			return event;
	return profile->events.count ? 0 : NO_ID;
}

struct event_kind selection_kind(const struct profile *profile, const struct selection *selection)
{
	const uint32_t event = selection_event(profile, selection);
	return event == NO_ID ? (struct event_kind){0}
			      : profile->events.items[event].description.kind;
}

uint32_t selection_address_event(const struct profile *profile, const struct selection *selection)
{
	const uint32_t exact = profile_address_event(profile);
	if (exact == NO_ID || selection_event(profile, selection) != 0)
		return NO_ID;
	const struct profile_event *events = profile->events.items;
	return events[exact].samples > events[0].samples / MOST_SAMPLES_PER_EXACT ? exact : NO_ID;
}

bool selection_same_focus(const struct selection *first, const struct selection *second)
{
	return first->event == second->event && first->function == second->function &&
	       first->object == second->object && first->process == second->process &&
	       first->thread == second->thread && first->cpu == second->cpu &&
	       first->code_page_bytes == second->code_page_bytes &&
	       first->data_page_bytes == second->data_page_bytes;
}

struct range range_of(const struct profile *profile, const struct selection *selection)
{
	const uint64_t to_ns = MIN(selection->to_ns, profile->duration_ns);
	return (struct range){selection->from_ns == UNKNOWN ? 0 : MIN(selection->from_ns, to_ns),
			      to_ns};
}

struct range range_step(struct range range, size_t index, size_t count)
{
	const uint64_t length_ns = range.to_ns - range.from_ns;
	return (struct range){range.from_ns + units_scale(length_ns, index, count),
			      range.from_ns + units_scale(length_ns, index + 1, count)};
}
