/* How the run and the screens stand, whichever view is on top. Jobs keep it up to date, and the
 * header, the footer and the loop read it. */
#pragma once

#include "core/analyser/worker.h"
#include "core/query/summary.h"

/* Picks the event to show first. If it fails, the screens close with its error. */
typedef bool event_chooser(void *context, const struct profile *profile, uint32_t *event,
			   struct error *error);

/* One line that a view wants seen from the other views. */
struct advice {
	size_t finding_count; /* If it is 0, the text is only a note. */
	char text[400];
	uint32_t key; /* Leads to that view. The frame sets it. */
};

struct ui_status {
	bool has_profile;
	bool live;
	const char *recording; /* The file that the run is being written to, or NULL. */
	struct worker_status worker;

	bool paused;
	bool quit;
	bool failed;
	struct error error;

	bool job_running;
	bool outdated; /* A key has made the result on screen out of date. Ticks do not count. */

	/* What the latest job found. */
	uint64_t now_ns;
	uint64_t job_cpu_ns;
	bool complete; /* The source had ended before it ran. */
	bool has_summary;
	struct summary summary;
	struct advice advice;
};

/* A pause also holds the range, should the target exit meanwhile. */
static inline bool status_is_running(const struct ui_status *status)
{
	return status->live && (!status->worker.ended || status->paused);
}

/* Why the latest job found no samples and what to do about it, or NULL if it found some. */
const char *status_why_empty(const struct ui_status *status, bool narrowed);
