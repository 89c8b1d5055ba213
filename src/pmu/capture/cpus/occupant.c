#include "pmu/capture/cpus/occupant.h"

#include <unistd.h>

/* Longer than the rest of a switch takes after its tracepoint. */
static const uint64_t SWITCH_NS = NS_PER_MS / 2;
/* In `exiting`, in place of a pid: its last switch was read first, from another CPU's ring. */
static const uint64_t DEAD = UINT64_MAX;
/* The same: it has been ended without its last switch, which may still come. */
static const uint64_t ENDED = UINT64_MAX - 1;

enum {
	/* Past this, `exiting` holds threads whose other record was lost. */
	MOST_EXITING = 1 << 16,
};

void occupancy_deinit(struct occupancy *occupancy)
{
	map_deinit(&occupancy->exiting);
}

static struct record record_for(enum record_kind kind, struct filter_task task, int cpu,
				uint64_t time_ns)
{
	struct record record = record_of(kind, time_ns);
	record.pid = task.pid;
	record.tid = task.tid;
	record.cpu = cpu;
	record.task = (struct task_record){task.pid, task.tid};
	return record;
}

/* The kernel's EXIT comes before the thread frees its memory, and its last switch after. A thread
 * ends at the second, unless the run is over first. */
static void note_exit(struct occupancy *occupancy, pid_t tid, uint64_t pid_or_dead)
{
	if (occupancy->exiting.count > MOST_EXITING)
		map_deinit(&occupancy->exiting);
	uint64_t *seen = map_at(&occupancy->exiting, (uint64_t)tid);
	if (*seen && (*seen == DEAD) != (pid_or_dead == DEAD))
		map_remove(&occupancy->exiting, (uint64_t)tid);
	else
		*seen = pid_or_dead;
}

static void end_early(struct occupancy *occupancy, struct filter_task task, uint64_t time_ns)
{
	const struct record exit = record_for(RECORD_EXIT, task, NO_CPU, time_ns);
	intake_take_side_band(occupancy->intake, &exit);
	*map_at(&occupancy->exiting, (uint64_t)task.tid) = ENDED;
}

static void take_switch(struct intake *intake, struct record record, struct switch_record change)
{
	record.context_switch = change;
	intake_take_side_band(intake, &record);
}

static void take_departure(struct occupant *occupant, struct occupancy *occupancy,
			   const struct filter_note *note, uint64_t time_ns)
{
	occupant->departed = note->from;
	occupant->departed_ns = time_ns;
	if (note->kind != NOTE_DIES) {
		take_switch(occupancy->intake,
			    record_for(RECORD_SWITCH, note->from, occupant->cpu, time_ns),
			    (struct switch_record){.out = true,
						   .preempted = note->kind == NOTE_PREEMPTED});
		return;
	}
	const struct record exit = record_for(RECORD_EXIT, note->from, occupant->cpu, time_ns);
	if (map_get(&occupancy->exiting, (uint64_t)exit.tid) != ENDED)
		intake_take_side_band(occupancy->intake, &exit);
	note_exit(occupancy, exit.tid, DEAD);
}

void occupant_take_note(struct occupant *occupant, struct occupancy *occupancy,
			const struct filter_note *note)
{
	struct intake *intake = occupancy->intake;
	const uint64_t time_ns = note->time_ns + occupancy->clock_shift_ns;
	occupant->in_gap = false;
	if (note->kind == NOTE_GAP) {
		*occupant = (struct occupant){occupant->cpu, .in_gap = true};
		occupancy_end_exiting(occupancy, time_ns);
		loss_note_lost_switches(&intake->losses, time_ns, clock_now_ns());
	} else if (note->kind == NOTE_PRESENT) {
		occupant->present = note->to;
	} else {
		occupant->present = note->to;
		if (note->from.tid)
			take_departure(occupant, occupancy, note, time_ns);
		if (note->to.tid)
			take_switch(intake,
				    record_for(RECORD_SWITCH, note->to, occupant->cpu, time_ns),
				    (struct switch_record){0});
	}
}

static bool was_member(const struct occupancy *occupancy, struct filter_task task, uint64_t time_ns)
{
	const struct filter_settings *settings = occupancy->settings;
	const uint32_t number = (uint32_t)(settings->by_thread ? task.tid : task.pid);
	return number < FILTER_PID_LIMIT &&
	       __atomic_load_n(&settings->members[number / 64], __ATOMIC_ACQUIRE) >> number % 64 &
		       1 &&
	       settings->born_ns[number % FILTER_BIRTH_SLOTS] + occupancy->clock_shift_ns <=
		       time_ns;
}

static bool is_followed(const struct filter_settings *settings, const struct record *fork)
{
	return fork->pid == fork->task.parent_pid ? !settings->by_thread
						  : settings->follows_children;
}

void occupant_take_side_band(const struct occupant *occupant, struct occupancy *occupancy,
			     struct buffer_losses *buffer, struct record *record)
{
	const struct filter_task writer =
		record->kind == RECORD_FORK
			? (struct filter_task){record->task.parent_pid, record->task.parent_tid}
			: (struct filter_task){record->pid, record->tid};
	const bool is_present = occupant->present.pid && writer.pid == occupant->present.pid;
	if (!is_present && !was_member(occupancy, writer, record->time_ns)) {
		occupancy->other_records++;
		occupancy->other_mappings += record->kind == RECORD_MMAP && writer.pid != getpid();
	} else if (record->kind == RECORD_EXIT) {
		note_exit(occupancy, record->tid, (uint64_t)record->pid);
		if (occupant->in_gap && map_get(&occupancy->exiting, (uint64_t)record->tid))
			end_early(occupancy, writer, record->time_ns);
	} else if (record->kind == RECORD_MMAP || record->kind == RECORD_COMM ||
		   (record->kind == RECORD_FORK && is_followed(occupancy->settings, record))) {
		intake_take(occupancy->intake, buffer, record);
	}
}

void occupant_place_sample(const struct occupant *occupant, struct record *sample, bool at_switch)
{
	/* The kernel gives -1 for a thread that has given up its number. */
	if (sample->tid <= 0 || sample->pid <= 0) {
		const struct filter_task task = at_switch || !occupant->present.tid
							? occupant->departed
							: occupant->present;
		sample->pid = task.tid ? task.pid : sample->pid;
		sample->tid = task.tid ? task.tid : sample->tid;
	}
	/* The tracepoint comes first in a switch, and a thread's samples belong before it leaves.
	 */
	if (sample->tid == occupant->departed.tid && sample->tid != occupant->present.tid &&
	    sample->time_ns - occupant->departed_ns < SWITCH_NS)
		sample->time_ns = occupant->departed_ns - 1;
}

void occupancy_end_exiting(struct occupancy *occupancy, uint64_t time_ns)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(&occupancy->exiting, &position, &slot);) {
		if (slot.value < ENDED)
			end_early(occupancy,
				  (struct filter_task){(int32_t)slot.value, (int32_t)slot.key},
				  time_ns);
	}
}
