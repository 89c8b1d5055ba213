#include "core/model/time/schedule.h"

/* How often a wait that goes on is counted: less often when many do, as each takes an entry. */
#define TICK_NS (50 * NS_PER_MS)
#define TICK_NS_PER_WAIT NS_PER_MS
/* A thread that has been blocked for this long is taken to stay so through a gap. */
#define IDLE_NS (100 * NS_PER_MS)

enum {
	BUDGET_PARTS_FOR_POINTS = 8,
	MOST_TICKS_PER_RECORD = 64,
	/* Any more are joined to the last. */
	MOST_POLLED_STRETCHES = 256,
};

void schedule_deinit(struct schedule *schedule)
{
	ARRAY_EACH(life, &schedule->lives)
		life_deinit(life);
	ARRAY_FREE(&schedule->lives);
	ARRAY_FREE(&schedule->waiting);
	ARRAY_FREE(&schedule->polled);
}

size_t schedule_bytes(const struct schedule *schedule)
{
	return schedule->point_count * sizeof(struct track_point) +
	       schedule->pool_step_count * sizeof(struct pool_step);
}

const struct life *schedule_life(const struct schedule *schedule, uint32_t thread)
{
	static const struct life UNSEEN;
	return thread < schedule->lives.count ? &schedule->lives.items[thread] : &UNSEEN;
}

void schedule_lifetime(const struct schedule *schedule, uint32_t thread, uint64_t *started_ns,
		       uint64_t *exited_ns)
{
	const struct life *life = schedule_life(schedule, thread);
	*started_ns = life->born_ns ? life->born_ns : UNKNOWN;
	*exited_ns = life->state == LIFE_ENDED && !life->pool ? life_state_since_ns(life) : UNKNOWN;
}

struct track_point schedule_between(const struct schedule *schedule, uint32_t thread,
				    uint64_t from_ns, uint64_t to_ns)
{
	return life_between(schedule_life(schedule, thread), from_ns, to_ns);
}

uint64_t schedule_total_between(const struct schedule *schedule, size_t value, uint64_t from_ns,
				uint64_t to_ns)
{
	const struct digest *digest = schedule->digest;
	const bool in_steps = digest->range->wanted && from_ns >= digest->range->from_ns &&
			      to_ns <= digest->range->to_ns;
	uint64_t sum = in_steps ? digest_between(digest, DIGEST_THREADS, value, from_ns, to_ns) : 0;
	ARRAY_EACH(life, &schedule->lives)
		sum += life_between(life, MAX(from_ns, in_steps ? life->digested_ns : 0), to_ns)
			       .values[value];
	return sum;
}

bool schedule_was_polled(const struct schedule *schedule, uint64_t from_ns, uint64_t to_ns)
{
	const size_t over =
		ARRAY_COUNT_WHILE(stretch, &schedule->polled, stretch->to_ns <= from_ns);
	return from_ns < to_ns && over < schedule->polled.count &&
	       schedule->polled.items[over].from_ns < to_ns;
}

bool schedule_thin(struct schedule *schedule)
{
	const size_t most =
		schedule->budget_bytes / BUDGET_PARTS_FOR_POINTS / sizeof(struct track_point);
	if (schedule->point_count <= MAX(most, 2 * schedule->points_after_thinning) ||
	    schedule->digest->range->wanted)
		return false;
	for (unsigned step = 0; step <= TRACK_COARSEST && schedule->point_count > most / 2;
	     step++) {
		schedule->point_count = 0;
		ARRAY_EACH(life, &schedule->lives) {
			track_thin(&life->track, step, schedule->clock.now_ns);
			schedule->point_count += life->track.points.count;
		}
	}
	schedule->points_after_thinning = schedule->point_count;
	return true;
}

/* With a digest, a track needs only the points around the ends of the range. */
static void trim_life(struct schedule *schedule, struct life *life)
{
	const struct track_point *spare = track_spare_point(&life->track);
	if (!spare)
		return;
	life_digest(life, schedule->digest, spare[1].time_ns);
	if (digest_range_cuts(schedule->digest, spare[-1].time_ns, spare[1].time_ns))
		return;
	track_drop_spare_point(&life->track);
	schedule->point_count--;
}

static void count_wait(struct schedule *schedule, struct life *life, uint64_t until_ns)
{
	if (!life->has_wait || until_ns <= life->wait.time_ns)
		return;
	struct entry stretch = life->wait;
	stretch.period = until_ns - life->wait.time_ns;
	stretch.time_ns = until_ns - 1;
	stretch.samples = 0;
	life->wait.time_ns = until_ns;
	schedule->add_wait(schedule->context, &stretch);
}

static void change_state_at(struct schedule *schedule, struct life *life, enum life_state was,
			    enum life_state state, uint64_t now_ns)
{
	if (was == LIFE_BLOCKED)
		count_wait(schedule, life, now_ns);
	life->has_wait &= state == LIFE_BLOCKED && was != LIFE_BLOCKED;
	if (!life_change_state(life, was, state, now_ns))
		return;
	schedule->point_count++;
	if (schedule->digest->range->wanted)
		trim_life(schedule, life);
}

static void change_state(struct schedule *schedule, struct life *life, enum life_state was,
			 enum life_state state)
{
	change_state_at(schedule, life, was, state, schedule->clock.now_ns);
}

static struct life *life_of(struct schedule *schedule, uint32_t thread)
{
	ARRAY_EXTEND(&schedule->lives, (size_t)thread + 1);
	return &schedule->lives.items[thread];
}

/* What the time since the last change was, given that the thread is on a CPU now. */
static enum life_state state_before_running(const struct life *life)
{
	return life->state == LIFE_RUNNING || life->state == LIFE_RUNNABLE ? LIFE_RUNNING
									   : LIFE_UNKNOWN;
}

static enum life_state state_before_switch_in(const struct life *life)
{
	if (life->state == LIFE_RUNNABLE)
		return LIFE_PREEMPTED;
	/* Two switches in a row the same way mean that those between them were lost. */
	return life->state == LIFE_RUNNING ? LIFE_UNKNOWN : life->state;
}

/* Rounding can put a switch just before the sample that it follows. Moving it back up would favour
 * running time, as it is mostly departures that follow samples. */
static uint64_t switch_time(const struct schedule *schedule, const struct life *life,
			    const struct record *record)
{
	const uint64_t own_ns =
		MIN(clock_since_start(schedule->clock, record->time_ns), schedule->clock.now_ns);
	return schedule->clock.now_ns - own_ns < NS_PER_US ? MAX(own_ns, life_state_since_ns(life))
							   : schedule->clock.now_ns;
}

static bool is_in_gap(const struct schedule *schedule)
{
	return schedule->clock.now_ns < schedule->gap_end_ns;
}

static void add_switch(struct schedule *schedule, uint32_t thread, const struct record *record)
{
	const struct switch_record change = record->context_switch;
	struct life *life = life_of(schedule, thread);
	schedule->has_switches = true;
	if (life->state == LIFE_ENDED)
		return;
	const uint64_t now_ns = switch_time(schedule, life, record);
	/* In a gap, it may run on the CPU whose switches are missing. */
	const enum life_state away = is_in_gap(schedule) ? LIFE_UNKNOWN
				     : change.preempted  ? LIFE_PREEMPTED
							 : LIFE_BLOCKED;
	if (change.out)
		change_state_at(schedule, life, state_before_running(life), away, now_ns);
	else
		change_state_at(schedule, life, state_before_switch_in(life), LIFE_RUNNING, now_ns);
	ARRAY_LAST(&life->track.points)->values[TIME_SWITCHES] +=
		change.rebuilt ? change.departures : change.out;
	if (!change.out)
		return;
	life->wait.time_ns = now_ns;
	if (life->has_wait && !life->listed) {
		life->listed = true;
		ARRAY_PUSH(&schedule->waiting, thread);
	}
}

static void presume(struct schedule *schedule, struct life *life, enum life_state state)
{
	change_state(schedule, life, LIFE_UNKNOWN, state);
	life->presumed = true;
}

static void note_polled(struct schedule *schedule, uint64_t from_ns, bool last)
{
	const size_t count = schedule->polled.count;
	if (!count ||
	    (ARRAY_LAST(&schedule->polled)->to_ns < from_ns && count < MOST_POLLED_STRETCHES))
		ARRAY_PUSH(&schedule->polled, (struct polled_stretch){.from_ns = from_ns});
	ARRAY_LAST(&schedule->polled)->to_ns = last ? schedule->clock.now_ns : UINT64_MAX;
}

/* In a file of the latest part of a run, a thread's first poll reaches back before the start. Only
 * the rest of it counts. */
static void add_poll(struct schedule *schedule, struct life *life,
		     const struct thread_times_record *poll)
{
	const uint64_t now_ns = schedule->clock.now_ns;
	const uint64_t from_ns =
		MAX(now_ns - MIN(poll->span_ns, now_ns), life_state_since_ns(life));
	schedule->has_switches = true;
	note_polled(schedule, from_ns, poll->last);
	if (life->state != LIFE_POLLED)
		change_state_at(schedule, life, life->state, LIFE_POLLED, from_ns);
	if (poll->last)
		presume(schedule, life, poll->runnable ? LIFE_RUNNABLE : LIFE_BLOCKED);
	else
		change_state(schedule, life, LIFE_POLLED, LIFE_POLLED);
	if (from_ns >= now_ns)
		return;
	uint64_t spent[TRACK_VALUES] = {[TIME_RUNNING] = MIN(poll->running_ns, poll->span_ns)};
	if (poll->waiting_ns == UNKNOWN || poll->switches == UNKNOWN) {
		life->lacks_waits = true;
	} else {
		const uint64_t off_cpu_ns = poll->span_ns - spent[TIME_RUNNING];
		spent[TIME_PREEMPTED] = MIN(poll->waiting_ns, off_cpu_ns);
		spent[TIME_BLOCKED] = off_cpu_ns - spent[TIME_PREEMPTED];
		spent[TIME_SWITCHES] = poll->switches;
	}
	for (size_t value = 0; value < TRACK_VALUES; value++)
		ARRAY_LAST(&life->track.points)->values[value] +=
			units_scale(spent[value], now_ns - from_ns, poll->span_ns);
}

void schedule_add(struct schedule *schedule, uint32_t thread, const struct record *record)
{
	struct life *life = life_of(schedule, thread);
	const bool switches = schedule->switches_on;
	const bool is_new = life->state == LIFE_UNKNOWN;
	if (life->pool)
		return;
	if (record->kind == RECORD_SWITCH) {
		add_switch(schedule, thread, record);
	} else if (record->kind == RECORD_THREAD_TIMES && life->state != LIFE_ENDED) {
		add_poll(schedule, life, &record->thread_times);
	} else if (record->kind == RECORD_THREAD_STATE && is_new && switches) {
		presume(schedule, life,
			record->thread_state.runnable ? LIFE_RUNNABLE : LIFE_BLOCKED);
	} else if (record->kind == RECORD_FORK && is_new && record->time_ns) {
		life->born_ns = schedule->clock.now_ns;
		if (switches && !is_in_gap(schedule))
			presume(schedule, life, LIFE_RUNNABLE);
	} else if (record->kind == RECORD_EXIT && life->state != LIFE_ENDED) {
		change_state(schedule, life, state_before_running(life), LIFE_ENDED);
	} else if (record->kind == RECORD_COMM && record->comm.exec &&
		   (is_new || life->state == LIFE_ENDED)) {
		/* Sampling of a command begins at its exec, with no switch to say that it runs. */
		change_state(schedule, life, LIFE_UNKNOWN, switches ? LIFE_RUNNING : LIFE_UNKNOWN);
	}
}

static struct pool *pool_of(struct schedule *schedule, uint32_t thread)
{
	struct life *life = life_of(schedule, thread);
	if (!life->pool)
		*life = (struct life){
			.state = LIFE_ENDED, .digested_ns = UINT64_MAX, .pool = NEW(struct pool)};
	return life->pool;
}

void schedule_add_to_pool(struct schedule *schedule, uint32_t thread, const struct pool_step *step)
{
	struct pool *pool = pool_of(schedule, thread);
	schedule->pool_step_count -= pool->steps.count;
	pool_add(pool, schedule->digest->range, step);
	schedule->pool_step_count += pool->steps.count;
}

static void add_track_to_pool(struct schedule *schedule, struct life *life, uint32_t thread,
			      struct pool_step lived)
{
	const struct pool *pool = pool_of(schedule, thread);
	if (schedule->digest->range->wanted)
		life_digest(life, schedule->digest, lived.to_ns);
	for (struct pool_step step = {.to_ns = lived.from_ns}; step.to_ns < lived.to_ns;) {
		step.from_ns = step.to_ns;
		step.to_ns = MIN(pool_step_end(pool, schedule->digest->range, step.from_ns),
				 lived.to_ns);
		const struct track_point spent = life_between(life, step.from_ns, step.to_ns);
		memcpy(step.values, spent.values, sizeof spent.values);
		step.values[POOL_LIVED_NS] = spent.time_ns;
		step.values[POOL_THREADS_BORN] = step.from_ns == lived.from_ns;
		step.values[POOL_THREADS_ENDED] = step.to_ns == lived.to_ns;
		schedule_add_to_pool(schedule, thread, &step);
	}
}

struct pool_step schedule_pool(struct schedule *schedule, uint32_t thread, uint32_t pool,
			       bool counts)
{
	pool_of(schedule, pool);
	struct life *life = life_of(schedule, thread);
	struct pool_step lived = {0};
	if (life->pool) {
		ARRAY_EACH(step, &life->pool->steps) {
			lived.from_ns = life->pool->steps.items->from_ns;
			lived.to_ns = MAX(lived.to_ns, step->to_ns);
			schedule_add_to_pool(schedule, pool, step);
		}
		schedule->pool_step_count -= life->pool->steps.count;
	} else if (counts && life->born_ns < life_state_since_ns(life)) {
		lived = (struct pool_step){.from_ns = life->born_ns,
					   .to_ns = life_state_since_ns(life)};
		add_track_to_pool(schedule, life, pool, lived);
	}
	schedule->point_count -= life->track.points.count;
	schedule->points_after_thinning =
		MIN(schedule->points_after_thinning, schedule->point_count);
	life_deinit(life);
	return lived;
}

void schedule_end_unseen(struct schedule *schedule, uint32_t thread)
{
	struct life *life = life_of(schedule, thread);
	change_state_at(schedule, life, LIFE_UNKNOWN, LIFE_ENDED,
			MAX(life->born_ns + 1, life_state_since_ns(life)));
}

void schedule_note_loss(struct schedule *schedule)
{
	schedule->last_loss_ns = schedule->clock.now_ns;
}

void schedule_note_gap(struct schedule *schedule, uint64_t length_ns)
{
	const uint64_t now_ns = schedule->clock.now_ns;
	schedule->gap_end_ns =
		MAX(schedule->gap_end_ns, now_ns + MIN(length_ns, UINT64_MAX - now_ns));
	ARRAY_EACH(life, &schedule->lives) {
		const enum life_state state = life->state;
		if (state == LIFE_RUNNING || state == LIFE_PREEMPTED ||
		    (state == LIFE_BLOCKED && now_ns - life_state_since_ns(life) < IDLE_NS))
			change_state(schedule, life, state, LIFE_UNKNOWN);
	}
}

void schedule_note_running(struct schedule *schedule, uint32_t thread)
{
	struct life *life = life_of(schedule, thread);
	/* An interrupt can sample a thread in the middle of a switch, so a sample overrules only a
	 * state that is in doubt. */
	const bool in_doubt = life->presumed || life->state == LIFE_UNKNOWN ||
			      schedule->last_loss_ns > life_state_since_ns(life);
	if (in_doubt && !is_in_gap(schedule) && life->state != LIFE_RUNNING &&
	    life->state != LIFE_POLLED && life->state != LIFE_ENDED)
		change_state(schedule, life, state_before_running(life), LIFE_RUNNING);
}

void schedule_begin_wait(struct schedule *schedule, uint32_t thread, const struct entry *sample)
{
	struct life *life = life_of(schedule, thread);
	life->wait = *sample;
	life->has_wait = !life->pool;
}

static void count_waits(struct schedule *schedule, uint64_t until_ns)
{
	size_t kept = 0;
	ARRAY_EACH(thread, &schedule->waiting) {
		struct life *life = &schedule->lives.items[*thread];
		life->listed = life->has_wait && life->state == LIFE_BLOCKED;
		if (life->listed) {
			count_wait(schedule, life, until_ns);
			schedule->waiting.items[kept++] = *thread;
		}
	}
	schedule->waiting.count = kept;
}

void schedule_advance(struct schedule *schedule, struct run_clock clock)
{
	schedule->clock = clock;
	const uint64_t now_ns = schedule->clock.now_ns;
	if (now_ns < schedule->next_tick_ns)
		return;
	for (int ticks = 1; schedule->waiting.count && schedule->next_tick_ns <= now_ns; ticks++) {
		if (ticks >= MOST_TICKS_PER_RECORD)
			schedule->next_tick_ns = now_ns;
		count_waits(schedule, schedule->next_tick_ns);
		const uint64_t step_ns =
			TICK_NS * (1 + schedule->waiting.count * TICK_NS_PER_WAIT / TICK_NS);
		if (__builtin_add_overflow(schedule->next_tick_ns, step_ns,
					   &schedule->next_tick_ns))
			schedule->next_tick_ns = UINT64_MAX;
	}
	if (schedule->next_tick_ns <= now_ns)
		schedule->next_tick_ns = now_ns - now_ns % TICK_NS + TICK_NS;
}

void schedule_finish(struct schedule *schedule)
{
	count_waits(schedule, schedule->clock.now_ns);
}
