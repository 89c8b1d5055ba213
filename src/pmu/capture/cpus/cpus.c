/* The capture that opens perf events on CPUs, and puts their samples through a BPF program.
 * Nothing is attached to the target's threads. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "pmu/capture/cpus/members.h"
#include "pmu/capture/cpus/totals.h"
#include "pmu/capture/cpus/upkeep.h"
#include "pmu/capture/tables/columns.h"
#include "pmu/capture/tables/lost_counters.h"
#include "pmu/cost/patches.h"
#include "pmu/cost/stopwatch.h"

/* The kernel's PROC_PID_INIT_INO. */
static const ino_t FIRST_PID_NAMESPACE = 0xeffffffc;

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

static bool attach(struct capture *capture, struct error *error)
{
	struct cpu_capture *self = cpus_of(capture);
	const struct capture_request *request = self->request;
	/* The side band is on every CPU, since a mapping made on one is used on another. Once it
	 * is, nobody can make a mapping without it, so this is the one chance to time that. */
	const uint64_t plain_mapping_ns = stopwatch_mapping_ns(NULL);
	ARRAY_EACH(ring, &self->rings.cpus)
		if (!upkeep_explain(self, ring->cpu,
				    cpu_events_track(&self->cpus.items[ring->cpu].events, ring),
				    error))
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
		    !upkeep_sample_on(self, ring, error))
			return false;
	return true;
}

static void drain(struct capture *capture)
{
	struct cpu_capture *self = cpus_of(capture);
	upkeep_answer_doorbell(self);
	/* A later note may come after records that are not in the ring yet. */
	const uint64_t now_ns = clock_now_ns();
	ring_set_drain(&self->rings);
	ARRAY_EACH(cpu, &self->cpus) {
		take_notes(self, cpu, now_ns);
		filter_release_notes(&self->filter, cpu->occupant.cpu, cpu->notes_read);
	}
	if (!self->filtered && self->sampling)
		upkeep_check_silent_cpus(self);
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
	upkeep_answer_doorbell(self);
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
	.count_lost = upkeep_count_lost,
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
