/* Runs an analyser on a thread of its own. That thread alone touches the profile: screens send it
 * a job, go on reading keys, and draw the result when it is done. */
#pragma once

#include "core/analyser/analyser.h"

struct worker;

struct worker_status {
	bool source_ended; /* Before `ended`, if a download is still under way. */
	bool ended;        /* The source has no more, so results will not change. */
	double progress;   /* From 0 to 1, or NAN. */
	bool failed;
	struct error error;
	const struct error *sink_error; /* Why the recording has stopped, or NULL. */
};

typedef void worker_job(void *argument);

struct worker *worker_start(struct analyser *analyser, struct error *error);

/* Waits for the running job, ends the source and takes in its last records. False if it failed. */
bool worker_stop(struct worker *worker, struct error *error);

/* One job at a time. `argument` is the job's until worker_job_done has returned true. */
void worker_submit(struct worker *worker, worker_job *job, void *argument);

/* Readable when a job is done, when the source ends and when the sink fails. */
int worker_descriptor(const struct worker *worker);

/* True once for each finished job. Call it whenever the descriptor is readable. */
bool worker_job_done(struct worker *worker);

struct worker_status worker_status(struct worker *worker);

/* Adds to the CPU time that the Overhead view shows for drawing. Jobs count by themselves. */
void worker_add_draw_time(struct worker *worker, uint64_t cpu_ns);
