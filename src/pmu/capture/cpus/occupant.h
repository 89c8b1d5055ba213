/* Follows which of the target's threads is on a CPU, from the BPF program's notes for that
 * CPU, and turns the notes into records.
 *
 * The kernel writes the mappings and names of every process to the ring, and no program can stop
 * it. But each is written by the task that is running, so the notes before it tell whose it is,
 * however late the ring is read and whoever has that pid by then. Where a note is missing, the
 * program's list of members decides, if the pid has not changed hands since. */
#pragma once

#include "pmu/capture/cpus/filter_abi.h"
#include "pmu/capture/intake.h"

/* One for each CPU. All zeroes but `cpu` is a CPU without the target. */
struct occupant {
	int cpu;
	struct filter_task present;
	struct filter_task departed;
	uint64_t departed_ns;
	bool in_gap; /* Its notes are being lost. */
};

/* What all CPUs share. Set the first three, and leave the rest zero. */
struct occupancy {
	struct intake *intake;
	const struct filter_settings *settings;
	uint64_t clock_shift_ns; /* From the program's clock to the records'. */
	struct map exiting;      /* By tid: the threads of whose exit only one end has been seen. */
	uint64_t other_records;  /* The side band of other processes, which was thrown away. */
	uint64_t other_mappings;
};

void occupancy_deinit(struct occupancy *occupancy);

/* Notes and the kernel's records must be taken in order of time. */
void occupant_take_note(struct occupant *occupant, struct occupancy *occupancy,
			const struct filter_note *note);

/* Hands one of the kernel's side-band records to the intake, if it is the target's. */
void occupant_take_side_band(const struct occupant *occupant, struct occupancy *occupancy,
			     struct buffer_losses *buffer, struct record *record);

/* Corrects a sample that was taken within a switch, or in the last moments of a thread. `at_switch`
 * says that its event samples switches. */
void occupant_place_sample(const struct occupant *occupant, struct record *sample, bool at_switch);

/* Ends the threads that have begun to exit, when their last switches will not be seen. */
void occupancy_end_exiting(struct occupancy *occupancy, uint64_t time_ns);
