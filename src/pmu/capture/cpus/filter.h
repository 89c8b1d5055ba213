/* Loads the BPF programs of filter.bpf.c, and is ptop's side of them. The kernel unloads all of it
 * when the descriptors close, however ptop ends. */
#pragma once

#include "core/base/error.h"
#include "pmu/capture/cpus/filter_abi.h"
#include "pmu/target/target.h"

/* The maps that hold perf events. */
enum filter_slot {
	SLOT_PIECES,
	SLOT_COUNTERS,
	SLOT_COUNT,
};

/* All zeroes is one that is not loaded. */
struct filter {
	struct bpf_object *object;
	ARRAY(struct bpf_link *) links;
	struct ring_buffer *doorbell;
	struct filter_settings *settings;
	struct filter_cpu *cpus;   /* For each CPU that the machine can have. */
	struct filter_note *notes; /* A ring for each of those. */
	uint32_t cpu_count;
	uint32_t notes_per_cpu;
	uint64_t call_ns; /* What a tracepoint costs up to where a program can time itself. */
	int event_maps[SLOT_COUNT];
	int sample_program;
	int request_program;
	int doorbell_descriptor; /* Readable when a CPU needs events, or has many notes. */
};

/* Attaches to the tracepoints that this kind of target needs. Nothing is a member yet. Call
 * filter_unload whatever the result. */
bool filter_load(struct filter *filter, enum target_kind kind, struct error *error);
/* Stops the programs on the tracepoints. The shared memory stays. */
void filter_detach(struct filter *filter);
void filter_unload(struct filter *filter);

/* Hands the programs an event, or with -1 takes it away. False with errno set. */
bool filter_set_event(const struct filter *filter, enum filter_slot slot, uint32_t key,
		      int descriptor);

/* Puts a sampler's samples through the filter for as long as the returned descriptor is open, so
 * the sampler must be off before and after. -1 with errno set. */
int filter_guard_sampler(const struct filter *filter, int sampler, uint64_t cookie);

enum cpu_condition {
	CPU_OFFLINE,
	CPU_WITHOUT_EVENTS, /* It never had any, or has been offline since. */
	CPU_WITH_EVENTS,
};

/* Interrupts the CPU, to bring its totals up to date and have it note who runs there. */
enum cpu_condition filter_settle(const struct filter *filter, int cpu);

/* Empties the doorbell. True if it had rung; `asked` in `cpus` says which need events. */
bool filter_answer_doorbell(const struct filter *filter);

/* Takes the CPU's note that has `*read` before it, if there is one by that time, and counts it. Its
 * room is free again once `*read` is handed to filter_release_notes. */
bool filter_next_note(const struct filter *filter, int cpu, uint64_t until_ns, uint32_t *read,
		      struct filter_note *note);
void filter_release_notes(const struct filter *filter, int cpu, uint32_t read);

/* Returns whether it was one before. */
bool filter_set_member(const struct filter *filter, pid_t pid, bool member);
