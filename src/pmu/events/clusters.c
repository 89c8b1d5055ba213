/* Arm's mixed CPUs have a PMU for each cluster. An event on a CPU finds its PMU by itself, but one
 * that follows a thread binds to the first, and does not count while the thread is elsewhere. */
#include "pmu/events/event.h"

/* Arm's names for the timelines' counters. On a chosen PMU, older kernels accept only these. */
static const char *const ARM_NAMES[][2] = {
	{"cycles", "cpu_cycles"},
	{"instructions", "inst_retired"},
	{"iTLB-load-misses", "l1i_tlb_refill"},
	{"dTLB-load-misses", "l1d_tlb_refill"},
};

static bool encode_on(const struct kernel *kernel, const char *pmu, const char *name,
		      struct encoding *encoding)
{
	struct event event;
	const bool found = event_resolve_one(kernel, sentence_of("%s/%s/", pmu, name).text, &event);
	if (found)
		*encoding = event.encodings[0];
	return found;
}

void event_split_by_cluster(const struct kernel *kernel, struct event *event)
{
	if (!event_is_hardware(event) || event->encoding_count > 1)
		return;
	const char *arm_name = event->name;
	for (size_t index = 0; index < COUNT_OF(ARM_NAMES); index++)
		if (strcmp(event->name, ARM_NAMES[index][0]) == 0)
			arm_name = ARM_NAMES[index][1];
	CLEANUP(text_pool_deinit) struct text_pool pmus = sysfs_core_pmus(kernel);
	size_t count = 0;
	ARRAY_EACH(pmu, &pmus.texts)
		if (count < EVENT_ENCODING_LIMIT &&
		    (encode_on(kernel, *pmu, arm_name, &event->encodings[count]) ||
		     encode_on(kernel, *pmu, event->name, &event->encodings[count])))
			event->encoding_count = ++count;
}
