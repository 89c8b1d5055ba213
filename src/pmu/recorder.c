/* Sets a recording up, and is its source: the collector's records, with what /proc has to add. */
#include "pmu/recorder.h"

#include <math.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/text.h"
#include "core/base/thread.h"
#include "pmu/capture/collector.h"
#include "pmu/capture/lifetimes.h"
#include "pmu/events/event_set.h"
#include "pmu/target/snapshot.h"

/* The first that opens is used. */
static const struct capture_ops *const CAPTURES[] = {
	&CPU_CAPTURE,
	&THREAD_CAPTURE,
	NULL,
};

struct recorder {
	struct source source;
	struct recorder_options options; /* Its texts are gone once recorder_open returns. */
	struct resolved_target target;
	struct launched_command command;
	struct text_pool texts;
	struct negotiation negotiation;
	event_list events;
	struct utsname machine;
	struct collector collector;
	struct error passed_over; /* Why the capture before this one was not used, or empty. */
	pthread_t collector_thread;
	bool collecting;

	struct queue collected;
	struct queue from_proc; /* These go before the collector's latest record. */
	bool has_from_proc;
	struct snapshot snapshot;
	record_list ready; /* That record, with those that were made to go around it. */
	size_t next_ready;
	struct lifetimes lifetimes;
	uint64_t latest_ns;
};

static struct recorder *recorder_of(const struct source *source)
{
	return (struct recorder *)(uintptr_t)source;
}

static void make_ready(struct recorder *recorder, struct record *record)
{
	struct capture *capture = recorder->collector.capture;
	const bool shown =
		!capture->ops->filter || capture->ops->filter(capture, record, &recorder->ready);
	if (record->kind == RECORD_SIDE_BAND_LOST)
		lifetimes_deinit(&recorder->lifetimes);
	else if (shown)
		ARRAY_PUSH(&recorder->ready, *record);
	struct record read;
	if (capture->wants_lifetimes && lifetimes_follow(&recorder->lifetimes, record, &read))
		ARRAY_PUSH(&recorder->ready, read);
}

static enum source_result next(struct source *source, struct record *record, struct error *error)
{
	struct recorder *recorder = recorder_of(source);
	for (;;) {
		if (recorder->has_from_proc &&
		    queue_take(&recorder->from_proc, record) == SOURCE_RECORD)
			return SOURCE_RECORD;
		recorder->has_from_proc = false;
		if (recorder->next_ready < recorder->ready.count) {
			*record = recorder->ready.items[recorder->next_ready++];
			return SOURCE_RECORD;
		}
		recorder->next_ready = recorder->ready.count = 0;
		const enum source_result result = queue_take(&recorder->collected, record);
		if (result == SOURCE_END)
			command_let_go(&recorder->command);
		if (result == SOURCE_END && recorder->collector.failed) {
			*error = recorder->collector.failure;
			return SOURCE_FAILED;
		}
		if (result != SOURCE_RECORD)
			return result;
		/* A record can be stamped a moment before it is written. */
		record->time_ns = recorder->latest_ns = MAX(record->time_ns, recorder->latest_ns);
		recorder->has_from_proc = snapshot_follow(&recorder->snapshot, record);
		if (recorder->has_from_proc)
			queue_publish(&recorder->from_proc, record->time_ns);
		make_ready(recorder, record);
	}
}

static void stop(struct source *source)
{
	file_signal(recorder_of(source)->collector.stop_descriptor);
}

static double progress(const struct source *source)
{
	const struct recorder *recorder = recorder_of(source);
	const double elapsed_ns = (double)(clock_now_ns() - recorder->collector.start_ns);
	const uint64_t duration_ns = recorder->options.duration_ns;
	return duration_ns ? fmin(elapsed_ns / (double)duration_ns, 1) : NAN;
}

static void note_stack_top(struct source *source, int32_t tid, struct stack_top top)
{
	struct collector *collector = &recorder_of(source)->collector;
	stack_tops_note(&collector->intake.stack_tops, tid, top);
	if (collector->capture->ops->note_stack_top)
		collector->capture->ops->note_stack_top(collector->capture, tid, top);
}

static void note_stack_use(struct source *source, int32_t pid, uint64_t bytes)
{
	struct capture *capture = recorder_of(source)->collector.capture;
	if (capture->ops->note_stack_use)
		capture->ops->note_stack_use(capture, pid, bytes);
}

static void note_generated_code(struct source *source)
{
	recorder_of(source)->collector.has_generated_code = true;
}

static void close_recorder(struct source *source)
{
	struct recorder *recorder = recorder_of(source);
	if (recorder->collecting) {
		stop(source);
		pthread_join(recorder->collector_thread, NULL);
	}
	collector_deinit(&recorder->collector);
	command_end(&recorder->command);
	queue_deinit(&recorder->collected);
	queue_deinit(&recorder->from_proc);
	snapshot_deinit(&recorder->snapshot);
	lifetimes_deinit(&recorder->lifetimes);
	ARRAY_FREE(&recorder->ready);
	ARRAY_FREE(&recorder->events);
	text_pool_deinit(&recorder->texts);
	target_deinit(&recorder->target);
	free(recorder);
}

static bool prepare_command(struct recorder *recorder, struct error *error)
{
	char *const *arguments = recorder->options.target.command;
	struct resolved_target *target = &recorder->target;
	if (!arguments || !arguments[0])
		return true;
	if (!command_prepare(&recorder->command, arguments, recorder->options.command_streams,
			     error))
		return false;
	/* With -p, -t or -a, the command only sets how long the run lasts. */
	if (target->kind == TARGET_COMMAND) {
		ARRAY_PUSH(&target->tasks, (struct target_task){.pid = recorder->command.pid});
		snprintf(target->label, sizeof target->label, "%s %d", text_file_name(arguments[0]),
			 recorder->command.pid);
	}
	return true;
}

/* Each capture tries the events where it will open them. */
static bool start_capture(struct recorder *recorder, const struct kernel *kernel,
			  const struct capture_ops *ops, struct error *error)
{
	const struct recorder_options *options = &recorder->options;
	recorder->events.count = 0;
	recorder->negotiation = (struct negotiation){
		.kernel = kernel,
		.tid = ops->on_cpus || recorder->target.kind == TARGET_CPUS ? -1 : 0,
		.cpus = recorder->target.cpus,
		.needs_code_page_size = options->code_page_size == TRISTATE_ON,
		.texts = &recorder->texts,
		.notices = &recorder->collected,
	};
	const struct capture_request request = {kernel, options, &recorder->target,
						&recorder->negotiation,
						.events = &recorder->events};
	return (!ops->check || ops->check(kernel, false, error)) &&
	       event_set_choose(options, &recorder->negotiation, &recorder->events, error) &&
	       collector_init(&recorder->collector, ops, request, &recorder->command,
			      &recorder->collected, error);
}

static bool choose_capture(struct recorder *recorder, const struct kernel *kernel,
			   const struct capture_ops *const *captures, struct error *error)
{
	const char *wanted = recorder->options.capture;
	for (; *captures; captures++) {
		const char *name = (*captures)->name;
		if (wanted && strcmp(wanted, name) != 0)
			continue;
		const bool started = start_capture(recorder, kernel, *captures, error);
		log_line("capture %s: %s", name, started ? "opened" : error->message);
		if (started || error->usage)
			return started;
		collector_deinit(&recorder->collector);
		recorder->passed_over = *error;
		if (wanted && captures[1])
			error_set(error, "--capture %s is not available: %s", name,
				  recorder->passed_over.message);
	}
	return false;
}

static bool start_sampling(struct recorder *recorder, const struct kernel *kernel,
			   const struct capture_ops *const *captures, struct error *error)
{
	const struct recorder_options *options = &recorder->options;
	return queue_init(&recorder->from_proc, 0, error) &&
	       queue_init(&recorder->collected, options->queue_bytes, error) &&
	       target_resolve(&recorder->target, kernel, options, error) &&
	       prepare_command(recorder, error) &&
	       choose_capture(recorder, kernel, captures, error) &&
	       (!recorder->command.pid || command_release(&recorder->command, error));
}

/* Queues what comes before the first sample: the run, the events, and the target as it is now. */
static void describe_start(struct recorder *recorder, const struct kernel *kernel)
{
	struct collector *collector = &recorder->collector;
	const struct capture *capture = collector->capture;
	uname(&recorder->machine);
	struct record record = record_of(RECORD_RUN, 0);
	record.run = (struct run_record){
		.start_ns = collector->start_ns,
		.date_ns = clock_date_ns() - (clock_now_ns() - collector->start_ns),
		.architecture = kernel->architecture,
		.target = recorder->target.label,
		.host = recorder->machine.nodename,
		.kernel_release = recorder->machine.release,
		.capture = capture->ops->name,
		.capture_reason = recorder->passed_over.message,
		.page_bytes = (uint64_t)getpagesize(),
		.huge_page_bytes = sysfs_huge_page_bytes(kernel),
		.ring_bytes = capture->buffer_bytes,
		.cpu_count = (uint32_t)CPU_COUNT(&recorder->target.cpus),
		.timed = true,
		.counts_loss = true,
		.system_wide = recorder->target.kind == TARGET_CPUS,
		.has_switches = capture->has_switches,
	};
	queue_push(&recorder->from_proc, LANE_UNBOUNDED, &record);
	event_set_describe(&recorder->events, &recorder->texts, 0, &recorder->from_proc);
	recorder->snapshot =
		(struct snapshot){&recorder->from_proc, recorder->target.kind, &recorder->events,
				  .with_data = capture->has_data_mappings};
	snapshot_target(&recorder->snapshot, &collector->usage,
			capture->has_switches ? collector->start_ns : UNKNOWN, collector_drain,
			collector);
	queue_publish(&recorder->from_proc, collector->start_ns);
	recorder->has_from_proc = true;
	recorder->latest_ns = collector->start_ns;
}

struct source *recorder_open_with(const struct kernel *kernel,
				  const struct capture_ops *const *captures,
				  const struct recorder_options *options, struct error *error)
{
	struct recorder *recorder = NEW(struct recorder);
	recorder->options = *options;
	recorder->target.cgroup = recorder->collector.stop_descriptor = -1;
	recorder->collected.descriptor = -1;
	if (start_sampling(recorder, kernel, captures, error)) {
		describe_start(recorder, kernel);
		recorder->collecting = thread_start(&recorder->collector_thread, "ptop-collect",
						    collector_run, &recorder->collector, error);
	}
	if (!recorder->collecting) {
		close_recorder(&recorder->source);
		return NULL;
	}
	recorder->source =
		(struct source){.next = next,
				.stop = stop,
				.progress = progress,
				.note_stack_top = options->keep_stacks ? NULL : note_stack_top,
				.note_stack_use = note_stack_use,
				.note_generated_code = note_generated_code,
				.close = close_recorder,
				.descriptor = recorder->collected.descriptor,
				.live = true};
	return &recorder->source;
}

struct source *recorder_open(const struct recorder_options *options, struct error *error)
{
	return recorder_open_with(&REAL_KERNEL, CAPTURES, options, error);
}

const struct launched_command *recorder_command(const struct source *source)
{
	const struct launched_command *command =
		source->next == next ? &recorder_of(source)->command : NULL;
	return command && command->pid ? command : NULL;
}

int recorder_command_status(struct source *source)
{
	return recorder_of(source)->collector.command_status;
}
