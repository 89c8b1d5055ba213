#pragma once

#include "core/model/profile.h"

/* On such a PMU, as on ibs_op, a sample is precise if it has an exact address. */
enum {
	PRECISE_PMU = PERF_TYPE_MAX + 5
};

/* A live x86-64 profile that knows its event and nothing else. */
static inline struct profile *profile_of_one_event(uint32_t type, enum call_graph call_graph)
{
	struct profile *profile = profile_new(&(struct profile_options){.binaries.live = true});
	struct record record = record_of(RECORD_RUN, 0);
	record.run = (struct run_record){.architecture = ARCH_X86_64};
	profile_add(profile, &record);
	record = record_of(RECORD_EVENT, 0);
	record.event = 0;
	record.description =
		(struct event_record){.name = "event", .attr.type = type, .call_graph = call_graph};
	record.description.kind = event_kind_of(&record.description.attr, "event");
	profile_add(profile, &record);
	return profile;
}
