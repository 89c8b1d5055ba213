/* The thread that empties the rings. It touches no file but a few small ones in /proc. */
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pmu/engine.h"

enum {
	/* Rounds start this close together, for the first screen, and spread out from there. */
	FIRST_ROUND_MS = 12,
	ROUND_MS = 125,
	GAP_ROUND_MS = 10,
	FIRST_STATUS_MS = 50,
	STATUS_MS = 250,
	/* Reading the counters of thousands of threads may take this fraction of the time. */
	POLL_DUTY = 200,
	/* Every read of a running event interrupts the target, and few ticks are missed. */
	POLLS_PER_DISCOUNT = 4,
	PRIORITY = -10,
};

static void follow_task(struct engine *engine, const struct record *record)
{
	engine->exit_count += record->kind == RECORD_EXIT;
	spawners_note(&engine->spawners, record);
	attachment_forget(&engine->tracking, record->tid);
	attachment_forget(&engine->sampling, record->tid);
	if (record->kind == RECORD_FORK && record->pid != record->task.parent_pid)
		usage_note_fork(&engine->usage, record->pid);
}

static void take_side_band(struct engine *engine, struct channel *channel, struct record *record,
			   uint64_t stream_id)
{
	engine->side_band_records++;
	/* The parent tells of a child's birth even if the child is not followed. */
	if (record->kind == RECORD_FORK && record->pid != record->task.parent_pid &&
	    engine->tracking.threads_only)
		return;
	cost_note(engine, channel, record, stream_id);
	if (record->kind == RECORD_FORK || record->kind == RECORD_EXIT)
		follow_task(engine, record);
	if (record->kind == RECORD_COMM && record->comm.exec)
		spawners_note_exec(&engine->spawners, record->tid, record->time_ns);
	const enum queue_lane lane = record->kind == RECORD_SWITCH ? LANE_SWITCHES : LANE_SIDE_BAND;
	engine->side_band_lost |= !queue_push(&engine->queue, lane, record);
}

/* `channel` is NULL for a ring of exit counts. */
static void take(struct engine *engine, struct channel *channel, struct record *record,
		 const struct wire_details *details)
{
	const uint64_t id = details->id;
	const pid_t writer = record->kind == RECORD_FORK ? record->task.parent_tid : record->tid;
	bool wanted = false;
	const struct column *column = attachment_identify(&engine->sampling, id, writer, &wanted);
	if (!column)
		column = attachment_identify(&engine->tracking, id, writer, &wanted);
	if (!column || !wanted || record->kind == RECORD_OTHER)
		return;
	record->event = column->role == COLUMN_SAMPLER ? column->number : NO_ID;
	if (column->role == COLUMN_EXIT_COUNT && record->kind == RECORD_READ) {
		exits_take(engine, record);
	} else if (!channel) {
		return;
	} else if (record->kind == RECORD_SAMPLE && record->event != NO_ID) {
		engine->costs[record->event].samples.count++;
		stack_tops_trim(&engine->stack_tops, record);
		if (!queue_push(&engine->queue, LANE_SAMPLES, record))
			loss_note_dropped(channel, record);
	} else if (record->kind == RECORD_LOSS) {
		record->loss.from_ns = MIN(channel->last_record_ns, record->time_ns);
		queue_push(&engine->queue, LANE_UNBOUNDED, record);
	} else {
		take_side_band(engine, channel, record, details->stream_id);
	}
}

static void shift_times(struct record *record, uint64_t shift_ns)
{
	record->time_ns += shift_ns;
	if (record->kind == RECORD_LOSS) {
		record->loss.from_ns += record->loss.exact ? shift_ns : 0;
		record->loss.to_ns += shift_ns;
	}
}

static uint64_t drain_ring(struct engine *engine, struct ring *ring, struct channel *channel)
{
	if (!ring_refresh(ring))
		return 0;
	for (struct cursor bytes; ring_next(ring, &bytes);) {
		struct record record;
		struct wire_details details;
		if (bytes.overrun ||
		    !wire_decode(&engine->format, bytes.next, bytes.left, &record, &details)) {
			queue_notice(&engine->queue, "The kernel wrote a malformed record; samples "
						     "near it may be missing.");
			continue;
		}
		shift_times(&record, engine->clock_shift_ns);
		if (details.type != PERF_RECORD_LOST)
			take(engine, channel, &record, &details);
		else if (channel)
			loss_note_lost(channel, &record);
		if (channel)
			channel->last_record_ns = MAX(channel->last_record_ns, record.time_ns);
	}
	return ring_release(ring);
}

void collector_drain(struct engine *engine)
{
	ARRAY_EACH(channel, &engine->channels) {
		const uint64_t used_bytes = drain_ring(engine, &channel->ring, channel);
		/* If it filled up while it was being read, the gap starts after what came since. */
		if (used_bytes > channel->ring.size / 2)
			drain_ring(engine, &channel->ring, channel);
		loss_note_fill(channel, used_bytes);
	}
	ARRAY_EACH(ring, &engine->exit_rings)
		drain_ring(engine, ring, NULL);
}

/* Without a new poll, the target's old times would read as a pause and then a burst. */
static void report_status(struct engine *engine, uint64_t time_ns, bool polled, bool target_exited)
{
	const bool known = polled && engine->usage.known;
	const uint64_t *usage = engine->usage.total;
	struct record record = record_of(RECORD_STATUS, time_ns);
	record.status = (struct status_record){
		.target_user_ns = known ? usage[USAGE_USER_NS] : UNKNOWN,
		.target_system_ns = known ? usage[USAGE_SYSTEM_NS] : UNKNOWN,
		.self_ns = UNKNOWN,
		.collect_ns = clock_thread_cpu_ns(),
		.analyse_ns = UNKNOWN,
		.draw_ns = UNKNOWN,
		.memory_bytes = UNKNOWN,
		.memory_budget_bytes = UNKNOWN,
		.target_exited = target_exited,
		.side_band_lost = engine->told_side_band_lost,
	};
	/* A process that has been reaped takes its last account with it, but the counter has it. */
	const uint64_t known_ns = usage[USAGE_USER_NS] + usage[USAGE_SYSTEM_NS];
	if (target_exited && engine->scope.kind != TARGET_COMMAND && engine->cpu_ns > known_ns &&
	    known_ns) {
		const double scale = (double)engine->cpu_ns / (double)known_ns;
		record.status.target_system_ns = (uint64_t)((double)usage[USAGE_SYSTEM_NS] * scale);
		record.status.target_user_ns = engine->cpu_ns - record.status.target_system_ns;
	}
	ARRAY_EACH(channel, &engine->channels)
		record.status.ring_peak_bytes =
			MAX(record.status.ring_peak_bytes, channel->ring.peak_bytes);
	queue_push(&engine->queue, LANE_UNBOUNDED, &record);
}

static void report_run_time(struct engine *engine, bool last)
{
	/* Samples whose loss is not yet told would pass for time that had none. */
	if (!engine->usage.known || (engine->run_time.started && loss_has_gaps(engine)))
		return;
	const uint64_t *usage = engine->usage.total;
	const struct cpu_accounts now = {usage[USAGE_USER_NS], usage[USAGE_SYSTEM_NS],
					 engine->cpu_ns, engine->exit_count,
					 engine->usage.misses_children};
	run_time_report(&engine->run_time, &engine->sampling, now, clock_now_ns(), last,
			&engine->queue);
}

static void stop_sampling(struct engine *engine)
{
	attachment_disable(&engine->sampling);
	collector_drain(engine);
	loss_settle(engine, true);
}

/* A new period never reaches the threads that have inherited an event, so all are opened anew. */
static void change_rate(struct engine *engine)
{
	stop_sampling(engine);
	cost_retire_samplers(engine);
	run_time_retire(&engine->run_time, &engine->sampling);
	attachment_clear(&engine->sampling);
	for (uint32_t number = 0; number < engine->events.count; number++) {
		engine->costs[number].samples_before = engine->costs[number].samples.count;
		const struct record record = engine_describe_event(engine, number, clock_now_ns());
		queue_push(&engine->queue, LANE_UNBOUNDED, &record);
	}
	engine->failed = !attach_sampling(engine, false, &engine->failure);
}

static bool target_has_exited(struct engine *engine)
{
	if (engine->child.pid && command_has_exited(&engine->child, &engine->command_status))
		return true;
	/* In ptop's own tree, others may be waiting for it: sudo, or the reader of its output. */
	return (engine->scope.kind == TARGET_PROCESSES || engine->scope.kind == TARGET_THREADS) &&
	       attachment_has_ended(&engine->sampling, engine->scope.holds_ptop);
}

struct collector_timers {
	ARRAY(struct pollfd) watched; /* The request to stop comes first. */
	uint64_t round_gap_ns;
	uint64_t round_ns;
	uint64_t status_ns;
	uint64_t poll_ns;
	uint64_t polls;
};

static void watch(struct collector_timers *schedule, int descriptor)
{
	ARRAY_PUSH(&schedule->watched, (struct pollfd){.fd = descriptor, .events = POLLIN});
}

/* False if it was the time that ended the wait. */
static bool wait_for_work(const struct engine *engine, struct collector_timers *schedule)
{
	const uint64_t now_ns = clock_now_ns();
	uint64_t until_ns = MIN(schedule->round_ns, engine->end_ns);
	until_ns = MIN(until_ns,
		       now_ns + spawners_patience_ns(&engine->spawners, now_ns - engine->start_ns));
	if (loss_has_gaps(engine))
		until_ns = MIN(until_ns,
			       MAX(engine->next_settle_ns, now_ns + GAP_ROUND_MS * NS_PER_MS));
	const uint64_t wait_ns = until_ns > now_ns ? until_ns - now_ns : 0;
	const struct timespec wait = {(time_t)(wait_ns / NS_PER_S), (long)(wait_ns % NS_PER_S)};
	return ppoll(schedule->watched.items, schedule->watched.count, &wait, NULL) > 0;
}

static void take_stock(struct engine *engine, struct collector_timers *schedule, uint64_t now_ns)
{
	schedule->status_ns = now_ns + (STATUS_MS - ROUND_MS / 2) * NS_PER_MS;
	const bool polls = now_ns >= schedule->poll_ns;
	if (polls) {
		const uint64_t start_cpu_ns = clock_thread_cpu_ns();
		if (schedule->polls++ % POLLS_PER_DISCOUNT == 0)
			loss_discount_missed_ticks(engine);
		usage_update(&engine->usage);
		polling_poll(engine);
		report_run_time(engine, false);
		schedule->poll_ns = now_ns + MIN(POLL_DUTY * (clock_thread_cpu_ns() - start_cpu_ns),
						 2 * NS_PER_S);
		cost_report(engine, false);
		if (budget_hold(engine))
			change_rate(engine);
	}
	report_status(engine, clock_now_ns(), polls, false);
}

/* Returns whether it was the target's exit that ended the run. */
static bool collect(struct engine *engine, struct collector_timers *schedule)
{
	uint64_t published_bytes = 0;
	while (!engine->failed) {
		const bool rings_called = wait_for_work(engine, schedule);
		/* Whatever an older record could depend on was in its ring by now. */
		const uint64_t now_ns = clock_now_ns();
		const bool due = now_ns + (rings_called ? schedule->round_gap_ns / 2 : 0) >=
				 schedule->round_ns;
		const bool ends = schedule->watched.items[0].revents || now_ns >= engine->end_ns;
		if ((due || ends || schedule->watched.items[1].revents) &&
		    target_has_exited(engine))
			return true;
		if (ends)
			break;
		collector_drain(engine);
		spawners_review(&engine->spawners, now_ns);
		loss_settle(engine, false);
		if (due) {
			const uint64_t gap_ns =
				MIN(schedule->round_gap_ns * 3 / 2, ROUND_MS * NS_PER_MS);
			schedule->round_gap_ns = gap_ns;
			/* While the rings call at about the right pace, the clock need not. */
			schedule->round_ns = now_ns + gap_ns + (rings_called ? gap_ns / 4 : 0);
			if (now_ns >= schedule->status_ns)
				take_stock(engine, schedule, now_ns);
		}
		/* The consumer is woken only when there is enough to be worth it. */
		if (due || engine->queue.has_new_code ||
		    engine->queue.pushed_bytes - published_bytes >= MIB) {
			queue_publish(&engine->queue, now_ns);
			published_bytes = engine->queue.pushed_bytes;
		}
	}
	return false;
}

void *collector_run(void *context)
{
	struct engine *engine = context;
	/* It does little, but must do it in time. Only root gets this. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), PRIORITY);
	const uint64_t now_ns = clock_now_ns();
	struct collector_timers schedule = {.round_gap_ns = FIRST_ROUND_MS * NS_PER_MS,
					    .round_ns = now_ns + FIRST_ROUND_MS * NS_PER_MS,
					    .status_ns = now_ns + FIRST_STATUS_MS * NS_PER_MS};
	/* A command has been sampled from its start. Any other target ran on during the attach. */
	if (engine->scope.kind != TARGET_COMMAND && engine->run_time.events.count) {
		usage_update(&engine->usage);
		polling_poll(engine);
		report_run_time(engine, false);
	}
	watch(&schedule, engine->stop_descriptor);
	watch(&schedule, engine->child.pid ? engine->child.descriptor : -1);
	ARRAY_EACH(channel, &engine->channels)
		watch(&schedule, channel->ring.descriptor);
	const bool target_exited = collect(engine, &schedule);
	ARRAY_FREE(&schedule.watched);

	attachment_disable(&engine->sampling);
	attachment_disable(&engine->tracking);
	collector_drain(engine);
	loss_settle(engine, true);
	usage_update(&engine->usage);
	polling_poll(engine);
	report_run_time(engine, true);
	engine->end_ns = clock_now_ns();
	cost_report(engine, true);
	report_status(engine, engine->end_ns, true, target_exited);
	queue_publish(&engine->queue, UINT64_MAX);
	engine_detach(engine);
	return NULL;
}
