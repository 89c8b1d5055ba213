/* A live run with screens: the unwinding thread and its sink go on while a job blocks the model. */
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "core/analyser/worker.h"
#include "core/base/file.h"
#include "core/query/summary.h"
#include "unit.h"

enum {
	PID = 0x3ffffff0, /* Above any that the kernel gives. */
	CODE = 0x400000,
	FUNCTIONS = 4,
	FUNCTION_BYTES = 0x100,
	SAMPLES_PER_HEARTBEAT = 100,
	SAMPLES = 20000,
};

struct rig {
	/* Yields as many samples as the test allows, and a heartbeat after every hundred. */
	struct source source;
	uint64_t records;
	uint64_t samples;
	uint64_t chain[2];
	_Atomic uint64_t allowed;
	atomic_bool stopped;
	bool fails;
	/* Counts samples, and takes no more than `room`. */
	struct sink sink;
	_Atomic uint64_t written;
	uint64_t room;
	struct analyser *upstream;
	struct analyser *downstream;
	struct worker *worker;
	sem_t job_started;
	sem_t job_may_end;
};

static struct rig rig;

static struct record record_number(uint64_t number)
{
	struct record record = record_of(RECORD_STATUS, NS_PER_S + number * NS_PER_US);
	record.pid = record.tid = PID;
	record.misc = PERF_RECORD_MISC_USER;
	record.event = 0;
	if (number == 0) {
		record.kind = RECORD_RUN;
		record.run = (struct run_record){
			.start_ns = NS_PER_S, .timed = true, .counts_loss = true};
	} else if (number == 1) {
		record.kind = RECORD_EVENT;
		record.description =
			(struct event_record){.name = "cpu-clock", .call_graph = CALL_GRAPH_FP};
	} else if (number == 2) {
		record.kind = RECORD_MMAP;
		record.mmap = (struct mmap_record){.start = CODE,
						   .length = FUNCTIONS * FUNCTION_BYTES,
						   .protection = PROT_EXEC,
						   .path = "/nowhere/program"};
	} else if ((number - 2) % (SAMPLES_PER_HEARTBEAT + 1)) {
		/* The same buffer each time, as with the unwinder's. */
		rig.chain[0] = (uint64_t)PERF_CONTEXT_USER;
		rig.chain[1] = CODE + rig.samples % FUNCTIONS * FUNCTION_BYTES;
		record.kind = RECORD_SAMPLE;
		record.sample = (struct sample_record){.ip = rig.chain[1],
						       .period = 1,
						       .count = 1,
						       .chain = rig.chain,
						       .chain_length = 2,
						       .end = STACK_COMPLETE};
	} else {
		record.status = (struct status_record){0};
	}
	return record;
}

static enum source_result next(struct source *source, struct record *record, struct error *error)
{
	file_clear_signal(source->descriptor);
	*record = record_number(rig.records);
	if (record->kind != RECORD_SAMPLE || rig.samples < rig.allowed) {
		rig.records++;
		rig.samples += record->kind == RECORD_SAMPLE;
		return SOURCE_RECORD;
	}
	if (!rig.stopped)
		return SOURCE_IDLE;
	return !rig.fails || error_set(error, "the source broke") ? SOURCE_END : SOURCE_FAILED;
}

static void stop(struct source *source)
{
	(void)source;
	rig.stopped = true;
}

static bool write_record(struct sink *sink, const struct record *record, struct error *error)
{
	(void)sink;
	if (rig.written == rig.room)
		return error_set(error, "the disk is full");
	rig.written += record->kind == RECORD_SAMPLE;
	return true;
}

static bool flush(struct sink *sink, struct error *error)
{
	(void)sink;
	(void)error;
	return true;
}

static void block(void *argument)
{
	(void)argument;
	sem_post(&rig.job_started);
	sem_wait(&rig.job_may_end);
}

static void start(size_t queue_bytes, uint64_t room, bool fails, bool live)
{
	struct error error;
	const struct analyser_options options = {0};
	rig = (struct rig){.source = {.next = next,
				      .stop = stop,
				      .descriptor = file_new_signal(&error),
				      .live = live},
			   .fails = fails,
			   .sink = {.write = write_record, .flush = flush},
			   .room = room};
	sem_init(&rig.job_started, 0, 0);
	sem_init(&rig.job_may_end, 0, 0);
	rig.upstream = analyser_new(&rig.source, &rig.sink, &options);
	rig.downstream =
		analyser_new_downstream(rig.upstream, &options.profile, queue_bytes, &error);
	ck_assert(rig.downstream && (rig.worker = worker_start(rig.downstream, &error)));
}

static void let_samples_come(void)
{
	rig.allowed = SAMPLES;
	file_signal(rig.source.descriptor);
}

/* Returns what the screens would show after that. */
static struct summary write_all_during_a_job(void)
{
	struct error error;
	worker_submit(rig.worker, block, NULL);
	sem_wait(&rig.job_started);
	let_samples_come();
	while (rig.written < SAMPLES)
		poll(NULL, 0, 1);
	ck_assert(!worker_job_done(rig.worker));
	sem_post(&rig.job_may_end);
	ck_assert(worker_stop(rig.worker, &error));
	CLEANUP(queries_deinit)
	struct queries queries = {.profile = analyser_profile(rig.downstream)};
	const struct selection all = selection_all();
	struct summary summary;
	summary_query(&queries, &all, &summary);
	return summary;
}

static void finish(void)
{
	analyser_free(rig.downstream);
	analyser_free(rig.upstream);
	file_close(&rig.source.descriptor);
}

START_TEST(a_blocked_job_costs_no_sample_and_the_sink_goes_on)
{
	start(64 * MIB, UINT64_MAX, false, true);
	const struct summary summary = write_all_during_a_job();
	ck_assert_uint_eq(summary.selected.samples, SAMPLES);
	ck_assert_uint_eq(summary.dropped, 0);
	const struct profile *profile = analyser_profile(rig.downstream);
	ck_assert_uint_eq(profile->notices.count, 0);
	for (size_t index = 0; index < SAMPLES; index++)
		ck_assert_uint_eq(
			profile_address_of(profile, &profile->history.entries.items[index]),
			CODE + index % FUNCTIONS * FUNCTION_BYTES);
	finish();
}

START_TEST(what_overflows_the_queue_is_counted_and_the_sink_still_has_it)
{
	start(256 * KIB, UINT64_MAX, false, true);
	const struct summary summary = write_all_during_a_job();
	ck_assert(summary.dropped && summary.selected.samples);
	ck_assert_uint_eq(summary.selected.samples + summary.dropped, SAMPLES);
	ck_assert(strstr(analyser_profile(rig.downstream)->notices.items[0], "fell behind"));
	ck_assert_uint_eq(analyser_profile(rig.upstream)->samples, SAMPLES);
	ck_assert_uint_eq(analyser_profile(rig.upstream)->notices.count, 0);
	finish();
}

START_TEST(failures_upstream_reach_the_screens_after_the_samples)
{
	start(64 * MIB, 10, true, true);
	let_samples_come();
	struct error error;
	ck_assert(!worker_stop(rig.worker, &error));
	ck_assert_str_eq(error.message, "the source broke");
	ck_assert_str_eq(analyser_sink_error(rig.downstream)->message, "the disk is full");
	ck_assert_uint_eq(analyser_profile(rig.downstream)->samples, SAMPLES);
	finish();
}

START_TEST(a_pipe_waits_for_room_and_loses_nothing)
{
	start(256 * KIB, UINT64_MAX, false, false);
	worker_submit(rig.worker, block, NULL);
	sem_wait(&rig.job_started);
	let_samples_come();
	/* Nearly as many as fit. */
	while (rig.written < 500)
		poll(NULL, 0, 1);
	poll(NULL, 0, 20);
	ck_assert_uint_lt(rig.written, SAMPLES);
	sem_post(&rig.job_may_end);
	while (rig.written < SAMPLES)
		poll(NULL, 0, 1);
	struct error error;
	ck_assert(worker_stop(rig.worker, &error));
	ck_assert_uint_eq(analyser_profile(rig.downstream)->samples, SAMPLES);
	finish();
}

UNIT_TESTS(a_pipe_waits_for_room_and_loses_nothing,
	   a_blocked_job_costs_no_sample_and_the_sink_goes_on,
	   what_overflows_the_queue_is_counted_and_the_sink_still_has_it,
	   failures_upstream_reach_the_screens_after_the_samples)
