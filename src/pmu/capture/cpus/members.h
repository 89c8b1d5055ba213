/* Tells the BPF programs which tasks are the target's at the start. They follow it from there. */
#pragma once

#include "pmu/capture/capture.h"
#include "pmu/capture/cpus/filter.h"

/* Turns the filter on. False if a running target has exited meanwhile. */
bool members_enrol(const struct filter *filter, const struct capture_request *request,
		   struct error *error);

/* Those of the online CPUs on which some thread of the target may run now. */
cpu_set_t members_allowed_cpus(const struct usage *usage);
