/* All that is known of one run, built from its records. One thread owns it. Its texts are pooled:
 * they never move or change, so a query's result may point at them from any thread. The budget
 * frees names and takes numbers back as records come: see profile_lend. */
#pragma once

#include "core/model/backings.h"
#include "core/model/history.h"
#include "core/model/stacks.h"
#include "core/model/tasks.h"
#include "core/model/time/digest.h"
#include "core/model/time/ledger.h"
#include "core/model/time/schedule.h"

struct profile_event {
	struct event_record description; /* The latest; its pointers are the profile's. */
	uint64_t samples;
	uint64_t period;
	uint64_t exact_samples; /* Those whose address did not skid. */
	bool derived;           /* Its samples come from its group leader's records. */
	struct fallback_step *fallbacks;
};

struct profile_options {
	struct binaries_options binaries;
	struct digest_options digest;
	uint64_t memory_budget_bytes;
	bool inline_frames;
	/* For samples that only go on to a sink: they are counted and their frames are named for
	 * on_symbol, but no stacks are kept, and the budget gives no warnings. */
	bool names_only;
};

static inline uint64_t profile_budget_bytes(const struct profile_options *options)
{
	return options->memory_budget_bytes ?: 256 * MIB;
}

struct sample_scratch;

struct profile {
	struct profile_options options;
	struct run_record run; /* Its texts are the profile's. */
	uint64_t duration_ns;  /* From the start of sampling to the latest record. */
	uint64_t samples;      /* SAMPLE records, over all events but a companion. */
	bool target_exited;
	bool damaged;        /* A part of its recording failed the checksums. */
	bool finished;       /* No more records will come. */
	bool callers_folded; /* The budget made rare callers fold into MARK_FOLDED. */
	bool threads_pooled; /* Some threads are pools, which stand for many. */
	/* Grows when entries, stacks or names change other than by addition. Caches must start
	 * over. */
	uint64_t revision;
	uint64_t sweeps; /* Grows when names may have been freed, and mappings renumbered. */
	ARRAY(struct profile_event) events;
	ARRAY(const char *) notices;
	struct text_pool texts; /* These last. */
	struct text_pool names; /* Of tasks, mappings and code. They go when those do. */
	struct binaries *binaries;
	struct code code;
	struct stacks stacks;
	struct tasks tasks;
	struct history history;
	struct digest digest;
	struct ledger ledger;
	struct schedule schedule;
	struct backings backings;
	struct sample_scratch *scratch;
	size_t additions_unchecked; /* Against the budget. */
	size_t entries_after_summing;
	uint64_t compacted_bytes;
	uint64_t compacted_task_bytes;
	/* If set, told of each function's name ahead of the first sample in it. */
	void (*on_symbol)(void *context, const struct record *symbol);
	void *on_symbol_context;
	/* If set, told before a binary lets go of what it has loaded, and before it is freed. */
	void (*on_unload)(void *context, struct binary *binary);
	void *on_unload_context;
};

struct profile *profile_new(const struct profile_options *options);
void profile_free(struct profile *profile);

/* Takes the next record. A sample's stack must be in its chain by now. */
void profile_add(struct profile *profile, const struct record *record);

/* Says that no more records will come, which ends the waits and the throttling that go on. */
void profile_finish(struct profile *profile);

/* Appends to the history and to the event's totals. */
void profile_add_entry(struct profile *profile, const struct entry *entry);

/* A warning for the user. Repeats are kept once. */
void profile_add_notice(struct profile *profile, const char *text);

/* Looks for names that have appeared since their samples did. */
void profile_refresh_names(struct profile *profile);

/* Call it when an object is mapped again. A library with no path is lost with its process, but the
 * next process to load it may live long enough for it to be read. */
void profile_retry_missing_file(struct profile *profile, uint32_t object);

/* Rewrites every stack with or without frames for inlined functions. */
void profile_show_inlined(struct profile *profile, bool shown);

/* What counts against the memory budget. */
size_t profile_bytes(const struct profile *profile);

/* The part of that which follows the number of threads, processes, mappings and objects. */
size_t profile_task_bytes(const struct profile *profile);

/* Call it when a result goes to another thread while records keep coming. The result's texts and
 * numbers then hold for as long as `sweeps` stays the same, and for two more calls after that. */
void profile_lend(struct profile *profile);

/* Ends a thread that no record will end. Its life is the caller's to end. */
void profile_end_thread(struct profile *profile, uint32_t thread);

/* Turns a record's time into one from the start of sampling. */
static inline uint64_t profile_time(const struct profile *profile, uint64_t time_ns)
{
	return time_ns > profile->run.start_ns ? time_ns - profile->run.start_ns : 0;
}

static inline bool profile_is_on_cpus(const struct profile *profile)
{
	return strcmp(profile->run.capture, "cpus") == 0;
}

static inline uint32_t profile_function_of(const struct profile *profile, uint32_t stack)
{
	return profile->code.frames.items[stacks_frame(&profile->stacks, stack)].function;
}

/* Whether a thread that spent this in a range is one of the target's there. Recordings also name
 * threads that never were. */
bool profile_counts_thread(const struct profile *profile, uint32_t thread, bool sampled,
			   const struct track_point *spent);

/* The event that gives the first one its exact addresses, or NO_ID. */
uint32_t profile_address_event(const struct profile *profile);

/* Whether the event does nothing else. The user sees it as a part of the first one: it is in no
 * list of events, and its samples and losses are in no total. */
bool profile_is_companion(const struct profile *profile, uint32_t event);

/* The events that the user can select are those below this number. */
uint32_t profile_event_count(const struct profile *profile);

/* The frame of the sampled address, which may call named frames. A mark if there is none. */
uint32_t profile_sampled_frame(const struct profile *profile, const struct entry *entry);

/* The sampled address, or 0 if nothing was mapped there. */
uint64_t profile_address_of(const struct profile *profile, const struct entry *entry);

/* The base page size, or the smallest that Linux has if the recording does not say. */
uint64_t profile_page_bytes(const struct profile *profile);

uint32_t profile_kernel_object(struct profile *profile);

uint32_t profile_inherited_jit(struct profile *profile, uint32_t object, int32_t pid);

/* The object that names a mapping's code in process `pid`. A forked JIT has names of its own. */
static inline uint32_t profile_object_in(struct profile *profile, const struct mapping *mapping,
					 int32_t pid)
{
	const struct object *object = &profile->code.objects.items[mapping->object];
	return object_traits(object)->per_process && object->pid != pid
		       ? profile_inherited_jit(profile, mapping->object, pid)
		       : mapping->object;
}
