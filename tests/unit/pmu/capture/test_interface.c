/* The recorder on a made-up capture, which has one buffer and opens no perf event. All that the
 * tests find in the records comes from the parts that every capture shares. */
#include <poll.h>
#include <unistd.h>

#include "support/scripted_kernel.h"
#include "unit.h"

enum {
	BUFFER_BYTES = 1 << 20,
	SAMPLES = 5000,
	LOST = 70,
	HIDDEN_TID = 1 << 23,
};

static struct {
	struct capture capture;
	const struct capture_request *request;
	struct buffer_losses *buffer;
	uint64_t start_ns;
	uint64_t rates_hz[8]; /* At each start. */
	size_t starts;
	size_t drains;
	uint64_t uncounted_losses;
	bool closed;
} made_up;

static struct capture *open_made_up(const struct capture_request *request, struct error *error)
{
	(void)error;
	made_up = (__typeof__(made_up)){
		.capture.buffer_bytes = BUFFER_BYTES,
		.request = request,
		.buffer = loss_add_buffer(&request->intake->losses, NO_CPU, BUFFER_BYTES)};
	return &made_up.capture;
}

static bool attach(struct capture *capture, struct error *error)
{
	(void)error;
	capture->has_switches = true;
	return true;
}

static bool start(struct capture *capture, uint64_t start_ns, struct error *error)
{
	(void)capture, (void)error;
	made_up.start_ns = start_ns;
	made_up.rates_hz[made_up.starts++] = made_up.request->events->items[0].attr.sample_freq;
	return true;
}

static void deliver(enum record_kind kind, pid_t tid, uint64_t offset_ns)
{
	struct record record = record_of(kind, made_up.start_ns + offset_ns);
	record.pid = getpid();
	record.tid = tid;
	record.event = kind == RECORD_SAMPLE ? 0 : NO_ID;
	intake_take(made_up.request->intake, made_up.buffer, &record);
}

/* The first time, the buffer is full, and its samples are in the wrong order. */
static void drain(struct capture *capture)
{
	(void)capture;
	if (made_up.drains++)
		return;
	for (uint64_t left = SAMPLES; left; left--)
		deliver(RECORD_SAMPLE, getpid(), left);
	deliver(RECORD_SWITCH, getpid(), 1);
	deliver(RECORD_SWITCH, HIDDEN_TID, 1);
	made_up.uncounted_losses = LOST;
	loss_note_fill(made_up.buffer, BUFFER_BYTES);
}

static void count_lost(struct capture *capture, struct buffer_losses *buffer, bool stopped)
{
	(void)capture, (void)stopped;
	loss_add(&made_up.request->intake->losses, buffer, 0, made_up.uncounted_losses);
	made_up.uncounted_losses = 0;
}

static void read_counters(struct capture *capture, struct read_record readings[COUNTER_COUNT])
{
	(void)capture;
	readings[COUNTER_TASK_CLOCK].value = 100 * NS_PER_MS;
}

static bool target_has_exited(struct capture *capture)
{
	(void)capture;
	const bool limited = made_up.request->options->max_overhead_percent > 0;
	return !limited || made_up.starts > 1;
}

static void stop(struct capture *capture, bool for_good)
{
	(void)capture, (void)for_good;
}

static void detach(struct capture *capture)
{
	(void)capture;
}

static bool filter(struct capture *capture, struct record *record, record_list *before)
{
	(void)capture, (void)before;
	return record->tid != HIDDEN_TID;
}

static void close_made_up(struct capture *capture)
{
	(void)capture;
	made_up.closed = true;
}

static const struct capture_ops MADE_UP = {
	.name = "made-up",
	.open = open_made_up,
	.attach = attach,
	.start = start,
	.drain = drain,
	.count_lost = count_lost,
	.read_counters = read_counters,
	.target_has_exited = target_has_exited,
	.stop = stop,
	.detach = detach,
	.filter = filter,
	.close = close_made_up,
};

/* It fails halfway, with a buffer already in the ledger. */
static struct capture *refuse(const struct capture_request *request, struct error *error)
{
	loss_note_fill(loss_add_buffer(&request->intake->losses, 0, 8 * MIB), 8 * MIB);
	error_set(error, "this kernel has no BTF.");
	return NULL;
}

static const struct capture_ops UNAVAILABLE = {.name = "unavailable", .open = refuse};

struct seen {
	uint64_t counts[64];
	struct record last[64]; /* Of each kind. */
	uint64_t task_clock_ns;
	bool own_code_is_mapped;
};

static struct seen record_all(const struct capture_ops *const *captures,
			      const struct recorder_options *options, bool stop_at_once)
{
	struct error error;
	struct source *source = recorder_open_with(
		script_start((struct script){.interrupts = true}), captures, options, &error);
	ck_assert_msg(source, "%s", error.message);
	if (stop_at_once)
		source->stop(source);
	struct seen seen = {0};
	struct record record;
	for (enum source_result result;
	     (result = source->next(source, &record, &error)) != SOURCE_END;) {
		ck_assert_int_ne(result, SOURCE_FAILED);
		if (result == SOURCE_IDLE) {
			poll(&(struct pollfd){source->descriptor, POLLIN, 0}, 1, -1);
			continue;
		}
		if (record.kind == RECORD_SAMPLE)
			ck_assert_uint_gt(record.time_ns, seen.last[RECORD_SAMPLE].time_ns);
		if (record.kind == RECORD_MMAP && record.pid == getpid())
			seen.own_code_is_mapped |=
				(uintptr_t)&drain - record.mmap.start < record.mmap.length;
		if (record.kind == RECORD_READ && strcmp(record.read.name, "task-clock") == 0)
			seen.task_clock_ns = record.read.value;
		seen.counts[record.kind]++;
		seen.last[record.kind] = record;
	}
	source->close(source);
	script_finish();
	return seen;
}

START_TEST(a_capture_gets_events_order_losses_proc_and_cost_from_the_shared_parts)
{
	const struct recorder_options options = script_options(NULL);
	const struct seen seen = record_all(
		(const struct capture_ops *[]){&UNAVAILABLE, &MADE_UP, NULL}, &options, false);
	ck_assert(made_up.closed);
	ck_assert(seen.last[RECORD_RUN].run.ring_bytes == BUFFER_BYTES &&
		  seen.last[RECORD_RUN].run.has_switches);
	/* cycles at each of four precisions, and then a timer. */
	ck_assert_uint_eq(seen.last[RECORD_EVENT].description.fallback_count, 4);
	ck_assert(seen.own_code_is_mapped);
	ck_assert_uint_eq(seen.counts[RECORD_SAMPLE], SAMPLES);
	ck_assert_uint_eq(seen.counts[RECORD_SWITCH], 1);
	ck_assert_uint_eq(seen.counts[RECORD_LOSS], 1);
	ck_assert_uint_eq(seen.last[RECORD_LOSS].loss.count, LOST);
	ck_assert_uint_eq(seen.last[RECORD_LOSS].loss.from_ns, made_up.start_ns + SAMPLES);
	ck_assert_uint_eq(seen.task_clock_ns, 100 * NS_PER_MS);
	const struct cost_record *cost = &seen.last[RECORD_COST].cost;
	ck_assert_uint_eq(cost->count[COST_SAMPLING], SAMPLES + LOST);
	ck_assert(cost->ns[COST_SAMPLING] && cost->ns[COST_SAMPLING] != UNKNOWN);
	ck_assert(seen.last[RECORD_STATUS].status.target_exited);
	ck_assert_uint_eq(seen.last[RECORD_STATUS].status.ring_peak_bytes, BUFFER_BYTES);
}
END_TEST

START_TEST(an_overhead_limit_restarts_any_capture_at_a_lower_rate)
{
	struct recorder_options options = script_options("cpu-clock");
	options.max_overhead_percent = 0.1;
	options.frequency_hz = 10;
	options.duration_ns = 60 * NS_PER_S;
	const struct seen seen =
		record_all((const struct capture_ops *[]){&MADE_UP, NULL}, &options, false);
	ck_assert_uint_eq(made_up.starts, 2);
	ck_assert_uint_lt(made_up.rates_hz[1], made_up.rates_hz[0]);
	ck_assert_uint_eq(seen.last[RECORD_EVENT].description.attr.sample_freq,
			  made_up.rates_hz[1]);
}
END_TEST

START_TEST(an_unavailable_capture_falls_back_to_threads_or_gives_its_reason)
{
	const struct recorder_options options = script_options(NULL);
	const struct seen seen =
		record_all((const struct capture_ops *[]){&UNAVAILABLE, &THREAD_CAPTURE, NULL},
			   &options, true);
	ck_assert(seen.own_code_is_mapped && seen.last[RECORD_RUN].run.ring_bytes == 512 * KIB);
	ck_assert_uint_eq(seen.last[RECORD_STATUS].status.ring_peak_bytes, 0);

	struct error error;
	ck_assert_ptr_null(recorder_open_with(script_start((struct script){0}),
					      (const struct capture_ops *[]){&UNAVAILABLE, NULL},
					      &options, &error));
	ck_assert_str_eq(error.message, "this kernel has no BTF.");
	script_finish();
}
END_TEST

UNIT_TESTS(a_capture_gets_events_order_losses_proc_and_cost_from_the_shared_parts,
	   an_overhead_limit_restarts_any_capture_at_a_lower_rate,
	   an_unavailable_capture_falls_back_to_threads_or_gives_its_reason)
