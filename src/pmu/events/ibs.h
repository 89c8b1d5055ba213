/* AMD's IBS is what makes an event precise there, and it serves one event on a CPU at a time. Two
 * open without complaint, and then take turns with no record of what each missed. */
#pragma once

#include "pmu/events/negotiate.h"

bool ibs_serves(const struct kernel *kernel, const struct event *event);

/* Leaves IBS to one of the events. Those that asked for :P give way, and open again without
 * precision. Fails if two require it. */
bool ibs_assign(const struct negotiation *negotiation, event_list *events, struct error *error);
