#include "pmu/capture/threads/unsampled.h"

#include <math.h>

/* Less than this part of the run time is noise. */
static const double NOISE = 0.02;
/* How long an exit usually runs on after its events have gone. */
static const double USUAL_EXIT_NS = 1e6;

enum {
	/* The noise floor at the end, when each thread is partway through a period on each CPU. */
	LEAST_FINAL_PERIODS = 4,
	/* The noise floor during the run. The program's start alone may account for this much. */
	LEAST_PERIODS = 24,
	WINDOW_PERIODS = 2000,
	/* Between readings, a thread's time is emitted in pieces of about this size. */
	PIECE_PERIODS = 8,
	LARGEST_PIECE_PERIODS = 2 * PIECE_PERIODS,
};

struct thread_balance {
	int32_t pid;
	double uncovered; /* Negative if a sample covered emitted time, or another thread's. */
	double emitted;
	uint64_t cpus; /* A bit for each that it has run on, modulo 64. */
	/* While it is polled. */
	double pace;          /* The part of the time that it ran, up to the last poll. */
	double presumed;      /* What it is taken to have run since, going by that. */
	uint64_t presumed_ns; /* Up to this time. */
};

void unsampled_init(struct unsampled *unsampled, uint32_t event, const struct perf_event_attr *attr,
		    bool has_switches)
{
	const bool in_ns = event_kind_of(attr, "").unit == UNIT_NS;
	/* Until a sample tells the period of cycles, a clock of 1 GHz is near enough. */
	const uint64_t period = attr->freq ? NS_PER_S / attr->sample_freq : attr->sample_period;
	*unsampled = (struct unsampled){.event = event,
					.has_switches = has_switches,
					.period = (double)period,
					.period_ns = attr->freq ? (double)period : 0,
					.units_per_ns = in_ns};
}

/* A hardware event's first periods can be as short as 1. */
static double full_period(const struct unsampled *unsampled)
{
	return MAX(unsampled->period, unsampled->period_ns * unsampled->units_per_ns);
}

void unsampled_deinit(struct unsampled *unsampled)
{
	map_free_all(&unsampled->threads);
	ARRAY_FREE(&unsampled->cpus);
}

static struct thread_balance *balance_of(struct unsampled *unsampled, int32_t pid, int32_t tid)
{
	uint64_t *slot = map_at(&unsampled->threads, (uint32_t)tid);
	if (!*slot)
		*slot = (uintptr_t)NEW(struct thread_balance);
	struct thread_balance *balance = map_pointer(*slot);
	balance->pid = pid;
	return balance;
}

static void add_uncovered(struct unsampled *unsampled, struct thread_balance *balance,
			  double amount)
{
	balance->uncovered += amount;
	unsampled->pending += amount;
}

static double advance(const struct unsampled *unsampled, struct cpu_occupant *cpu, uint64_t now_ns)
{
	const uint64_t ran_ns =
		cpu->since_ns && now_ns > cpu->since_ns ? now_ns - cpu->since_ns : 0;
	cpu->since_ns += ran_ns;
	return (double)ran_ns * unsampled->units_per_ns;
}

/* `place` gives the thread, the CPU and the time. */
static void emit(struct unsampled *unsampled, const struct record *place, double wanted,
		 record_list *out)
{
	const double amount = floor(fmin(wanted, unsampled->pending));
	if (amount < 1 || place->tid <= 0)
		return;
	struct thread_balance *balance =
		map_pointer(map_get(&unsampled->threads, (uint32_t)place->tid));
	if (balance) {
		balance->uncovered = fmax(balance->uncovered - amount, fmin(balance->uncovered, 0));
		balance->emitted += amount;
	}
	unsampled->pending -= amount;
	unsampled->settled += amount;
	struct record sample = record_of(RECORD_SAMPLE, place->time_ns);
	sample.misc = PERF_RECORD_MISC_USER;
	sample.event = unsampled->event;
	sample.pid = place->pid;
	sample.tid = place->tid;
	sample.cpu = place->cpu;
	sample.sample = (struct sample_record){.ip = UNSAMPLED_ADDRESS, .period = (uint64_t)amount};
	ARRAY_PUSH(out, sample);
}

static bool is_more_than_noise(const struct unsampled *unsampled, double amount, double ran,
			       int least_periods)
{
	return amount > least_periods * full_period(unsampled) &&
	       amount > NOISE * (ran - unsampled->window_ran);
}

static void follow_exit(struct unsampled *unsampled, const struct record *record,
			struct thread_balance *balance, record_list *out)
{
	const double period = full_period(unsampled);
	unsampled->cut_by_exits +=
		fmax(fmin(balance->uncovered + balance->emitted, period), -period);
	unsampled->explainable += USUAL_EXIT_NS * unsampled->units_per_ns;
	unsampled->exits++;
	/* This cannot wait for the next reading, when the thread will have gone. */
	unsampled->above_noise |=
		is_more_than_noise(unsampled, unsampled->cut_by_exits - unsampled->settled,
				   unsampled->covered + unsampled->settled, LEAST_PERIODS);
	if (unsampled->above_noise && !unsampled->after_loss)
		emit(unsampled, record,
		     fmin(balance->uncovered, LARGEST_PIECE_PERIODS * period) + unsampled->per_exit,
		     out);
	map_remove(&unsampled->threads, (uint32_t)record->tid);
	free(balance);
}

/* Waiting for the next poll would put all of a thread's time at a few moments of the timeline. */
static void presume_progress(struct unsampled *unsampled, struct thread_balance *balance,
			     uint64_t now_ns)
{
	const double ran = fmin((double)(now_ns - MIN(now_ns, balance->presumed_ns)) *
					balance->pace * unsampled->units_per_ns,
				LARGEST_PIECE_PERIODS * full_period(unsampled));
	balance->presumed += ran;
	balance->presumed_ns = now_ns;
	add_uncovered(unsampled, balance, ran);
}

static void follow_poll(struct unsampled *unsampled, const struct record *record, record_list *out)
{
	const struct thread_times_record poll = record->thread_times;
	struct thread_balance *balance = balance_of(unsampled, record->pid, record->tid);
	unsampled->has_switches = poll.last;
	ARRAY_EACH(cpu, &unsampled->cpus)
		if (cpu->tid == record->tid) {
			add_uncovered(unsampled, balance, advance(unsampled, cpu, record->time_ns));
			cpu->since_ns = 0;
		}
	add_uncovered(unsampled, balance,
		      (double)poll.running_ns * unsampled->units_per_ns - balance->presumed);
	balance->pace =
		poll.last || !poll.span_ns ? 0 : (double)poll.running_ns / (double)poll.span_ns;
	balance->presumed = 0;
	balance->presumed_ns = record->time_ns;
	/* Its exit may be next, which emits only a piece. */
	if (unsampled->above_noise && !unsampled->after_loss &&
	    balance->uncovered > PIECE_PERIODS * full_period(unsampled))
		emit(unsampled, record, balance->uncovered, out);
}

/* For a record that its thread wrote, while on a CPU. */
static void follow_thread(struct unsampled *unsampled, const struct record *record,
			  record_list *out)
{
	ARRAY_EXTEND(&unsampled->cpus, (size_t)record->cpu + 1);
	struct cpu_occupant *cpu = &unsampled->cpus.items[record->cpu];
	const bool arrives = record->kind == RECORD_SWITCH && !record->context_switch.out;
	const bool stays = arrives || (record->kind == RECORD_SAMPLE && unsampled->has_switches);
	const double ran = cpu->tid == record->tid ? advance(unsampled, cpu, record->time_ns) : 0;
	*cpu = (struct cpu_occupant){record->pid, record->tid, stays ? record->time_ns : 0};
	if (arrives)
		return;
	struct thread_balance *balance = balance_of(unsampled, record->pid, record->tid);
	add_uncovered(unsampled, balance, ran);
	presume_progress(unsampled, balance, record->time_ns);
	/* A thread has a timer or counter of its own on each CPU. */
	const uint64_t bit = UINT64_C(1) << record->cpu % 64;
	if (!(balance->cpus & bit))
		unsampled->explainable += full_period(unsampled);
	balance->cpus |= bit;
	if (record->kind == RECORD_SAMPLE) {
		const double period = (double)record->sample.period;
		add_uncovered(unsampled, balance, -period);
		unsampled->covered += period;
		unsampled->period += (period - unsampled->period) / 16;
	}
	unsampled->latest.pid = record->pid;
	unsampled->latest.tid = record->tid;
	unsampled->latest.cpu = record->cpu;
	/* A loss is reported late, and looks like a long time with no sample until then. */
	if (record->kind == RECORD_EXIT)
		follow_exit(unsampled, record, balance, out);
	else if (unsampled->above_noise && !unsampled->after_loss &&
		 balance->uncovered > PIECE_PERIODS * full_period(unsampled))
		emit(unsampled, record,
		     fmin(balance->uncovered, LARGEST_PIECE_PERIODS * full_period(unsampled)), out);
}

/* Emits each living thread's part, scaled down if together they are more than is pending. */
static void emit_for_living(struct unsampled *unsampled, uint64_t time_ns, double least,
			    record_list *out)
{
	double claimed = 0;
	struct map_slot slot;
	for (size_t position = 0; map_next(&unsampled->threads, &position, &slot);)
		claimed += fmax(((const struct thread_balance *)map_pointer(slot.value))->uncovered,
				0);
	const double scale =
		claimed > unsampled->pending ? fmax(unsampled->pending, 0) / fmax(claimed, 1) : 1;
	for (size_t position = 0; map_next(&unsampled->threads, &position, &slot);) {
		const struct thread_balance *balance = map_pointer(slot.value);
		struct record place = record_of(RECORD_SAMPLE, time_ns);
		place.pid = balance->pid;
		place.tid = (int32_t)slot.key;
		if (balance->uncovered > least)
			emit(unsampled, &place, balance->uncovered * scale, out);
	}
}

/* Noise is judged window by window. Otherwise it would add up to a row over hours, and a long
 * stretch with nothing missing would hide a later one with much. */
static void end_window(struct unsampled *unsampled, double ran, double missing)
{
	unsampled->above_noise &=
		missing - unsampled->window_missing > NOISE / 2 * (ran - unsampled->window_ran);
	unsampled->window_ran = ran;
	unsampled->window_missing = missing;
	if (unsampled->above_noise)
		return;
	unsampled->settled += unsampled->pending;
	unsampled->pending = unsampled->per_exit = 0;
	map_free_all(&unsampled->threads);
}

static void follow_reading(struct unsampled *unsampled, const struct record *record,
			   record_list *out)
{
	const struct run_time_record reading = record->run_time;
	const double ran = (double)reading.amount;
	if (!unsampled->started) {
		/* Samples came while the attach went on, which the readings leave out. */
		unsampled->started = true;
		unsampled->covered = unsampled->cut_by_exits = unsampled->settled = 0;
	}
	if (reading.amount && reading.cpu_ns)
		unsampled->units_per_ns = ran / (double)reading.cpu_ns;
	ARRAY_EACH(cpu, &unsampled->cpus)
		if (cpu->since_ns)
			add_uncovered(unsampled, balance_of(unsampled, cpu->pid, cpu->tid),
				      advance(unsampled, cpu, record->time_ns));
	/* Any more is ticks that a stalled virtual CPU skipped, which all functions lose alike. The
	 * scheduler only estimates the split between user and kernel time, hence the factor 2. */
	const double most = unsampled->explainable + 2 * (double)reading.hidden;
	const double missing = fmin(fmax(ran - unsampled->covered, unsampled->cut_by_exits), most);
	unsampled->pending = missing - unsampled->settled;
	unsampled->above_noise |=
		is_more_than_noise(unsampled, unsampled->pending, ran,
				   reading.last ? LEAST_FINAL_PERIODS : LEAST_PERIODS);
	if (unsampled->above_noise) {
		emit_for_living(unsampled, record->time_ns,
				reading.last ? 0 : full_period(unsampled) / 2, out);
		/* The rest is mostly the end of each exit, when the events are already gone. */
		const bool shares = unsampled->exits && !reading.last;
		unsampled->per_exit =
			shares ? fmax(unsampled->pending, 0) / (double)unsampled->exits : 0;
		unsampled->latest.time_ns = record->time_ns;
		if (reading.last ||
		    (!shares && unsampled->pending > PIECE_PERIODS * full_period(unsampled)))
			emit(unsampled, &unsampled->latest, unsampled->pending, out);
	}
	unsampled->exits = 0;
	unsampled->after_loss = false;
	if (ran - unsampled->window_ran > WINDOW_PERIODS * full_period(unsampled))
		end_window(unsampled, ran, missing);
}

static void follow_loss(struct unsampled *unsampled, uint64_t samples)
{
	unsampled->covered += (double)samples * unsampled->period;
	unsampled->after_loss = true;
	unsampled->cpus.count = 0;
	map_free_all(&unsampled->threads);
}

void unsampled_follow(struct unsampled *unsampled, const struct record *record, record_list *out)
{
	const bool same_event = record->event == unsampled->event;
	if (record->kind == RECORD_SWITCH || record->kind == RECORD_EXIT ||
	    (record->kind == RECORD_SAMPLE && same_event)) {
		if (record->cpu >= 0 && record->tid > 0)
			follow_thread(unsampled, record, out);
	} else if (record->kind == RECORD_THREAD_TIMES) {
		follow_poll(unsampled, record, out);
	} else if (record->kind == RECORD_RUN_TIME && same_event) {
		follow_reading(unsampled, record, out);
	} else if (record->kind == RECORD_LOSS && same_event) {
		follow_loss(unsampled, record->loss.count);
	} else if (record->kind == RECORD_SIDE_BAND_LOST) {
		follow_loss(unsampled, 0);
	}
}
