#include "core/model/time/schedule.h"

#include "core/model/budget/compact.h"
#include "core/model/budget/pool.h"

/* Shorter states share a point with their neighbours. Totals stay exact. */
#define RESOLUTION_NS (10 * NS_PER_MS)
/* How often a wait that goes on is weighted: less often when many do, as each takes an entry. */
#define TICK_NS (50 * NS_PER_MS)
#define TICK_NS_PER_WAIT NS_PER_MS

enum {
	BUDGET_PARTS_FOR_POINTS = 8,
	MOST_TICKS_PER_RECORD = 64
};

static void life_deinit(struct life *life)
{
	ARRAY_FREE(&life->track.points);
	if (life->pool)
		ARRAY_FREE(&life->pool->steps);
	free(life->pool);
	*life = (struct life){0};
}

void schedule_deinit(struct schedule *schedule)
{
	ARRAY_EACH(life, &schedule->lives)
		life_deinit(life);
	ARRAY_FREE(&schedule->lives);
	ARRAY_FREE(&schedule->waiting);
}

size_t schedule_bytes(const struct schedule *schedule)
{
	return schedule->point_count * sizeof(struct track_point) +
	       schedule->pool_step_count * sizeof(struct pool_step);
}

bool schedule_is_off_cpu(const struct event_record *event)
{
	return event->off_cpu || strcmp(event->name, "off-cpu") == 0;
}

static struct track_point totals_at(const struct life *life, enum life_state state,
				    uint64_t time_ns)
{
	if (!life->track.points.count)
		return (struct track_point){.time_ns = time_ns};
	struct track_point point = *ARRAY_LAST(&life->track.points);
	if (time_ns <= point.time_ns)
		return track_at(&life->track, time_ns);
	if (state >= LIFE_RUNNING && state <= LIFE_BLOCKED)
		point.values[state - LIFE_RUNNING] += time_ns - point.time_ns;
	point.time_ns = time_ns;
	return point;
}

uint64_t schedule_state_since_ns(const struct life *life)
{
	return life->track.points.count ? ARRAY_LAST(&life->track.points)->time_ns : 0;
}

static const struct life *known_life(const struct schedule *schedule, uint32_t thread)
{
	static const struct life UNSEEN;
	return thread < schedule->lives.count ? &schedule->lives.items[thread] : &UNSEEN;
}

void schedule_lifetime(const struct schedule *schedule, uint32_t thread, uint64_t *started_ns,
		       uint64_t *exited_ns)
{
	const struct life *life = known_life(schedule, thread);
	*started_ns = life->born_ns ? life->born_ns : UNKNOWN;
	*exited_ns =
		life->state == LIFE_ENDED && !life->pool ? schedule_state_since_ns(life) : UNKNOWN;
}

struct track_point schedule_between(const struct schedule *schedule, uint32_t thread,
				    uint64_t from_ns, uint64_t to_ns)
{
	return life_between(known_life(schedule, thread), from_ns, to_ns);
}

struct track_point life_between(const struct life *life, uint64_t from_ns, uint64_t to_ns)
{
	if (life->pool)
		return pool_between(life->pool, from_ns, to_ns);
	from_ns = MAX(from_ns, life->born_ns);
	if (life->state == LIFE_ENDED)
		to_ns = MIN(to_ns, schedule_state_since_ns(life));
	if (from_ns >= to_ns)
		return (struct track_point){0};
	struct track_point growth = track_growth(totals_at(life, life->state, from_ns),
						 totals_at(life, life->state, to_ns));
	growth.time_ns = to_ns - from_ns;
	return growth;
}

bool schedule_counts_thread(const struct profile *profile, uint32_t thread, bool sampled,
			    const struct track_point *spent)
{
	/* The last samples of a thread that exits can come after it has lost its id. */
	if (profile->tasks.threads.items[thread].tid < 0)
		return false;
	if (spent->values[TIME_RUNNING] || spent->values[TIME_PREEMPTED] ||
	    spent->values[TIME_BLOCKED])
		return true;
	const bool followed = profile->ledger.has_status && !profile->run.system_wide;
	return spent->time_ns ? sampled || followed : sampled && !profile->duration_ns;
}

static void thin_to_budget(struct profile *profile)
{
	struct schedule *schedule = &profile->schedule;
	const size_t most = profile->options.memory_budget_bytes / BUDGET_PARTS_FOR_POINTS /
			    sizeof(struct track_point);
	if (schedule->point_count <= MAX(most, 2 * schedule->points_after_thinning))
		return;
	for (unsigned step = 0; step <= TRACK_COARSEST && schedule->point_count > most / 2;
	     step++) {
		schedule->point_count = 0;
		ARRAY_EACH(life, &schedule->lives) {
			track_thin(&life->track, step, profile->duration_ns);
			schedule->point_count += life->track.points.count;
		}
	}
	schedule->points_after_thinning = schedule->point_count;
	compact_warn(profile,
		     "what threads did earlier was averaged over longer steps. Their times and "
		     "switches are exact for the whole run, and approximate for a part of it.");
}

static void weigh_wait(struct profile *profile, struct life *life, uint64_t until_ns)
{
	if (!life->has_wait || until_ns <= life->wait.time_ns)
		return;
	struct entry stretch = life->wait;
	stretch.period = until_ns - life->wait.time_ns;
	stretch.time_ns = until_ns - 1;
	stretch.samples = 0;
	life->wait.time_ns = until_ns;
	profile_add_entry(profile, &stretch);
}

/* Counts the time since the last change as `was`, and starts a new state. */
static void change_state_at(struct profile *profile, struct life *life, enum life_state was,
			    enum life_state state, uint64_t now_ns)
{
	if (was == LIFE_BLOCKED)
		weigh_wait(profile, life, now_ns);
	life->has_wait &= state == LIFE_BLOCKED && was != LIFE_BLOCKED;
	life->state = state;
	life->presumed = false;

	const struct track_point point = totals_at(life, was, now_ns);
	struct track_point *points = life->track.points.items;
	const size_t count = life->track.points.count;
	if (count && (points[count - 1].time_ns == now_ns ||
		      (count > 1 && now_ns - points[count - 2].time_ns < RESOLUTION_NS))) {
		points[count - 1] = point;
		return;
	}
	ARRAY_PUSH(&life->track.points, point);
	profile->schedule.point_count++;
	if (profile->options.digest.wanted)
		digest_trim_life(profile, (uint32_t)(life - profile->schedule.lives.items));
	else
		thin_to_budget(profile);
}

static void change_state(struct profile *profile, struct life *life, enum life_state was,
			 enum life_state state)
{
	change_state_at(profile, life, was, state, profile->duration_ns);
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
static uint64_t switch_time(const struct profile *profile, const struct life *life,
			    const struct record *record)
{
	const uint64_t own_ns = MIN(profile_time(profile, record->time_ns), profile->duration_ns);
	return profile->duration_ns - own_ns < NS_PER_US
		       ? MAX(own_ns, schedule_state_since_ns(life))
		       : profile->duration_ns;
}

static void add_switch(struct profile *profile, uint32_t thread, const struct record *record)
{
	const struct switch_record change = record->context_switch;
	struct schedule *schedule = &profile->schedule;
	struct life *life = life_of(schedule, thread);
	schedule->has_switches = true;
	if (life->state == LIFE_ENDED)
		return;
	const uint64_t now_ns = switch_time(profile, life, record);
	if (change.out)
		change_state_at(profile, life, state_before_running(life),
				change.preempted ? LIFE_PREEMPTED : LIFE_BLOCKED, now_ns);
	else
		change_state_at(profile, life, state_before_switch_in(life), LIFE_RUNNING, now_ns);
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

static void presume(struct profile *profile, struct life *life, enum life_state state)
{
	change_state(profile, life, LIFE_UNKNOWN, state);
	life->presumed = true;
}

static void add_to_life(struct profile *profile, uint32_t thread, const struct record *record)
{
	struct life *life = life_of(&profile->schedule, thread);
	const bool switches = profile->run.has_switches;
	const bool is_new = life->state == LIFE_UNKNOWN;
	if (life->pool)
		return;
	if (record->kind == RECORD_SWITCH) {
		add_switch(profile, thread, record);
	} else if (record->kind == RECORD_THREAD_STATE && is_new && switches) {
		presume(profile, life,
			record->thread_state.runnable ? LIFE_RUNNABLE : LIFE_BLOCKED);
	} else if (record->kind == RECORD_FORK && is_new && record->time_ns) {
		life->born_ns = profile->duration_ns;
		if (switches)
			presume(profile, life, LIFE_RUNNABLE);
	} else if (record->kind == RECORD_EXIT && life->state != LIFE_ENDED) {
		change_state(profile, life, state_before_running(life), LIFE_ENDED);
	} else if (record->kind == RECORD_COMM && record->comm.exec &&
		   (is_new || life->state == LIFE_ENDED)) {
		/* Sampling of a command begins at its exec, with no switch to say that it runs. */
		change_state(profile, life, LIFE_UNKNOWN, switches ? LIFE_RUNNING : LIFE_UNKNOWN);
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

void schedule_add_to_pool(struct profile *profile, uint32_t thread, const struct pool_step *step)
{
	struct pool *pool = pool_of(&profile->schedule, thread);
	profile->schedule.pool_step_count -= pool->steps.count;
	pool_add(pool, &profile->options.digest, step);
	profile->schedule.pool_step_count += pool->steps.count;
}

static void add_track_to_pool(struct profile *profile, const struct life *life, uint32_t thread,
			      struct pool_step lived)
{
	const struct pool *pool = pool_of(&profile->schedule, thread);
	digest_add_life(profile, life, MAX(life->digested_ns, lived.from_ns), lived.to_ns);
	for (struct pool_step step = {.to_ns = lived.from_ns}; step.to_ns < lived.to_ns;) {
		step.from_ns = step.to_ns;
		step.to_ns = MIN(pool_step_end(pool, &profile->options.digest, step.from_ns),
				 lived.to_ns);
		const struct track_point spent = life_between(life, step.from_ns, step.to_ns);
		memcpy(step.values, spent.values, sizeof spent.values);
		step.values[POOL_LIVED_NS] = spent.time_ns;
		step.values[POOL_THREADS_BORN] = step.from_ns == lived.from_ns;
		step.values[POOL_THREADS_ENDED] = step.to_ns == lived.to_ns;
		schedule_add_to_pool(profile, thread, &step);
	}
}

struct pool_step schedule_pool(struct profile *profile, uint32_t thread, uint32_t pool, bool counts)
{
	struct schedule *schedule = &profile->schedule;
	pool_of(schedule, pool);
	struct life *life = life_of(schedule, thread);
	struct pool_step lived = {0};
	if (life->pool) {
		ARRAY_EACH(step, &life->pool->steps) {
			lived.from_ns = life->pool->steps.items->from_ns;
			lived.to_ns = MAX(lived.to_ns, step->to_ns);
			schedule_add_to_pool(profile, pool, step);
		}
		schedule->pool_step_count -= life->pool->steps.count;
	} else if (counts && life->born_ns < schedule_state_since_ns(life)) {
		lived = (struct pool_step){.from_ns = life->born_ns,
					   .to_ns = schedule_state_since_ns(life)};
		add_track_to_pool(profile, life, pool, lived);
	}
	schedule->point_count -= life->track.points.count;
	schedule->points_after_thinning =
		MIN(schedule->points_after_thinning, schedule->point_count);
	life_deinit(life);
	return lived;
}

void schedule_end_unseen(struct profile *profile, uint32_t thread)
{
	struct life *life = life_of(&profile->schedule, thread);
	change_state_at(profile, life, LIFE_UNKNOWN, LIFE_ENDED,
			MAX(life->born_ns + 1, schedule_state_since_ns(life)));
}

static void add_recorded_pool(struct profile *profile, const struct record *record)
{
	const uint32_t thread = tasks_recorded_pool(&profile->tasks, record);
	struct pool_step step = record->pool.step;
	if (thread == NO_ID)
		return;
	profile->threads_pooled = true;
	step.to_ns = MIN(step.to_ns, profile->duration_ns);
	schedule_add_to_pool(profile, thread, &step);
	struct pool alone = {.steps = {&step, 1, 1}};
	digest_add_life(profile, &(struct life){.pool = &alone}, step.from_ns, step.to_ns);
	profile->schedule.has_switches |= step.values[POOL_RUNNING_NS] != 0;
}

void schedule_add(struct profile *profile, const struct record *record)
{
	switch (record->kind) {
	case RECORD_LOSS:
		profile->schedule.last_loss_ns = profile->duration_ns;
		break;
	case RECORD_POOL:
		add_recorded_pool(profile, record);
		break;
	case RECORD_SWITCH:
	case RECORD_THREAD_STATE:
	case RECORD_FORK:
	case RECORD_EXIT:
	case RECORD_COMM:
		/* Thread 0 stands for the idle task of every CPU at once. */
		if (record->tid > 0)
			add_to_life(profile,
				    tasks_thread(&profile->tasks, record->pid, record->tid),
				    record);
		break;
	default:
		break;
	}
}

void schedule_sample(struct profile *profile, struct entry *entry)
{
	const struct sample_context context = *history_context(&profile->history, entry);
	const bool off_cpu = context.event < profile->events.count &&
			     profile->events.items[context.event].description.off_cpu;
	if (off_cpu)
		entry->period = 0;
	if (!profile->run.has_switches || profile->tasks.threads.items[context.thread].tid <= 0)
		return;
	struct life *life = life_of(&profile->schedule, context.thread);
	/* An interrupt can sample a thread in the middle of a switch, so only doubt gives way. */
	const bool in_doubt = life->presumed || life->state == LIFE_UNKNOWN ||
			      profile->schedule.last_loss_ns > schedule_state_since_ns(life);
	if (in_doubt && entry->samples && life->state != LIFE_RUNNING && life->state != LIFE_ENDED)
		change_state(profile, life, state_before_running(life), LIFE_RUNNING);
	if (off_cpu && !life->pool) {
		life->wait = *entry;
		life->has_wait = true;
	}
}

static void weigh_waits(struct profile *profile, uint64_t until_ns)
{
	struct schedule *schedule = &profile->schedule;
	size_t kept = 0;
	ARRAY_EACH(thread, &schedule->waiting) {
		struct life *life = &schedule->lives.items[*thread];
		life->listed = life->has_wait && life->state == LIFE_BLOCKED;
		if (life->listed) {
			weigh_wait(profile, life, until_ns);
			schedule->waiting.items[kept++] = *thread;
		}
	}
	schedule->waiting.count = kept;
}

void schedule_advance(struct profile *profile)
{
	struct schedule *schedule = &profile->schedule;
	const uint64_t now_ns = profile->duration_ns;
	if (now_ns < schedule->next_tick_ns)
		return;
	for (int ticks = 1; schedule->waiting.count && schedule->next_tick_ns <= now_ns; ticks++) {
		if (ticks >= MOST_TICKS_PER_RECORD)
			schedule->next_tick_ns = now_ns;
		weigh_waits(profile, schedule->next_tick_ns);
		const uint64_t step_ns =
			TICK_NS * (1 + schedule->waiting.count * TICK_NS_PER_WAIT / TICK_NS);
		if (__builtin_add_overflow(schedule->next_tick_ns, step_ns,
					   &schedule->next_tick_ns))
			schedule->next_tick_ns = UINT64_MAX;
	}
	if (schedule->next_tick_ns <= now_ns)
		schedule->next_tick_ns = now_ns - now_ns % TICK_NS + TICK_NS;
}

void schedule_finish(struct profile *profile)
{
	weigh_waits(profile, profile->duration_ns);
}
