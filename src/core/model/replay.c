#include "core/model/replay.h"

#include "core/model/budget/pool.h"

enum step_kind {
	STEP_RUN,
	STEP_PREEMPT,
	STEP_BLOCK,
	STEP_LOSS,
	STEP_THROTTLE,
	STEP_UNTHROTTLE,
	STEP_POLL,
	STEP_EXIT_READ,
	STEP_STATUS,
	STEP_COST,
	STEP_POOL,
};

/* Far smaller than the record that it stands for. */
struct replay_step {
	uint64_t time_ns;
	uint32_t order;
	enum step_kind kind;
	uint32_t owner; /* A thread or a counter. */
	uint32_t index; /* Of a gap, a point or a read; for a switch, the departures it stands for.
			 */
};

struct replay {
	const struct profile *profile;
	ARRAY(struct replay_step) steps;
	size_t next;
};

static void add_step(struct replay *replay, uint64_t time_ns, enum step_kind kind, size_t owner,
		     size_t index)
{
	const struct replay_step step = {time_ns, (uint32_t)replay->steps.count, kind,
					 (uint32_t)owner, (uint32_t)index};
	ARRAY_PUSH(&replay->steps, step);
}

static void add_track(struct replay *replay, const struct track *track, enum step_kind kind,
		      size_t owner)
{
	for (size_t index = 1; index < track->points.count; index++)
		add_step(replay, track->points.items[index].time_ns, kind, owner, index);
}

static void add_life(struct replay *replay, uint32_t thread)
{
	const struct profile *profile = replay->profile;
	const struct life *life = &profile->schedule.lives.items[thread];
	const struct track_point *points = life->track.points.items;
	const size_t count = life->track.points.count;
	const size_t first_step = replay->steps.count;
	for (size_t index = 0; life->pool && index < life->pool->steps.count; index++)
		add_step(replay, life->pool->steps.items[index].to_ns, STEP_POOL, thread, index);
	/* Those from before sampling began lie in no range. */
	uint64_t departures = count && !points[0].time_ns ? points[0].values[TIME_SWITCHES] : 0;
	int state = -1;
	for (size_t index = 0; index < count; index++) {
		uint64_t time_ns = points[index].time_ns;
		const uint64_t end_ns =
			index + 1 < count ? points[index + 1].time_ns : profile->duration_ns;
		const struct track_point growth =
			schedule_between(&profile->schedule, thread, time_ns, end_ns);
		uint64_t known_ns = 0;
		for (int next = TIME_RUNNING; next < TIME_STATE_COUNT; next++) {
			if (!growth.values[next])
				continue;
			if (state > TIME_RUNNING && next != state)
				add_step(replay, time_ns, STEP_RUN, thread, 0);
			if (next != state && (next != TIME_RUNNING || state < 0))
				add_step(replay, time_ns, (enum step_kind)next, thread, 0);
			state = next;
			time_ns += growth.values[next];
			known_ns += growth.values[next];
		}
		/* Two switches in, one after the other, leave the time between them unknown. */
		if (state >= 0 && known_ns < growth.time_ns) {
			if (state == TIME_RUNNING)
				add_step(replay, time_ns, STEP_PREEMPT, thread, 0);
			add_step(replay, time_ns, STEP_RUN, thread, 0);
			add_step(replay, end_ns, STEP_RUN, thread, 0);
			state = TIME_RUNNING;
		}
		if (replay->steps.count > first_step) {
			ARRAY_LAST(&replay->steps)->index +=
				(uint32_t)(points[index].values[TIME_SWITCHES] - departures);
			departures = points[index].values[TIME_SWITCHES];
		}
	}
	if (life->state == LIFE_ENDED && state > TIME_RUNNING)
		add_step(replay, points[count - 1].time_ns, STEP_RUN, thread, 0);
}

static void add_gap(struct replay *replay, size_t index)
{
	const struct gap *gap = &replay->profile->ledger.gaps.items[index];
	if (gap->kind != GAP_THROTTLED) {
		add_step(replay, MIN(gap->to_ns, replay->profile->duration_ns), STEP_LOSS, 0,
			 index);
		return;
	}
	/* A joined gap goes in pieces that are close enough to be joined again. */
	const uint64_t span_ns = gap->to_ns - gap->from_ns;
	const uint64_t pieces =
		MIN(MAX(span_ns / (20 * NS_PER_MS), gap->amount / MAX(span_ns, 1)) + 2, 256);
	for (uint64_t piece = 0; piece < pieces; piece++) {
		const uint64_t length_ns = units_scale(gap->amount, piece + 1, pieces) -
					   units_scale(gap->amount, piece, pieces);
		const uint64_t from_ns =
			gap->from_ns +
			units_scale(span_ns - MIN(length_ns, span_ns), piece, pieces - 1);
		add_step(replay, from_ns, STEP_THROTTLE, piece, index);
		add_step(replay, from_ns + length_ns, STEP_UNTHROTTLE, piece, index);
	}
}

static int compare_steps(const void *first_step, const void *second_step)
{
	const struct replay_step *first = first_step;
	const struct replay_step *second = second_step;
	return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
						 : COMPARE(first->order, second->order);
}

struct replay *replay_new(const struct profile *profile)
{
	struct replay *replay = NEW(struct replay);
	const struct ledger *ledger = &profile->ledger;
	replay->profile = profile;
	for (uint32_t thread = 0; thread < profile->schedule.lives.count; thread++)
		add_life(replay, thread);
	for (size_t index = 0; index < ledger->gaps.count; index++)
		add_gap(replay, index);
	for (size_t index = 0; index < ledger->counters.count; index++)
		add_track(replay, &ledger->counters.items[index].polled, STEP_POLL, index);
	for (size_t index = 0; index < ledger->exit_reads.count; index++)
		add_step(replay, ledger->exit_reads.items[index].point.time_ns, STEP_EXIT_READ,
			 ledger->exit_reads.items[index].counter, index);
	add_track(replay, &ledger->cost, STEP_COST, 0);
	add_track(replay, &ledger->target, STEP_STATUS, 0);
	if (ledger->has_status)
		add_step(replay, ledger->status_ns, STEP_STATUS, 0, NO_ID);
	ARRAY_SORT(&replay->steps, compare_steps);
	return replay;
}

void replay_free(struct replay *replay)
{
	if (replay)
		ARRAY_FREE(&replay->steps);
	free(replay);
}

static uint64_t on_run_clock(const struct profile *profile, uint64_t time_ns)
{
	const uint64_t start_ns = profile->run.start_ns;
	return time_ns == UNKNOWN || start_ns == UNKNOWN ? time_ns : time_ns + start_ns;
}

static void fill_read(const struct ledger *ledger, const struct replay_step *step,
		      struct record *record)
{
	const struct counter *counter = &ledger->counters.items[step->owner];
	const bool polled = step->kind == STEP_POLL;
	const struct exit_read read =
		polled ? (struct exit_read){counter->polled.points.items[step->index], step->owner,
					    counter->pid, counter->tid}
		       : ledger->exit_reads.items[step->index];
	const uint64_t *values = read.point.values;
	record->kind = RECORD_READ;
	record->pid = read.pid;
	record->tid = read.tid;
	record->read = (struct read_record){counter->name, values[COUNTER_VALUE],
					    values[COUNTER_ENABLED_NS], values[COUNTER_RUNNING_NS],
					    polled};
}

static void fill_gap(const struct profile *profile, const struct replay_step *step,
		     struct record *record)
{
	const struct gap *gap = &profile->ledger.gaps.items[step->index];
	record->cpu = gap->cpu;
	if (step->kind == STEP_LOSS) {
		record->kind = RECORD_LOSS;
		record->loss = (struct loss_record){(enum loss_cause)gap->kind, gap->amount,
						    on_run_clock(profile, gap->from_ns),
						    on_run_clock(profile, gap->to_ns), gap->exact};
	} else {
		record->kind = step->kind == STEP_THROTTLE ? RECORD_THROTTLE : RECORD_UNTHROTTLE;
		record->throttle.stream_id = map_pair(step->index, step->owner);
	}
}

static void fill_status(const struct ledger *ledger, uint32_t index, struct record *record)
{
	record->kind = RECORD_STATUS;
	record->status = ledger->latest_status;
	if (index == NO_ID)
		return;
	record->status.target_user_ns = ledger->target.points.items[index].values[TARGET_USER_NS];
	record->status.target_system_ns =
		ledger->target.points.items[index].values[TARGET_SYSTEM_NS];
	record->status.target_exited = false;
}

static void fill_cost(const struct ledger *ledger, uint32_t index, struct record *record)
{
	record->kind = RECORD_COST;
	record->cost = ledger->latest_cost;
	for (size_t part = 0; part < COST_PART_COUNT; part++)
		if (record->cost.ns[part] != UNKNOWN)
			record->cost.ns[part] = ledger->cost.points.items[index].values[part];
}

struct record replay_record_of(const struct profile *profile, enum record_kind kind,
			       uint32_t number, uint64_t time_ns)
{
	const struct thread *thread = &profile->tasks.threads.items[number];
	const struct process *process = &profile->tasks.processes.items[thread->process];
	struct record record = record_of(kind, time_ns);
	/* Odd and even, so that no pool looks like the first thread of its process. */
	record.pid = process->pooled ? FIRST_POOL_ID + 2 * (int32_t)thread->process : thread->pid;
	record.tid = thread->pooled ? FIRST_POOL_ID + 2 * (int32_t)number + 1 : thread->tid;
	if (kind == RECORD_POOL)
		record.pool = (struct pool_record){.name = thread->name,
						   .process_name = !process->pooled ? ""
								   : *process->name ? process->name
										    : "*"};
	return record;
}

bool replay_next(struct replay *replay, uint64_t until_ns, struct record *record)
{
	const struct profile *profile = replay->profile;
	if (replay->next == replay->steps.count ||
	    replay->steps.items[replay->next].time_ns > until_ns)
		return false;
	const struct replay_step *step = &replay->steps.items[replay->next++];
	*record = record_of(RECORD_SWITCH, on_run_clock(profile, step->time_ns));
	if (step->kind <= STEP_BLOCK) {
		record->pid = profile->tasks.threads.items[step->owner].pid;
		record->tid = profile->tasks.threads.items[step->owner].tid;
		record->context_switch = (struct switch_record){
			step->kind != STEP_RUN, step->kind == STEP_PREEMPT, true, step->index};
	} else if (step->kind <= STEP_UNTHROTTLE) {
		fill_gap(profile, step, record);
	} else if (step->kind == STEP_POOL) {
		*record = replay_record_of(profile, RECORD_POOL, step->owner, record->time_ns);
		record->pool.step =
			profile->schedule.lives.items[step->owner].pool->steps.items[step->index];
	} else if (step->kind == STEP_STATUS) {
		fill_status(&profile->ledger, step->index, record);
	} else if (step->kind == STEP_COST) {
		fill_cost(&profile->ledger, step->index, record);
	} else {
		fill_read(&profile->ledger, step, record);
	}
	return true;
}
