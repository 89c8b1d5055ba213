/* Whose side band is kept, and what becomes of the notes, from one made-up ring. */
#include "pmu/capture/cpus/occupant.h"
#include "unit.h"

static const struct filter_task MEMBER = {100, 101};
static const struct filter_task STRANGER = {200, 200};
static const struct filter_task NOBODY;

static struct filter_settings settings;
static struct queue queue;
static struct intake intake;
static struct occupancy occupancy;
static struct occupant occupant;
static struct buffer_losses *buffer;

static void start(void)
{
	struct error error;
	ck_assert(queue_init(&queue, 0, &error));
	memset(&settings, 0, sizeof settings);
	intake = (struct intake){.queue = &queue};
	loss_init(&intake.losses, &queue, 1);
	buffer = loss_add_buffer(&intake.losses, 0, MIB);
	occupancy = (struct occupancy){&intake, &settings};
	occupant = (struct occupant){0};
}

static void note(uint64_t time_us, enum filter_note_kind kind, struct filter_task from,
		 struct filter_task to)
{
	occupant_take_note(&occupant, &occupancy,
			   &(struct filter_note){time_us * NS_PER_US, from, to, kind});
}

static void rename_task(uint64_t time_us, struct filter_task task)
{
	struct record record = record_of(RECORD_COMM, time_us * NS_PER_US);
	record.pid = task.pid;
	record.tid = task.tid;
	record.comm.name = "name";
	occupant_take_side_band(&occupant, &occupancy, buffer, &record);
}

static void give_pid_to_member(uint64_t time_us, int32_t pid)
{
	settings.born_ns[pid % FILTER_BIRTH_SLOTS] = time_us * NS_PER_US;
	settings.members[pid / 64] |= UINT64_C(1) << pid % 64;
}

/* Ends the run, and compares the records in the queue. */
static void expect(const char *wanted)
{
	CLEANUP(buffer_deinit) struct buffer got = {0};
	queue_publish(&queue, UINT64_MAX);
	for (struct record record; queue_take(&queue, &record) == SOURCE_RECORD;)
		buffer_format(&got, "%s %d at %lu; ",
			      record.kind == RECORD_SWITCH_GAP ? "gap"
			      : record.kind == RECORD_COMM     ? "name"
			      : record.kind == RECORD_EXIT     ? "exit"
			      : record.context_switch.out      ? "out"
							       : "in",
			      record.tid, record.time_ns / NS_PER_US);
	ck_assert_str_eq(buffer_text(&got), wanted);
	occupancy_deinit(&occupancy);
	loss_deinit(&intake.losses);
	queue_deinit(&queue);
}

START_TEST(only_the_occupants_side_band_is_kept)
{
	start();
	rename_task(1, STRANGER);
	note(2, NOTE_PREEMPTED, NOBODY, MEMBER);
	rename_task(3, MEMBER);
	note(4, NOTE_BLOCKS, MEMBER, NOBODY);
	rename_task(5, STRANGER);
	expect("in 101 at 2; name 101 at 3; out 101 at 4; ");
}

START_TEST(a_pid_that_has_passed_to_a_stranger_is_not_the_targets)
{
	start();
	note(1, NOTE_PREEMPTED, NOBODY, MEMBER);
	note(2, NOTE_DIES, MEMBER, NOBODY);
	rename_task(3, MEMBER);
	expect("in 101 at 1; exit 101 at 2; ");
}

START_TEST(a_pid_that_has_passed_to_the_target_was_not_the_targets_before)
{
	start();
	give_pid_to_member(5, STRANGER.pid);
	rename_task(4, STRANGER);
	rename_task(6, STRANGER);
	expect("name 200 at 6; ");
}

START_TEST(an_unseen_arrival_loses_neither_time_nor_side_band)
{
	start();
	give_pid_to_member(1, MEMBER.pid);
	rename_task(20, MEMBER);
	note(15, NOTE_BLOCKS, NOBODY, MEMBER);
	note(30, NOTE_BLOCKS, MEMBER, NOBODY);
	expect("in 101 at 15; name 101 at 20; out 101 at 30; ");
}

START_TEST(nobody_is_taken_to_be_present_while_notes_are_lost)
{
	start();
	note(1, NOTE_PREEMPTED, NOBODY, MEMBER);
	note(2, NOTE_GAP, MEMBER, MEMBER);
	rename_task(3, MEMBER);
	ck_assert(intake.losses.side_band_gap);
	expect("in 101 at 1; gap -1 at 2; ");
}

UNIT_TESTS(nobody_is_taken_to_be_present_while_notes_are_lost, only_the_occupants_side_band_is_kept,
	   a_pid_that_has_passed_to_a_stranger_is_not_the_targets,
	   a_pid_that_has_passed_to_the_target_was_not_the_targets_before,
	   an_unseen_arrival_loses_neither_time_nor_side_band)
