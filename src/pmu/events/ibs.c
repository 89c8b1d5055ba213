#include "pmu/events/ibs.h"

#include <errno.h>

bool ibs_serves(const struct kernel *kernel, const struct event *event)
{
	struct encoding ibs;
	const uint32_t type = event->encodings[0].type;
	const bool forwarded =
		event->attr.precise_ip && (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_RAW);
	return sysfs_pmu_encoding(kernel, "ibs_op", &ibs) && (forwarded || type == ibs.type);
}

static bool requires_ibs(const struct kernel *kernel, const struct event *event)
{
	struct encoding ibs;
	return !event->modifiers.most_precise ||
	       (sysfs_pmu_encoding(kernel, "ibs_op", &ibs) && event->encodings[0].type == ibs.type);
}

static bool give_way(const struct negotiation *negotiation, struct event *event,
		     struct error *error)
{
	if (event->step_count < EVENT_STEP_LIMIT)
		event->steps[event->step_count++] = (struct fallback_step){
			intern_text(negotiation->texts, event_label(event, true).text),
			kernel_error_name(EBUSY), "leave IBS to another event"};
	event->modifiers.most_precise = false;
	event->attr.precise_ip = 0;
	return negotiate(negotiation, event, NULL, error);
}

bool ibs_assign(const struct negotiation *negotiation, event_list *events, struct error *error)
{
	const struct kernel *kernel = negotiation->kernel;
	struct event *holder = NULL;
	ARRAY_EACH(event, events) {
		if (!ibs_serves(kernel, event))
			continue;
		if (holder && requires_ibs(kernel, holder) && requires_ibs(kernel, event))
			return error_set(
				error,
				"'%s' and '%s' both need IBS, which samples one event at a "
				"time.\nLeave one out, or use :P for it: that gives way.",
				holder->requested, event->requested);
		struct event *loser = event;
		if (!holder || requires_ibs(kernel, event)) {
			loser = holder;
			holder = event;
		}
		if (loser && !give_way(negotiation, loser, error))
			return false;
	}
	return true;
}
