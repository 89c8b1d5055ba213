/* Arm's mixed CPUs have a PMU for each cluster. An event on a CPU finds its PMU by itself, but one
 * that follows a thread binds to the first, and does not count while the thread is elsewhere. */
#pragma once

#include "pmu/events/event.h"

/* Gives a generic hardware event an encoding for each cluster, if there are several. */
void clusters_split(const struct kernel *kernel, struct event *event);
