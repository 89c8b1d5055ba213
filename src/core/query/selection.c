#include "core/query/selection.h"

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
	for (uint32_t event = 0; event < profile->events.count; event++)
		if (profile->events.items[event].samples)
			return event;
	return profile->events.count ? 0 : NO_ID;
}

bool selection_same_focus(const struct selection *first, const struct selection *second)
{
	return first->event == second->event && first->function == second->function &&
	       first->object == second->object && first->process == second->process &&
	       first->thread == second->thread && first->cpu == second->cpu &&
	       first->code_page_bytes == second->code_page_bytes &&
	       first->data_page_bytes == second->data_page_bytes;
}
