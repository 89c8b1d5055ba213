#include "core/analyser/relay.h"

#include <poll.h>

#include "core/base/file.h"
#include "core/base/thread.h"
#include "core/record/beat.h"
#include "core/record/queue.h"
#include "core/record/recent_chains.h"
#include "core/symbols/files/debuginfod.h"

enum {
	REPORT_MS = 250,
	RETRY_MS = 5,
	/* The next of these may have to wait for symbols to load, so each goes to the screens at
	 * once. */
	FIRST_SAMPLES = 64,
};

struct relay {
	struct source source;
	struct sink sink;
	struct analyser *analyser;
	struct queue queue;
	pthread_t thread;
	int stop_request; /* An eventfd. */
	atomic_bool stopping;
	struct recent_chains received; /* The reader's. */
	/* The thread's. The reader may look at `failed` and `error` once the queue has ended. */
	ARRAY(struct loss_record) dropped; /* By event, since the last heartbeat. */
	struct recent_chains sent;
	bool dropped_side_band;
	uint64_t start_ns;
	uint64_t publish_by_ns;
	bool held_back; /* The queue does that while its reader is behind. */
	uint64_t samples;
	bool failed;
	struct error error;
};

static struct relay *relay_of(struct sink *sink)
{
	return (struct relay *)((char *)sink - offsetof(struct relay, sink));
}

static void warn(struct relay *relay, const char *dropped)
{
	AUTO_FREE char *text = memory_format(
		"The screens fell behind and dropped %s. What -o and w write still has them.",
		dropped);
	struct record record = record_of(RECORD_NOTICE, 0);
	record.notice.text = text;
	queue_push(&relay->queue, LANE_UNBOUNDED, &record);
}

static void report_dropped(struct relay *relay, uint64_t time_ns)
{
	struct record record = record_of(RECORD_LOSS, time_ns);
	for (record.event = 0; record.event < relay->dropped.count; record.event++) {
		record.loss = relay->dropped.items[record.event];
		queue_push(&relay->queue, LANE_UNBOUNDED, &record);
	}
	if (relay->dropped.count)
		warn(relay, "samples");
	ARRAY_FREE(&relay->dropped);
}

/* The reader looks up no names, so it cannot tell why some are missing. */
static void report_name_problems(struct relay *relay)
{
	struct code *code = &analyser_profile(relay->analyser)->code;
	struct record record = record_of(RECORD_NAME_PROBLEM, 0);
	ARRAY_EACH(number, &code->loaded) {
		struct object *object = &code->objects.items[*number];
		if (!object->has_frames)
			continue;
		record.pid = object->pid;
		record.name_problem = (struct name_problem_record){
			object->path, code_problem(code, object), code_is_doubtful(code, object),
			*binary_build_id(object->binary)};
		if (code_set_problem(object, &record.name_problem))
			queue_push(&relay->queue, LANE_UNBOUNDED, &record);
	}
}

/* A pipe can wait for room, which loses nothing here. A live target cannot. */
static bool push_to_lane(struct relay *relay, enum queue_lane lane, const struct record *record)
{
	while (!queue_push(&relay->queue, lane, record)) {
		if (relay->source.live || relay->stopping)
			return false;
		queue_publish(&relay->queue, 0);
		poll(NULL, 0, RETRY_MS);
	}
	return true;
}

static void push_side_band(struct relay *relay, enum queue_lane lane, const struct record *record)
{
	if (push_to_lane(relay, lane, record) || relay->dropped_side_band)
		return;
	relay->dropped_side_band = true;
	warn(relay, "context switches or mappings, so thread times and names may be off");
}

static bool publish(struct sink *sink, struct error *error)
{
	struct relay *relay = relay_of(sink);
	(void)error;
	queue_publish(&relay->queue, 0);
	relay->held_back = relay->queue.filling;
	return true;
}

/* Once the screens have settled, what comes soon after the last handover can wait for the next. */
static bool flush(struct sink *sink, struct error *error)
{
	struct relay *relay = relay_of(sink);
	const uint64_t now_ns = clock_now_ns();
	if (relay->source.live && now_ns > relay->start_ns + BEAT_SETTLING_NS &&
	    now_ns < relay->publish_by_ns)
		return true;
	relay->publish_by_ns = MIN(now_ns + REPORT_MS * NS_PER_MS, beat_after(now_ns, BEAT_NS));
	return publish(sink, error);
}

static void push_sample(struct relay *relay, struct record record)
{
	record.sample.stack = NULL;
	record.sample.stack_bytes = 0;
	record.sample.registers = NULL;
	recent_chains_shorten(&relay->sent, &record);
	if (push_to_lane(relay, LANE_SAMPLES, &record))
		return;
	recent_chains_forget(&relay->sent);
	record.event = MIN(record.event, UINT16_MAX);
	ARRAY_EXTEND(&relay->dropped, (size_t)record.event + 1);
	struct loss_record *loss = &relay->dropped.items[record.event];
	*loss = (struct loss_record){.cause = LOSS_DROPPED,
				     .count = loss->count + record.sample.count,
				     .from_ns = loss->count ? loss->from_ns : record.time_ns,
				     .to_ns = record.time_ns,
				     .exact = true};
}

static void push_status(struct relay *relay, struct record record)
{
	report_dropped(relay, record.time_ns);
	record.status.side_band_lost |= relay->dropped_side_band;
	queue_push(&relay->queue, LANE_UNBOUNDED, &record);
}

static bool push(struct sink *sink, const struct record *record, struct error *error)
{
	struct relay *relay = relay_of(sink);
	const enum record_kind kind = record->kind;
	if (kind == RECORD_SAMPLE)
		push_sample(relay, *record);
	else if (kind == RECORD_STATUS)
		push_status(relay, *record);
	else if (kind == RECORD_EVENT || kind == RECORD_LOSS || kind == RECORD_NOTICE)
		queue_push(&relay->queue, LANE_UNBOUNDED, record);
	else if (kind != RECORD_VERBATIM)
		push_side_band(relay, kind == RECORD_SWITCH ? LANE_SWITCHES : LANE_SIDE_BAND,
			       record);
	const bool is_early = kind == RECORD_SAMPLE && relay->samples++ < FIRST_SAMPLES;
	return !(is_early || queue_is_worth_publishing(&relay->queue)) || publish(sink, error);
}

/* The source has ended, but the queue stays open for the names of files that are on their way. */
static void relay_late_names(struct relay *relay, struct debuginfod *debuginfod)
{
	for (;;) {
		const bool stopping = relay->stopping;
		const bool was_downloading = debuginfod_is_worth_waiting(debuginfod);
		analyser_refresh_names(relay->analyser);
		report_name_problems(relay);
		/* A binary that has just arrived may have asked for its debug info. */
		if (stopping || !(was_downloading || debuginfod_is_worth_waiting(debuginfod)))
			break;
		queue_publish(&relay->queue, 0);
		poll(&(struct pollfd){relay->stop_request, POLLIN, 0}, 1, REPORT_MS);
	}
	/* Nothing is left to hold up, and a finished profile no longer looks for new files. */
	debuginfod_set_waiting(debuginfod, DEBUGINFOD_WAIT_ALWAYS);
}

static void *run_analyser(void *context)
{
	struct relay *relay = context;
	struct debuginfod *debuginfod =
		analyser_profile(relay->analyser)->options.binaries.debuginfod;
	/* Names can be added later, but a stack that was unwound without its binary stays cut. */
	if (!relay->source.live)
		debuginfod_set_waiting(debuginfod, DEBUGINFOD_WAIT_FOR_EXECUTABLES);
	enum source_result result = SOURCE_RECORD;
	for (uint64_t due_ns = 0; result == SOURCE_RECORD || result == SOURCE_IDLE;) {
		/* A live source has something to say at each beat. */
		const int wait_ms = relay->held_back     ? RETRY_MS
				    : relay->source.live ? -1
							 : REPORT_MS;
		const bool was_idle = result == SOURCE_IDLE;
		result = analyser_wait_and_step(relay->analyser, relay->stopping,
						relay->stop_request, wait_ms, &relay->error);
		const bool is_due = clock_now_ns() >= due_ns;
		if (is_due) {
			due_ns = clock_now_ns() + REPORT_MS * NS_PER_MS;
			report_name_problems(relay);
		}
		/* A batch that has just begun ends in a flush. */
		const bool has_begun = was_idle && result == SOURCE_RECORD;
		if (relay->held_back || (is_due && !has_begun && relay->queue.filling))
			publish(&relay->sink, &relay->error);
	}
	relay->failed = result == SOURCE_FAILED;
	report_name_problems(relay);
	report_dropped(relay, 0);
	if (debuginfod)
		relay_late_names(relay, debuginfod);
	queue_publish(&relay->queue, UINT64_MAX);
	return NULL;
}

static enum source_result next(struct source *source, struct record *record, struct error *error)
{
	struct relay *relay = (struct relay *)source;
	const enum source_result result = queue_take(&relay->queue, record);
	if (result == SOURCE_RECORD && record->kind == RECORD_SAMPLE)
		recent_chains_restore(&relay->received, record);
	if (result != SOURCE_END || !relay->failed)
		return result;
	*error = relay->error;
	return SOURCE_FAILED;
}

static void stop(struct source *source)
{
	struct relay *relay = (struct relay *)source;
	relay->stopping = true;
	file_signal(relay->stop_request);
}

static void relay_free(struct relay *relay)
{
	queue_deinit(&relay->queue);
	recent_chains_deinit(&relay->sent);
	recent_chains_deinit(&relay->received);
	file_close(&relay->stop_request);
	free(relay);
}

static void close_relay(struct source *source)
{
	struct relay *relay = (struct relay *)source;
	stop(source);
	pthread_join(relay->thread, NULL);
	relay_free(relay);
}

struct source *relay_start(struct analyser *analyser, size_t queue_bytes, struct error *error)
{
	struct relay *relay = NEW(struct relay);
	relay->analyser = analyser;
	relay->start_ns = clock_now_ns();
	relay->sink = (struct sink){.write = push, .flush = flush};
	relay->stop_request = file_new_signal(error);
	if (!queue_init(&relay->queue, queue_bytes, error) || relay->stop_request < 0) {
		relay_free(relay);
		return NULL;
	}
	relay->queue.keeps_order = true;
	relay->queue.lane_limits[LANE_SWITCHES] = relay->queue.lane_limits[LANE_SIDE_BAND] =
		queue_bytes / 2;
	relay->source = (struct source){.next = next,
					.stop = stop,
					.close = close_relay,
					.descriptor = relay->queue.descriptor,
					.live = analyser_source(analyser)->live};
	analyser_add_sink(analyser, &relay->sink);
	if (thread_start(&relay->thread, "ptop-unwind", run_analyser, relay, error))
		return &relay->source;
	relay_free(relay);
	return NULL;
}
