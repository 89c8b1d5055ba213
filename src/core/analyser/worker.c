#include "core/analyser/worker.h"

#include <math.h>
#include <stdatomic.h>

#include "core/base/file.h"
#include "core/base/thread.h"

struct worker {
	struct analyser *analyser;
	pthread_t thread;
	int wake;
	int news;
	void *argument; /* It is set before `job`. */
	_Atomic(worker_job *) job;
	atomic_bool job_done;
	atomic_bool stopping;
	pthread_mutex_t lock; /* For `status`. */
	struct worker_status status;
};

static void run_job(struct worker *worker, worker_job *job)
{
	const uint64_t started_ns = clock_thread_cpu_ns();
	job(worker->argument);
	analyser_add_draw_time(worker->analyser, clock_thread_cpu_ns() - started_ns);
	worker->job_done = true;
	file_signal(worker->news);
}

static double progress_of(struct analyser *analyser)
{
	const struct source *source = analyser_source(analyser);
	return source->progress ? source->progress(source) : (double)NAN;
}

static void publish_status(struct worker *worker, enum source_result result,
			   const struct error *error)
{
	const struct error *sink_error = analyser_sink_error(worker->analyser);
	struct worker_status *status = &worker->status;
	pthread_mutex_lock(&worker->lock);
	status->progress = progress_of(worker->analyser);
	status->ended = result == SOURCE_END || result == SOURCE_FAILED;
	status->failed = result == SOURCE_FAILED;
	if (status->failed)
		status->error = *error;
	if (status->ended || (sink_error && !status->sink_error))
		file_signal(worker->news);
	status->sink_error = sink_error;
	pthread_mutex_unlock(&worker->lock);
}

static void *work(void *context)
{
	struct worker *worker = context;
	for (bool stopping = false; !stopping || !worker->status.ended;) {
		struct error error;
		const enum source_result result = analyser_wait_and_step(worker->analyser, stopping,
									 worker->wake, -1, &error);
		if (!worker->status.ended)
			publish_status(worker, result, &error);
		file_clear_signal(worker->wake);
		stopping = worker->stopping;
		worker_job *job = atomic_exchange(&worker->job, NULL);
		if (job)
			run_job(worker, job);
	}
	return NULL;
}

static void worker_free(struct worker *worker)
{
	file_close(&worker->wake);
	file_close(&worker->news);
	pthread_mutex_destroy(&worker->lock);
	free(worker);
}

struct worker *worker_start(struct analyser *analyser, struct error *error)
{
	struct worker *worker = NEW(struct worker);
	worker->analyser = analyser;
	worker->status.progress = progress_of(analyser);
	worker->wake = file_new_signal(error);
	worker->news = file_new_signal(error);
	pthread_mutex_init(&worker->lock, NULL);
	if (worker->wake >= 0 && worker->news >= 0 &&
	    thread_start(&worker->thread, "ptop-analyse", work, worker, error))
		return worker;
	worker_free(worker);
	return NULL;
}

bool worker_stop(struct worker *worker, struct error *error)
{
	worker->stopping = true;
	file_signal(worker->wake);
	pthread_join(worker->thread, NULL);
	const bool failed = worker->status.failed;
	if (failed)
		*error = worker->status.error;
	worker_free(worker);
	return !failed;
}

void worker_submit(struct worker *worker, worker_job *job, void *argument)
{
	worker->argument = argument;
	worker->job = job;
	file_signal(worker->wake);
}

int worker_descriptor(const struct worker *worker)
{
	return worker->news;
}

bool worker_job_done(struct worker *worker)
{
	file_clear_signal(worker->news);
	return atomic_exchange(&worker->job_done, false);
}

struct worker_status worker_status(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	struct worker_status status = worker->status;
	pthread_mutex_unlock(&worker->lock);
	status.source_ended = analyser_source_ended(worker->analyser);
	return status;
}

void worker_add_draw_time(struct worker *worker, uint64_t cpu_ns)
{
	analyser_add_draw_time(worker->analyser, cpu_ns);
}
