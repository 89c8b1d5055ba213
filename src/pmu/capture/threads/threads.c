/* The capture that opens perf events on each of the target's threads, for each CPU. New threads
 * inherit them. For -a, -C and -G it opens the same events on whole CPUs. */
#include <errno.h>

#include "pmu/capture/tables/columns.h"
#include "pmu/capture/tables/lost_counters.h"
#include "pmu/capture/threads/attach.h"
#include "pmu/capture/threads/exit_times.h"
#include "pmu/capture/threads/measure_operations.h"
#include "pmu/capture/threads/swap_guards.h"
#include "pmu/capture/threads/switch_records.h"
#include "pmu/capture/threads/unsampled.h"
#include "pmu/cost/patches.h"

enum {
	FEWEST_BRIEF_THREADS = 100,
};

struct thread_capture {
	struct capture capture;
	const struct capture_request *request;
	struct ring_set rings;
	struct perf_event_attr side_band;
	struct event_table tracking; /* The counters and the side band, if descriptors allow. */
	struct event_table samplers;
	struct cost_record closed_samplers_cost;
	struct exit_times exit_times;
	struct swap_guards guards;
	struct switch_records switches;
	struct thread_events thread_events;
	struct run_time run_time;
	ARRAY(struct unsampled) unsampled; /* The reader's thread alone uses these. */
	uint64_t start_ns;
	uint64_t polls;
	bool warned_of_brief_threads;
};

static struct thread_capture *threads_of(struct capture *capture)
{
	return (struct thread_capture *)capture;
}

static void take_record(void *context, struct buffer_losses *buffer, struct record *record,
			const struct wire_details *details)
{
	struct thread_capture *threads = context;
	struct intake *intake = threads->request->intake;
	const bool is_fork = record->kind == RECORD_FORK;
	const pid_t writer = is_fork ? record->task.parent_tid : record->tid;
	bool wanted = false;
	const struct event_column *column =
		event_table_identify(&threads->samplers, details->id, writer, &wanted);
	if (!column)
		column = event_table_identify(&threads->tracking, details->id, writer, &wanted);
	if (!column || !wanted || record->kind == RECORD_UNDECODED)
		return;
	record->event = column->purpose == PURPOSE_SAMPLES ? column->number : NO_ID;
	if (!buffer) {
		if (record->kind == RECORD_READ &&
		    exit_times_add(&threads->exit_times, record, threads->rings.cpus.count))
			queue_push(intake->queue, LANE_SWITCHES, record);
		return;
	}
	/* The parent writes a FORK even for a child that is not followed. */
	if (is_fork && record->pid != record->task.parent_pid && threads->tracking.threads_only) {
		intake->counts.side_band_records++;
		return;
	}
	if (record->kind == RECORD_SWITCH) {
		if (!switch_records_take(&threads->switches, buffer->cpu, record,
					 details->stream_id))
			return;
	} else if (is_fork || record->kind == RECORD_EXIT) {
		switch_records_note_task(&threads->switches, record);
		swap_guards_note(&threads->guards, record);
		event_table_forget(&threads->tracking, record->tid);
		event_table_forget(&threads->samplers, record->tid);
	} else if (record->kind == RECORD_COMM && record->comm.exec) {
		swap_guards_note(&threads->guards, record);
	}
	intake_take(intake, buffer, record);
}

static void detach(struct capture *capture)
{
	struct thread_capture *threads = threads_of(capture);
	swap_guards_deinit(&threads->guards);
	event_table_clear(&threads->samplers);
	event_table_clear(&threads->tracking);
	ring_set_close(&threads->rings);
	exit_times_close(&threads->exit_times);
}

static void close_capture(struct capture *capture)
{
	struct thread_capture *threads = threads_of(capture);
	ARRAY_FREE(&threads->run_time.events);
	ARRAY_EACH(unsampled, &threads->unsampled)
		unsampled_deinit(unsampled);
	ARRAY_FREE(&threads->unsampled);
	switch_records_deinit(&threads->switches);
	ARRAY_FREE(&threads->thread_events.columns);
	free(threads);
}

static bool can_leave_out_children(const struct kernel *kernel, struct error *error)
{
	struct perf_event_attr attr = kernel_idle_event();
	attr.inherit = attr.inherit_thread = 1;
	return kernel_accepts(kernel, &attr, 0, -1) ||
	       error_set(error, "this kernel cannot follow new threads and leave out children: "
				"that needs Linux 5.13 or later.");
}

static struct capture *open_capture(const struct capture_request *request, struct error *error)
{
	struct thread_capture *threads = NEW(struct thread_capture);
	const bool threads_only =
		request->options->no_inherit && request->events->items[0].attr.inherit;
	threads->request = request;
	threads->tracking = threads->samplers = (struct event_table){
		request->kernel, &threads->rings, request->patched, .threads_only = threads_only};
	switch_records_init(&threads->switches, &threads->tracking, request->intake);
	/* The rings need descriptors too. */
	attach_descriptor_limit();
	if (!columns_choose_side_band(request, &threads->side_band, error) ||
	    (threads_only && !can_leave_out_children(request->kernel, error)) ||
	    !ring_set_open(&threads->rings, request, RINGS_EVEN, take_record, threads, error)) {
		detach(&threads->capture);
		close_capture(&threads->capture);
		return NULL;
	}
	threads->capture.buffer_bytes = threads->rings.cpus.items[0].size;
	ARRAY_EACH(ring, &threads->rings.cpus)
		ARRAY_PUSH(&threads->capture.descriptors, ring->descriptor);
	return &threads->capture;
}

static bool open_table(struct thread_capture *threads, struct event_table *table,
		       struct error *error)
{
	const struct capture_request *request = threads->request;
	const bool at_exec = request->target->kind == TARGET_COMMAND && !threads->start_ns;
	const int cause = attach_table(table, request->usage, at_exec);
	/* A target that exits once it has been reached gives a short profile, not a failure. */
	return !cause || (cause == ESRCH && threads->tracking.rows.count) ||
	       attach_explain(request, cause, table->refused, error);
}

/* A wait is timed by its two switches, so it needs every one. */
static bool may_pause_switches(const struct capture_request *request)
{
	ARRAY_EACH(event, request->events)
		if (event_waits(event))
			return false;
	return request->target->kind != TARGET_CPUS && !request->options->keep_switches;
}

static void add_side_band(struct thread_capture *threads, enum tracking_room room)
{
	const struct capture_request *request = threads->request;
	struct perf_event_attr attr = threads->side_band;
	const bool apart = attr.context_switch && room == ROOM_FOR_SWITCHES_APART &&
			   may_pause_switches(request);
	attr.context_switch &= !apart;
	attr.read_format |= PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* On every CPU, since a mapping made on one is used on another. */
	ARRAY_EACH(ring, &threads->rings.cpus)
		columns_add_side_band(&threads->tracking, request, ring, &attr);
	/* These come last, so that a switch that arrives twice turns off a whole row. */
	ARRAY_EACH(ring, &threads->rings.cpus)
		if (apart)
			columns_add_switches(&threads->tracking, ring, &threads->side_band);
	threads->switches.may_pause = apart;
}

static bool attach(struct capture *capture, struct error *error)
{
	struct thread_capture *threads = threads_of(capture);
	const struct capture_request *request = threads->request;
	struct event_table *tracking = &threads->tracking;
	const bool inherit = threads->side_band.inherit;
	columns_add_counters(tracking, request->negotiation, inherit);
	if (request->options->exit_counts &&
	    !(inherit && exit_times_add_columns(tracking, attach_count_threads(request->usage))))
		queue_notice(request->intake->queue, "--stat is off: it needs -p or a command, and "
						     "few threads at the start.");
	const enum tracking_room room = attach_fit_descriptors(request, tracking);
	const bool has_tracking = room != ROOM_FOR_SAMPLERS;
	if (has_tracking) {
		add_side_band(threads, room);
		if (!open_table(threads, tracking, error))
			return false;
		exit_times_open(&threads->exit_times, tracking);
	}
	capture->has_switches = has_tracking && threads->side_band.context_switch;
	capture->has_data_mappings = threads->side_band.mmap_data;
	capture->wants_lifetimes = inherit && !threads->exit_times.rings.count;
	ARRAY_EACH(event, request->events)
		if (!has_tracking && event_waits(event))
			return attach_explain(request, EMFILE, 0, error);
	return true;
}

static void schedule_drain(struct thread_capture *threads)
{
	threads->capture.drain_by_ns =
		threads->switches.due_ns
			?: swap_guards_deadline_ns(&threads->guards, threads->start_ns);
}

/* Sets up what only events on threads need, once the first samplers are open. */
static void start_thread_accounting(struct thread_capture *threads)
{
	const struct capture_request *request = threads->request;
	attach_warn_of_left_out(request->usage, request->intake->queue);
	run_time_init(&threads->run_time, request->events);
	if (request->target->kind == TARGET_COMMAND)
		run_time_report(&threads->run_time, &threads->samplers, request->intake, 0,
				threads->start_ns, false);
	ARRAY_EACH(timed, &threads->run_time.events) {
		const struct perf_event_attr attr =
			event_attr(&request->events->items[timed->number], 0);
		ARRAY_EXTEND(&threads->unsampled, threads->unsampled.count + 1);
		unsampled_init(ARRAY_LAST(&threads->unsampled), timed->number, &attr,
			       threads->capture.has_switches);
	}
	swap_guards_init(&threads->guards, request->kernel, request->events,
			 threads->samplers.threads_only, attach_descriptor_limit());
	schedule_drain(threads);
	thread_events_init(&threads->thread_events, &threads->tracking, &threads->samplers,
			   &threads->guards.guard);
	request->unit_costs->benchmark = (struct operation_benchmark){
		measure_operations, &threads->thread_events, threads->thread_events.columns.count};
}

static bool start(struct capture *capture, uint64_t start_ns, struct error *error)
{
	struct thread_capture *threads = threads_of(capture);
	const struct capture_request *request = threads->request;
	/* A new period never reaches the threads that inherited an event, so all are reopened. */
	const struct cost_record cost = event_table_read_cost(&threads->samplers);
	patches_add_cost(&threads->closed_samplers_cost, &cost, false);
	run_time_carry_over(&threads->run_time, &threads->samplers);
	event_table_clear(&threads->samplers);

	const bool has_tracking = threads->tracking.columns.count;
	ARRAY_EACH(ring, &threads->rings.cpus)
		if (CPU_ISSET((size_t)ring->cpu, &request->target->cpus))
			columns_add_samplers(&threads->samplers, request->events, ring,
					     has_tracking ? NULL : &threads->side_band);
	if (!open_table(threads, &threads->samplers, error))
		return false;
	const bool first = !threads->start_ns;
	threads->start_ns = start_ns;
	if (first && request->target->kind != TARGET_CPUS)
		start_thread_accounting(threads);
	return true;
}

static void drain(struct capture *capture)
{
	struct thread_capture *threads = threads_of(capture);
	ring_set_drain(&threads->rings);
	ARRAY_EACH(ring, &threads->exit_times.rings)
		ring_set_drain_one(&threads->rings, ring);
	swap_guards_update(&threads->guards, clock_now_ns());
	switch_records_update(&threads->switches);
	schedule_drain(threads);
}

static void count_lost(struct capture *capture, struct buffer_losses *buffer, bool stopped)
{
	struct thread_capture *threads = threads_of(capture);
	lost_counters_count(&threads->samplers, &threads->tracking, NULL, buffer, stopped);
}

static void read_counters(struct capture *capture, struct read_record readings[COUNTER_COUNT])
{
	struct thread_capture *threads = threads_of(capture);
	columns_read_counters(&threads->tracking, readings);
	if (threads->request->target->kind == TARGET_CPUS || !threads->tracking.columns.count)
		return;
	const uint64_t clock_ns = columns_read_task_clock(&threads->tracking);
	switch_records_review(&threads->switches, clock_ns);
	threads->run_time.switching_ns = switch_records_missed_ns(&threads->switches);
	const uint64_t cpu_ns = clock_ns + threads->run_time.switching_ns;
	readings[COUNTER_TASK_CLOCK] =
		(struct read_record){.value = cpu_ns, .enabled_ns = cpu_ns, .running_ns = cpu_ns};
	threads->thread_events.switches_paused = threads->switches.paused;
	schedule_drain(threads);
}

/* A timer starts afresh in each thread, so on average its last half period goes unsampled. This is
 * for a timer that has no row for unsampled time. */
static void warn_of_brief_threads(struct thread_capture *threads, uint64_t cpu_ns)
{
	const struct event *event = threads->request->events->items;
	const struct intake *intake = threads->request->intake;
	if (threads->warned_of_brief_threads || !event->attr.inherit || !event_is_clock(event) ||
	    threads->run_time.events.count || intake->exits < FEWEST_BRIEF_THREADS)
		return;
	const uint64_t period_ns =
		event->attr.freq ? NS_PER_S / event->attr.sample_freq : event->attr.sample_period;
	threads->warned_of_brief_threads = intake->exits * period_ns / 2 > cpu_ns / 4;
	if (threads->warned_of_brief_threads)
		queue_notice(
			intake->queue,
			"Many threads or children exit within a sampling period or two (%s), so "
			"their time counts for too little. Raise the rate with -F.",
			units_duration(period_ns).text);
}

static void poll_capture(struct capture *capture, uint64_t cpu_ns, bool last)
{
	struct thread_capture *threads = threads_of(capture);
	const struct intake *intake = threads->request->intake;
	if (threads->polls++ % LOST_COUNTERS_POLLS_PER_SKIP == 0)
		ARRAY_EACH(ring, &threads->rings.cpus)
			lost_counters_skip_missed_ticks(&threads->samplers, ring);
	warn_of_brief_threads(threads, cpu_ns);
	/* Lost samples that are not reported yet would pass for unsampled time. */
	if (!intake->usage->known || (threads->run_time.started && loss_has_gaps(&intake->losses)))
		return;
	run_time_report(&threads->run_time, &threads->samplers, intake, cpu_ns, clock_now_ns(),
			last);
}

static struct cost_record read_kernel_cost(struct capture *capture)
{
	const struct thread_capture *threads = threads_of(capture);
	struct cost_record cost = event_table_read_cost(&threads->samplers);
	const struct cost_record tracking = event_table_read_cost(&threads->tracking);
	patches_add_cost(&cost, &threads->closed_samplers_cost, false);
	patches_add_cost(&cost, &tracking, true);
	return cost;
}

static bool target_has_exited(struct capture *capture)
{
	struct thread_capture *threads = threads_of(capture);
	/* In ptop's own tree, others may be waiting for it: sudo, or the reader of its output. */
	return event_table_has_ended(&threads->samplers, threads->request->target->holds_ptop);
}

static void stop(struct capture *capture, bool for_good)
{
	struct thread_capture *threads = threads_of(capture);
	event_table_disable(&threads->samplers);
	if (!for_good)
		return;
	event_table_disable(&threads->tracking);
	switch_records_stop(&threads->switches);
}

static bool filter(struct capture *capture, struct record *record, record_list *before)
{
	ARRAY_EACH(unsampled, &threads_of(capture)->unsampled)
		unsampled_follow(unsampled, record, before);
	return record->kind != RECORD_RUN_TIME;
}

const struct capture_ops THREAD_CAPTURE = {
	.name = "threads",
	.open = open_capture,
	.attach = attach,
	.start = start,
	.drain = drain,
	.count_lost = count_lost,
	.read_counters = read_counters,
	.poll = poll_capture,
	.read_kernel_cost = read_kernel_cost,
	.target_has_exited = target_has_exited,
	.stop = stop,
	.detach = detach,
	.filter = filter,
	.close = close_capture,
};
