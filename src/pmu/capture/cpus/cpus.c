/* The capture that opens perf events on CPUs, and puts their samples through a BPF program.
 * Nothing is attached to the target's threads. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "pmu/capture/cpus/cpu_events.h"
#include "pmu/capture/cpus/members.h"
#include "pmu/capture/cpus/stack_copy.h"
#include "pmu/capture/cpus/stack_hints.h"
#include "pmu/capture/cpus/totals.h"
#include "pmu/capture/tables/columns.h"
#include "pmu/capture/tables/lost_counters.h"
#include "pmu/cost/patches.h"
#include "pmu/cost/stopwatch.h"

/* The kernel's PROC_PID_INIT_INO. */
static const ino_t FIRST_PID_NAMESPACE = 0xeffffffc;
static const uint64_t NOTABLE_DELAY_NS = 20 * NS_PER_MS;
static const uint64_t SILENCE_NS = 100 * NS_PER_MS;

struct watched_cpu {
	struct cpu_events events;
	struct occupant occupant;
	struct joined_stack stack;
	uint32_t notes_read;
	uint64_t last_record_ns;
	bool given_up; /* Its events would not open. */
};

struct cpu_capture {
	struct capture capture;
	const struct capture_request *request;
	bool filtered; /* The target is some tasks, not whole CPUs. */
	bool sampling;
	struct filter filter;
	struct ring_set rings;
	struct cpu_plan plan;
	ARRAY(struct watched_cpu) cpus; /* By number, for all that the machine can have. */
	struct occupancy occupancy;
	struct stack_hints stack_hints; /* These two are the reader's. */
	ARRAY(struct suffix_buffer) last_copies;
	uint64_t polls;
	uint64_t next_look_ns;
};

static struct cpu_capture *cpus_of(struct capture *capture)
{
	return (struct cpu_capture *)capture;
}

static bool check(const struct kernel *kernel, bool thorough, struct error *error)
{
	const cpu_set_t online = sysfs_online_cpus(kernel);
	struct perf_event_attr attr = kernel_idle_event();
	attr.exclude_kernel = 0;
	if (!kernel_accepts(kernel, &attr, -1, sysfs_first_cpu(&online, &online)))
		return error_set(error, "it takes root, or CAP_BPF and CAP_PERFMON.");
	if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
		return error_set(error, "the kernel has no BTF (CONFIG_DEBUG_INFO_BTF).");
	struct stat status;
	if (stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE)
		return error_set(error,
				 "ptop runs in a pid namespace, and BPF sees the host's pids. "
				 "Run it on the host, or with `docker run --pid=host`.");
	CLEANUP(filter_unload) struct filter filter = {0};
	return !thorough || filter_load(&filter, TARGET_COMMAND, error);
}

static void take_sample(struct cpu_capture *self, struct watched_cpu *cpu,
			struct buffer_losses *buffer, struct record *record)
{
	struct intake *intake = self->request->intake;
	const struct event *event = &self->request->events->items[record->event];
	if (self->filtered)
		occupant_place_sample(&cpu->occupant, record,
				      event->encodings[0].type == PERF_TYPE_SOFTWARE &&
					      event->encodings[0].config[0] ==
						      PERF_COUNT_SW_CONTEXT_SWITCHES);
	if (event->attr.sample_stack_user &&
	    !joined_stack_attach(&cpu->stack, buffer->cpu, record, buffer->announced_total))
		loss_count_partial_sample(&intake->losses, buffer, record);
	else if (intake_take(intake, buffer, record))
		joined_stack_note_queued(&cpu->stack, record);
	/* Only unwinding can tell whether a copy that was cut to a guess was long enough. */
	const uint32_t limit_bytes = cpu->stack.first.limit_bytes;
	intake->changes += limit_bytes && limit_bytes < self->filter.settings->stack_limit_bytes;
	if (cpu->stack.lacks_kept_part)
		self->filter.cpus[buffer->cpu].wants_whole_stack = true;
}

static void take_notes(struct cpu_capture *self, struct watched_cpu *cpu, uint64_t until_ns)
{
	for (struct filter_note note;
	     filter_next_note(&self->filter, cpu->occupant.cpu,
			      until_ns - self->rings.clock_shift_ns, &cpu->notes_read, &note);)
		occupant_take_note(&cpu->occupant, &self->occupancy, &note);
}

static void take_record(void *context, struct buffer_losses *buffer, struct record *record,
			const struct wire_details *details)
{
	struct cpu_capture *self = context;
	struct watched_cpu *cpu = &self->cpus.items[buffer->cpu];
	const struct event_column *column = cpu_events_identify(&cpu->events, details->id);
	if (!column || record->kind == RECORD_UNDECODED)
		return;
	cpu->last_record_ns = record->time_ns;
	record->event = column->purpose == PURPOSE_SAMPLES ? column->number : NO_ID;
	take_notes(self, cpu, record->time_ns);
	if (column->purpose == PURPOSE_STACK_PIECES) {
		joined_stack_add(&cpu->stack, details->raw, buffer->announced_total);
	} else if (record->kind == RECORD_SAMPLE) {
		take_sample(self, cpu, buffer, record);
	} else if (self->filtered && column->purpose == PURPOSE_SIDE_BAND) {
		occupant_take_side_band(&cpu->occupant, &self->occupancy, buffer, record);
	} else {
		/* A throttle or a PMU's loss names whoever was running. */
		if (self->filtered)
			record->pid = record->tid = -1;
		intake_take(self->request->intake, buffer, record);
	}
}

static void detach(struct capture *capture)
{
	struct cpu_capture *self = cpus_of(capture);
	filter_detach(&self->filter);
	ARRAY_EACH(cpu, &self->cpus)
		cpu_events_close(&cpu->events);
	ring_set_close(&self->rings);
}

static void close_capture(struct capture *capture)
{
	struct cpu_capture *self = cpus_of(capture);
	ARRAY_EACH(cpu, &self->cpus)
		suffix_buffer_deinit(&cpu->stack.bytes);
	ARRAY_EACH(copy, &self->last_copies)
		suffix_buffer_deinit(copy);
	ARRAY_FREE(&self->last_copies);
	ARRAY_FREE(&self->cpus);
	occupancy_deinit(&self->occupancy);
	filter_unload(&self->filter);
	free(self);
}

static bool can_filter(const event_list *events, struct error *error)
{
	ARRAY_EACH(event, events)
		if (event->encodings[0].type == PERF_TYPE_TRACEPOINT)
			return error_set(
				error,
				"%s is a tracepoint, and a filter on it would hide its samples "
				"from other profilers too.",
				event->name);
	return true;
}

/* A recording that perf is to unwind has room only for the copies that the kernel makes. */
static void choose_stack_limit(struct cpu_capture *self)
{
	const struct capture_request *request = self->request;
	const uint64_t ring_bytes = self->capture.buffer_bytes;
	uint32_t bytes = 0;
	ARRAY_EACH(event, request->events)
		bytes = MAX(bytes, event->attr.sample_stack_user);
	if (!request->options->stack_bytes && !request->options->keep_stacks)
		bytes = (uint32_t)MIN(FILTER_STACK_LIMIT_BYTES, MAX(ring_bytes / 2, bytes));
	self->filter.settings->stack_limit_bytes = bytes;
}

static struct capture *open_capture(const struct capture_request *request, struct error *error)
{
	struct cpu_capture *self = NEW(struct cpu_capture);
	self->request = request;
	self->filtered = request->target->kind != TARGET_CPUS;
	file_raise_descriptor_limit(0);
	if (!can_filter(request->events, error) ||
	    !filter_load(&self->filter, request->target->kind, error) ||
	    !cpu_plan_init(&self->plan, request, &self->filter, &self->rings, error) ||
	    !ring_set_open(&self->rings, request, RINGS_UNEVEN, take_record, self, error)) {
		detach(&self->capture);
		close_capture(&self->capture);
		return NULL;
	}
	self->occupancy = (struct occupancy){request->intake, self->filter.settings,
					     self->rings.clock_shift_ns};
	ARRAY_EXTEND(&self->cpus, MIN(self->filter.cpu_count, CPU_SETSIZE));
	ARRAY_EXTEND(&self->last_copies, self->cpus.count);
	ARRAY_EACH(cpu, &self->cpus) {
		cpu->occupant.cpu = (int)(cpu - self->cpus.items);
		cpu_events_init(&cpu->events, &self->plan, cpu->occupant.cpu);
	}
	self->capture.buffer_bytes = self->rings.cpus.items[0].size;
	choose_stack_limit(self);
	ARRAY_PUSH(&self->capture.descriptors, self->filter.doorbell_descriptor);
	ARRAY_EACH(ring, &self->rings.cpus)
		ARRAY_PUSH(&self->capture.descriptors, ring->descriptor);
	return &self->capture;
}

/* A CPU that has just gone offline is no failure. */
static bool explain(const struct cpu_capture *self, int cpu, int cause, struct error *error)
{
	if (!cause || filter_settle(&self->filter, cpu) == CPU_OFFLINE)
		return true;
	if (self->request->target->cgroup >= 0 && cause != EMFILE)
		return target_explain_cgroup(self->request->target, cause, error);
	return error_set(error, "cannot open events on CPU %d: %s. %s", cpu, strerror(cause),
			 cause == EMFILE ? "Raise `ulimit -n`."
					 : "Try --capture threads; -v shows each attempt.");
}

static bool attach(struct capture *capture, struct error *error)
{
	struct cpu_capture *self = cpus_of(capture);
	const struct capture_request *request = self->request;
	/* The side band is on every CPU, since a mapping made on one is used on another. Once it
	 * is, nobody can make a mapping without it, so this is the one chance to time that. */
	const uint64_t plain_mapping_ns = stopwatch_mapping_ns(NULL);
	ARRAY_EACH(ring, &self->rings.cpus)
		if (!explain(self, ring->cpu,
			     cpu_events_track(&self->cpus.items[ring->cpu].events, ring), error))
			return false;
	if (self->filtered)
		request->unit_costs->operations[OPERATION_MAPPING].ns =
			stopwatch_added_ns(stopwatch_mapping_ns(NULL), plain_mapping_ns);
	capture->has_switches = self->filtered || self->plan.side_band.context_switch;
	request->intake->losses.switches_go_apart = self->filtered;
	capture->counts_without_proc = self->filtered;
	capture->has_data_mappings = self->plan.side_band.mmap_data;
	capture->wants_lifetimes = request->events->items[0].attr.inherit;
	if (request->options->exit_counts && !capture->wants_lifetimes)
		queue_notice(request->intake->queue, "--stat is off: it needs -p or a command.");
	return members_enrol(&self->filter, request, error);
}

static bool sample_on(struct cpu_capture *self, const struct ring *ring, struct error *error)
{
	struct cpu_events *events = &self->cpus.items[ring->cpu].events;
	const int cause =
		cpu_events_sample(events, ring, target_wants_cpu(self->request->target, ring->cpu));
	self->filter.cpus[ring->cpu].sampled = !cause;
	if (self->filtered)
		filter_settle(&self->filter, ring->cpu);
	return explain(self, ring->cpu, cause, error);
}

static bool start(struct capture *capture, uint64_t start_ns, struct error *error)
{
	(void)start_ns;
	struct cpu_capture *self = cpus_of(capture);
	const cpu_set_t wanted = self->filtered ? members_allowed_cpus(self->request->usage)
						: self->request->target->cpus;
	self->sampling = true;
	ARRAY_EACH(ring, &self->rings.cpus)
		if ((CPU_ISSET((size_t)ring->cpu, &wanted) ||
		     self->filter.cpus[ring->cpu].sampled) &&
		    !sample_on(self, ring, error))
			return false;
	return true;
}

static void count_lost(struct capture *capture, struct buffer_losses *buffer, bool stopped)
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
	count_lost(&self->capture, ring->losses, true);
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
		works = ring ? sample_on(self, ring, &error) : explain(self, number, errno, &error);
	} else if (condition == CPU_WITH_EVENTS && !shared->sampled) {
		works = sample_on(self, ring_set_find_or_add(&self->rings, number), &error);
	}
	if (!was_sampled)
		count_missed_samples(self, number);
	if (!works)
		queue_notice(self->request->intake->queue, "CPU %d is not sampled: %s", number,
			     error.message);
	self->cpus.items[number].given_up = !works;
	shared->asked = !works;
}

/* With no task to follow, nothing rings the doorbell. But a CPU without events is silent. */
static void look_after_silent_cpus(struct cpu_capture *self)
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

static void answer_doorbell(struct cpu_capture *self)
{
	if (filter_answer_doorbell(&self->filter) && self->sampling)
		for (size_t cpu = 0; cpu < self->cpus.count; cpu++)
			if (self->filter.cpus[cpu].asked && !self->cpus.items[cpu].given_up)
				look_after(self, (int)cpu);
}

static void drain(struct capture *capture)
{
	struct cpu_capture *self = cpus_of(capture);
	answer_doorbell(self);
	/* A later note may come after records that are not in the ring yet. */
	const uint64_t now_ns = clock_now_ns();
	ring_set_drain(&self->rings);
	ARRAY_EACH(cpu, &self->cpus) {
		take_notes(self, cpu, now_ns);
		filter_release_notes(&self->filter, cpu->occupant.cpu, cpu->notes_read);
	}
	if (!self->filtered && self->sampling)
		look_after_silent_cpus(self);
}

static void read_counters(struct capture *capture, struct read_record readings[COUNTER_COUNT])
{
	struct cpu_capture *self = cpus_of(capture);
	if (self->filtered)
		totals_read_counters(&self->filter, self->request->usage, readings);
	ARRAY_EACH(cpu, &self->cpus)
		cpu_events_read_counters(&cpu->events, readings);
}

static void poll_capture(struct capture *capture, uint64_t cpu_ns, bool last)
{
	(void)cpu_ns;
	struct cpu_capture *self = cpus_of(capture);
	if (self->polls++ % LOST_COUNTERS_POLLS_PER_SKIP == 0)
		ARRAY_EACH(ring, &self->rings.cpus)
			lost_counters_skip_missed_ticks(
				&self->cpus.items[ring->cpu].events.samplers, ring);
	totals_update_costs(&self->filter, self->request);
	if (last)
		occupancy_end_exiting(&self->occupancy, clock_now_ns());
}

static struct cost_record read_kernel_cost(struct capture *capture)
{
	const struct cpu_capture *self = cpus_of(capture);
	struct cost_record sum = {.from_kernel = true};
	ARRAY_EACH(cpu, &self->cpus) {
		const struct cost_record cost = cpu_events_read_cost(&cpu->events);
		patches_add_cost(&sum, &cost, false);
	}
	if (self->filtered)
		totals_keep_own_cost(&self->filter, &self->occupancy, &sum);
	return sum;
}

static uint64_t cost_to_others_ns(struct capture *capture, bool last)
{
	const struct cpu_capture *self = cpus_of(capture);
	return self->filtered ? totals_cost_to_others_ns(&self->filter, &self->occupancy,
							 self->request->unit_costs, last)
			      : UNKNOWN;
}

static bool target_has_exited(struct capture *capture)
{
	const struct cpu_capture *self = cpus_of(capture);
	const struct usage *usage = self->request->usage;
	/* This spares a busy target the reading of /proc. */
	for (size_t cpu = 0; cpu < self->cpus.count && !usage->target->holds_ptop; cpu++)
		if (self->filter.cpus[cpu].occupant.tid)
			return false;
	/* The last to go may have left a child, whose birth is still in a ring. */
	for (size_t known = 0; known != usage->tasks.count; drain(capture)) {
		known = usage->tasks.count;
		if (usage_any_alive(usage))
			return false;
	}
	return true;
}

static void stop(struct capture *capture, bool for_good)
{
	struct cpu_capture *self = cpus_of(capture);
	answer_doorbell(self);
	ARRAY_EACH(cpu, &self->cpus) {
		event_table_disable(&cpu->events.samplers);
		if (for_good)
			event_table_disable(&cpu->events.tracking);
	}
	if (!for_good)
		return;
	self->sampling = false;
	self->filter.settings->on = false;
	ARRAY_EACH(cpu, &self->cpus) {
		if (self->filter.cpus[cpu->events.cpu].occupant.tid)
			filter_settle(&self->filter, cpu->events.cpu);
		event_table_disable(&cpu->events.counters);
	}
}

static bool restore_stack(struct capture *capture, struct record *record, record_list *before)
{
	(void)before;
	if (record->kind == RECORD_SAMPLE)
		stack_copy_restore(cpus_of(capture)->last_copies.items, &record->sample);
	return true;
}

static void note_stack_top(struct capture *capture, int32_t tid, struct stack_top top)
{
	stack_hints_note_top(cpus_of(capture)->filter.settings, tid, top);
}

static void note_stack_use(struct capture *capture, int32_t pid, uint64_t bytes)
{
	struct cpu_capture *self = cpus_of(capture);
	stack_hints_note_use(&self->stack_hints, self->filter.settings, pid, bytes);
}

const struct capture_ops CPU_CAPTURE = {
	.name = "cpus",
	.check = check,
	.on_cpus = true,
	.open = open_capture,
	.attach = attach,
	.start = start,
	.drain = drain,
	.count_lost = count_lost,
	.read_counters = read_counters,
	.poll = poll_capture,
	.read_kernel_cost = read_kernel_cost,
	.cost_to_others_ns = cost_to_others_ns,
	.target_has_exited = target_has_exited,
	.stop = stop,
	.detach = detach,
	.filter = restore_stack,
	.note_stack_top = note_stack_top,
	.note_stack_use = note_stack_use,
	.close = close_capture,
};
