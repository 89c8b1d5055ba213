/* Opens a table of events on the target, within the limit on descriptors, or says why it cannot. */
#pragma once

#include "pmu/capture/tables/event_table.h"

/* Raises ptop's limit as far as it goes. Descriptors from the result up are for ptop's files. */
int attach_descriptor_limit(void);

size_t attach_count_threads(const struct usage *usage);

/* Which events the descriptors suffice for. Each includes those before it. */
enum tracking_room {
	ROOM_FOR_SAMPLERS,
	ROOM_FOR_SIDE_BAND,
	ROOM_FOR_SWITCHES_APART,
};

/* Gives up exact addresses, then the counters in `tracking`, then the side band's own event, until
 * the rest fits the limit. */
enum tracking_room attach_fit_descriptors(const struct capture_request *request,
					  struct event_table *tracking);

/* Opens a row on every thread, and drains the rings as it goes. With `at_exec`, the events wait for
 * a command's exec. Returns 0 or an errno. */
int attach_table(struct event_table *table, struct usage *usage, bool at_exec);
/* Sets `error` for what attach_table returned, and returns false. */
bool attach_explain(const struct capture_request *request, int cause, pid_t refused,
		    struct error *error);

void attach_warn_of_left_out(const struct usage *usage, struct queue *notices);
