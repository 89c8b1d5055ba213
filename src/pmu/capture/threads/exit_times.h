/* For --stat: the kernel's READ records, which give the CPU time of each new thread as it exits.
 *
 * An exiting thread writes one for each CPU's counter, from whichever CPU it is on. A ring takes
 * only one writer at a time, so they would corrupt the CPUs' rings. Each counter therefore gets a
 * small ring of its own, whose writers the counter's lock serialises. */
#pragma once

#include "pmu/capture/tables/event_table.h"

struct exit_times {
	ARRAY(struct ring) rings;
	struct map partial_sums; /* By tid, until every CPU's record has come. */
};

/* False if the target has too many threads for a ring each. */
bool exit_times_add_columns(struct event_table *tracking, size_t thread_count);
/* Call once the table has its rows. It opens all the rings or none, since a thread's time is known
 * only when every CPU's record has come. */
void exit_times_open(struct exit_times *exits, const struct event_table *tracking);
void exit_times_close(struct exit_times *exits);

/* Takes one CPU's record. True if it was the thread's last, and now holds the sum of all. */
bool exit_times_add(struct exit_times *exits, struct record *read, size_t cpu_count);
