#include "pmu/capture/cpus/upkeep.h"

#include <errno.h>

#include "pmu/capture/tables/lost_counters.h"

static const uint64_t NOTABLE_DELAY_NS = 20 * NS_PER_MS;
static const uint64_t SILENCE_NS = 100 * NS_PER_MS;

bool upkeep_explain(const struct cpu_capture *self, int cpu, int cause, struct error *error)
{
	if (!cause || filter_settle(&self->filter, cpu) == CPU_OFFLINE)
		return true;
	if (self->request->target->cgroup >= 0 && cause != EMFILE)
		return target_explain_cgroup(self->request->target, cause, error);
	return error_set(error, "cannot open events on CPU %d: %s. %s", cpu, strerror(cause),
			 cause == EMFILE ? "Raise `ulimit -n`."
					 : "Try --capture threads; -v shows each attempt.");
}

bool upkeep_sample_on(struct cpu_capture *self, const struct ring *ring, struct error *error)
{
	struct cpu_events *events = &self->cpus.items[ring->cpu].events;
	const int cause =
		cpu_events_sample(events, ring, target_wants_cpu(self->request->target, ring->cpu));
	self->filter.cpus[ring->cpu].sampled = !cause;
	if (self->filtered)
		filter_settle(&self->filter, ring->cpu);
	return upkeep_explain(self, ring->cpu, cause, error);
}

void upkeep_count_lost(struct capture *capture, struct buffer_losses *buffer, bool stopped)
{
	struct cpu_capture *self = cpus_of(capture);
	struct cpu_events *events = &self->cpus.items[buffer->cpu].events;
	lost_counters_count(&events->samplers, &events->tracking, &events->outputs, buffer,
			    stopped);
	buffer->last_sample_ns =
		self->filter.cpus[buffer->cpu].last_sample_ns + self->rings.clock_shift_ns;
}

/* Returns the ring of a CPU that has come online, with new events on it; or NULL with errno set. */
static const struct ring *take_up_cpu(struct cpu_capture *self, int number)
{
	struct watched_cpu *cpu = &self->cpus.items[number];
	const size_t known = self->rings.cpus.count;
	struct ring *ring = ring_set_find_or_add(&self->rings, number);
	if (!ring)
		return NULL;
	if (self->rings.cpus.count > known)
		ARRAY_PUSH(&self->capture.descriptors, ring->descriptor);
	ring_set_drain(&self->rings);
	upkeep_count_lost(&self->capture, ring->losses, true);
	cpu_events_close(&cpu->events);
	self->rings.ledger->side_band_gap = true;
	queue_notice(self->request->intake->queue,
		     "CPU %d came online during the run, and its first moments were not sampled.",
		     number);
	errno = cpu_events_track(&cpu->events, ring);
	return errno ? NULL : ring;
}

/* The samples that were due while the target ran on a CPU without samplers. That is a moment,
 * unless ptop was held up. */
static void count_missed_samples(struct cpu_capture *self, int number)
{
	const struct filter_cpu *shared = &self->filter.cpus[number];
	const uint64_t ran_ns = shared->spent.clock_ns - shared->spent_before_asking_ns;
	if (!shared->asked || ran_ns < NS_PER_MS ||
	    !target_wants_cpu(self->request->target, number))
		return;
	struct queue *queue = self->request->intake->queue;
	struct record record = record_of(RECORD_LOSS, clock_now_ns());
	record.cpu = number;
	ARRAY_EACH(event, self->request->events) {
		const uint64_t period_ns = event->attr.freq ? NS_PER_S / event->attr.sample_freq
					   : event_is_clock(event) ? event->attr.sample_period
								   : UINT64_MAX;
		record.event = (uint32_t)(event - self->request->events->items);
		record.loss = (struct loss_record){LOSS_RING, ran_ns / period_ns,
						   shared->asked_ns + self->rings.clock_shift_ns,
						   record.time_ns};
		if (record.loss.count)
			queue_push(queue, LANE_UNBOUNDED, &record);
	}
	if (ran_ns >= NOTABLE_DELAY_NS)
		queue_notice(
			queue,
			"The target came to CPU %d, and ran there for %s before ptop could sample "
			"it. The samples due at a set rate are estimated, and count as lost.",
			number, units_duration(ran_ns).text);
}

/* Gives a CPU the events that it lacks. After a failure it is not tried again. */
static void look_after(struct cpu_capture *self, int number)
{
	const enum cpu_condition condition = filter_settle(&self->filter, number);
	struct filter_cpu *shared = &self->filter.cpus[number];
	struct error error;
	const bool was_sampled = condition == CPU_WITH_EVENTS && shared->sampled;
	bool works = true;
	if (condition == CPU_WITHOUT_EVENTS) {
		const struct ring *ring = take_up_cpu(self, number);
		works = ring ? upkeep_sample_on(self, ring, &error)
			     : upkeep_explain(self, number, errno, &error);
	} else if (condition == CPU_WITH_EVENTS && !shared->sampled) {
		works = upkeep_sample_on(self, ring_set_find_or_add(&self->rings, number), &error);
	}
	if (!was_sampled)
		count_missed_samples(self, number);
	if (!works)
		queue_notice(self->request->intake->queue, "CPU %d is not sampled: %s", number,
			     error.message);
	self->cpus.items[number].given_up = !works;
	shared->asked = !works;
}

void upkeep_check_silent_cpus(struct cpu_capture *self)
{
	const uint64_t now_ns = clock_now_ns();
	if (now_ns < self->next_look_ns)
		return;
	self->next_look_ns = now_ns + SILENCE_NS;
	ARRAY_EACH(cpu, &self->cpus)
		if (now_ns > cpu->last_record_ns + SILENCE_NS && !cpu->given_up &&
		    target_wants_cpu(self->request->target, cpu->events.cpu))
			look_after(self, cpu->events.cpu);
}

void upkeep_answer_doorbell(struct cpu_capture *self)
{
	if (filter_answer_doorbell(&self->filter) && self->sampling)
		for (size_t cpu = 0; cpu < self->cpus.count; cpu++)
			if (self->filter.cpus[cpu].asked && !self->cpus.items[cpu].given_up)
				look_after(self, (int)cpu);
}
