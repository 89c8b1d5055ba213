/* The part of --capture cpus that runs in the kernel. It keeps the target's samples and drops all
 * others, copies the stack into the CPU's ring ahead of the sample, and notes the target's
 * switches. Notes have a ring of their own, which costs a third as much to write to. */
#include "pmu/capture/cpus/stack_copy.bpf.h"

enum {
	RUNS_PER_TIMING = 64,
	/* A CPU takes longer than this to go offline and come back. */
	PROBE_INTERVAL_NS = 2000000,
	/* Room for the notes of programs that interrupt one another. */
	SPARE_NOTES = 4,
};

const char LICENSE[] SEC("license") = "GPL";

static __always_inline bool is_member(const struct filter_settings *settings,
				      const struct task_struct *task)
{
	const uint32_t pid = (uint32_t)task->tgid;
	const uint32_t tid = (uint32_t)task->pid;
	const uint32_t number = (settings->by_thread ? tid : pid) % FILTER_PID_LIMIT;
	return settings->members[number / 64] >> number % 64 & 1;
}

static __always_inline void set_member(struct filter_settings *settings, int32_t pid, bool member)
{
	const uint32_t number = (uint32_t)pid % FILTER_PID_LIMIT;
	uint64_t *word = &settings->members[number / 64];
	const uint64_t bit = 1ULL << number % 64;
	if (member)
		__sync_fetch_and_or(word, bit);
	else if (*word & bit)
		__sync_fetch_and_and(word, ~bit);
}

static __always_inline struct filter_task task_if(bool member, const struct task_struct *task)
{
	return member ? (struct filter_task){task->tgid, task->pid} : (struct filter_task){0};
}

static __always_inline uint64_t begin_timing(struct filter_timing *timing, uint64_t runs_per_timing)
{
	return timing->runs++ % runs_per_timing ? 0 : bpf_ktime_get_ns();
}

static __always_inline void end_timing(struct filter_timing *timing, uint64_t start_ns)
{
	if (!start_ns)
		return;
	timing->timed_ns += bpf_ktime_get_ns() - start_ns;
	timing->timed_runs++;
}

static __always_inline bool ring_doorbell(void)
{
	uint32_t number = bpf_get_smp_processor_id();
	return !bpf_ringbuf_output(&doorbell, &number, sizeof number, BPF_RB_FORCE_WAKEUP);
}

/* The last note that fits says instead that others are missing from then on. */
static __always_inline void write_note(const struct filter_settings *settings,
				       struct filter_cpu *cpu, struct filter_note note)
{
	const uint32_t room = settings->notes_per_cpu;
	const uint32_t waiting = cpu->notes_written - cpu->notes_read;
	if (waiting > room - SPARE_NOTES)
		return;
	const uint32_t number = __sync_fetch_and_add(&cpu->notes_written, 1);
	struct filter_note *slot =
		lookup(&note_map, bpf_get_smp_processor_id() * room + (number & (room - 1)));
	if (!slot)
		return;
	slot->time_ns = note.time_ns;
	slot->from = note.from;
	slot->to = note.to;
	slot->kind = waiting == room - SPARE_NOTES ? NOTE_GAP : note.kind;
	STORE_LAST(&slot->seal, number + 1);
	if (waiting == room / 4)
		ring_doorbell();
}

/* Writes an empty piece. False if the CPU has no event for that, as when it has been offline. */
static __always_inline bool probe_events(void *context, struct filter_cpu *cpu, uint64_t now_ns)
{
	struct filter_piece piece = {0};
	const long result = bpf_perf_event_output(context, &piece_events, BPF_F_CURRENT_CPU, &piece,
						  sizeof piece);
	const bool has_events = result != -ENOENT && result != -EOPNOTSUPP;
	if (has_events && cpu->sampled)
		cpu->probed_ns = now_ns;
	return has_events;
}

/* Asks ptop, once, for the events that this CPU lacks. */
static __always_inline void ask_for_events(struct filter_cpu *cpu, bool has_some)
{
	if ((!has_some || !cpu->sampled) && !cpu->asked) {
		/* Before the bell, since ptop may answer at once. */
		cpu->asked = true;
		cpu->asked_ns = bpf_ktime_get_ns();
		cpu->spent_before_asking_ns = cpu->spent.clock_ns;
		if (!ring_doorbell())
			cpu->asked = false;
	}
}

static __always_inline void advance(uint64_t *spent, uint64_t *at_arrival, uint64_t now,
				    bool occupied)
{
	*spent += occupied ? now - *at_arrival : 0;
	*at_arrival = now;
}

/* Adds what the meters have gained to the target's account, if it was on this CPU. */
static __noinline void read_meters(struct filter_cpu *cpu, uint64_t now_ns, bool has_counters)
{
	const bool occupied = cpu->occupant.tid;
	advance(&cpu->spent.clock_ns, &cpu->at_arrival.clock_ns, now_ns, occupied);
	for (uint32_t counter = 0; has_counters && counter < FILTER_HARDWARE_COUNTERS; counter++) {
		const uint32_t key =
			bpf_get_smp_processor_id() * FILTER_HARDWARE_COUNTERS + counter;
		/* Some 6.12 kernels lack the helper that gives the counter's times too. */
		const uint64_t now = bpf_perf_event_read(&counter_events, key);
		uint64_t *before = &cpu->at_arrival.hardware[counter];
		/* A reading below 0 is an error, and after one the counter may be a new one. */
		advance(&cpu->spent.hardware[counter], before, now,
			occupied && (int64_t)*before >= 0 && (int64_t)now >= (int64_t)*before);
	}
}

/* False too if the occupant has left unseen. An exec gives a thread its process's number. */
static __always_inline bool check_occupant(struct filter_cpu *cpu, const struct task_struct *task)
{
	if (task->tgid != cpu->occupant.pid ||
	    (task->pid != cpu->occupant.tid && task->pid != task->tgid))
		cpu->occupant = (struct filter_task){0};
	return cpu->occupant.tid;
}

static __always_inline void change_occupant(struct filter_cpu *cpu, const struct task_struct *from,
					    const struct task_struct *to, bool member)
{
	const uint64_t faults = from->min_flt + from->maj_flt;
	if (cpu->occupant.tid && faults > cpu->faults_at_arrival)
		cpu->faults += faults - cpu->faults_at_arrival;
	if (member)
		cpu->faults_at_arrival = to->min_flt + to->maj_flt;
	cpu->occupant = task_if(member, to);
}

/* Some kernels do not run the tracepoint at every switch, so a member may be found leaving that was
 * not seen to come. The scheduler knows how long it has run. */
static __always_inline void make_up_arrival(const struct filter_settings *settings,
					    struct filter_cpu *cpu, const struct task_struct *task,
					    uint64_t now_ns)
{
	const uint64_t vacant_ns = now_ns - cpu->at_arrival.clock_ns;
	uint64_t ran_ns = task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime;
	ran_ns = ran_ns < vacant_ns ? ran_ns : vacant_ns;
	cpu->spent.clock_ns += ran_ns;
	write_note(settings, cpu,
		   (struct filter_note){now_ns - ran_ns, .to = task_if(true, task), NOTE_BLOCKS});
}

SEC("tp_btf/sched_switch")
int on_switch(uint64_t *arguments)
{
	const bool preempted = (uint8_t)arguments[0];
	const struct task_struct *from = (const void *)arguments[1];
	const struct task_struct *to = (const void *)arguments[2];
	const uint32_t state = (uint32_t)arguments[3];
	const struct filter_settings *settings = lookup(&settings_map, 0);
	struct filter_cpu *cpu = lookup(&cpu_map, bpf_get_smp_processor_id());
	if (!settings || !cpu)
		return 0;
	/* A dying task's number may be another's by now, so for it only its arrival counts. */
	const bool occupied = check_occupant(cpu, from);
	const bool unseen =
		!occupied && settings->on && is_member(settings, from) && !from->exit_state;
	const bool leaves = occupied || unseen;
	const bool arrives = settings->on && is_member(settings, to);
	if (!leaves && !arrives) {
		cpu->other_switches++;
		return 0;
	}
	const uint64_t start_ns = begin_timing(&cpu->own_switches, RUNS_PER_TIMING);
	const uint32_t kind = preempted || state == TASK_RUNNING ? NOTE_PREEMPTED
			      : state & TASK_DEAD                ? NOTE_DIES
								 : NOTE_BLOCKS;
	const uint64_t now_ns = bpf_ktime_get_ns();
	if (unseen)
		make_up_arrival(settings, cpu, from, now_ns);
	write_note(settings, cpu,
		   (struct filter_note){now_ns, task_if(leaves, from), task_if(arrives, to), kind});
	if ((arrives || unseen) && now_ns - cpu->probed_ns > PROBE_INTERVAL_NS)
		ask_for_events(cpu, probe_events(arguments, cpu, now_ns));
	if (occupied != arrives || unseen)
		read_meters(cpu, now_ns, settings->has_counters);
	cpu->departures += leaves && kind != NOTE_DIES;
	change_occupant(cpu, from, to, arrives);
	end_timing(&cpu->own_switches, start_ns);
	return 0;
}

/* Runs before the new task does, so none of its samples or children can be missed. */
SEC("tp_btf/task_newtask")
int on_birth(uint64_t *arguments)
{
	const struct task_struct *child = (const void *)arguments[0];
	const struct task_struct *parent = bpf_get_current_task_btf();
	struct filter_settings *settings = lookup(&settings_map, 0);
	struct filter_cpu *cpu = lookup(&cpu_map, bpf_get_smp_processor_id());
	if (!settings || !cpu)
		return 0;
	const bool from_member = is_member(settings, parent);
	struct filter_timing *timing = from_member ? &cpu->own_births : &cpu->other_births;
	const uint64_t start_ns = begin_timing(timing, 1);
	const bool member = from_member && settings->follows_children && child->pid == child->tgid;
	/* Before the bit, which ptop reads first. Setting that is a barrier. */
	if (member)
		settings->born_ns[(uint32_t)child->pid % FILTER_BIRTH_SLOTS] = start_ns;
	set_member(settings, child->pid, member);
	end_timing(timing, start_ns);
	return 0;
}

/* Brings the CPU's account up to date, and notes who runs. False if it has no events. */
static __always_inline bool settle(void *context, const struct filter_settings *settings,
				   struct filter_cpu *cpu)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const bool member = settings->on && is_member(settings, task);
	const uint64_t now_ns = bpf_ktime_get_ns();
	const bool has_events = probe_events(context, cpu, now_ns);
	write_note(settings, cpu,
		   (struct filter_note){now_ns, .to = task_if(member, task), NOTE_PRESENT});
	check_occupant(cpu, task);
	read_meters(cpu, now_ns, settings->has_counters);
	change_occupant(cpu, task, task, member);
	if (member)
		ask_for_events(cpu, has_events);
	return has_events;
}

/* An exec renames its task just before the kernel writes the new program's records. */
SEC("tp_btf/task_rename")
int on_rename(uint64_t *arguments)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct filter_settings *settings = lookup(&settings_map, 0);
	struct filter_cpu *cpu = lookup(&cpu_map, bpf_get_smp_processor_id());
	if (!settings || !cpu || (uint32_t)task->pid != settings->awaited_pid)
		return 0;
	settings->awaited_pid = 0;
	set_member(settings, task->pid, true);
	settle(arguments, settings, cpu);
	return 0;
}

/* Attached to nothing: ptop runs it on a CPU, where it interrupts the task that is there. */
SEC("raw_tp")
int on_request(uint64_t *arguments)
{
	const struct filter_settings *settings = lookup(&settings_map, 0);
	struct filter_cpu *cpu = lookup(&cpu_map, bpf_get_smp_processor_id());
	return settings && cpu && settle(arguments, settings, cpu);
}

/* On 1 the kernel writes its usual sample, and on 0 nothing. It runs no second such program on a
 * CPU meanwhile, even for an NMI, so one scratch area for each CPU is enough. */
SEC("perf_event")
int on_sample(struct saved_registers *sampled)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const uint32_t number = bpf_get_smp_processor_id();
	const uint64_t cookie = bpf_get_attach_cookie(sampled);
	const struct filter_settings *settings = lookup(&settings_map, 0);
	struct filter_cpu *cpu = lookup(&cpu_map, number);
	struct stack_scratch *scratch = lookup(&scratch_map, number);
	if (!settings || !cpu || !scratch || !settings->on)
		return 0;
	if (!settings->keeps_all && !is_member(settings, task)) {
		cpu->dropped_samples++;
		cpu->other_samples[cookie % FILTER_EVENT_SLOTS] +=
			task->tgid && (uint32_t)task->tgid != settings->own_pid;
		return 0;
	}
	const uint64_t start_ns = cpu->last_sample_ns = bpf_ktime_get_ns();
	if (cookie & FILTER_COOKIE_STACK) {
		if (cpu->wants_whole_stack)
			cpu->wants_whole_stack = scratch->depth = 0;
		copy_stack(sampled, settings, task, scratch);
		cpu->last_sample_ns = bpf_ktime_get_ns();
		cpu->copy_ns += cpu->last_sample_ns - start_ns;
	}
	return 1;
}
