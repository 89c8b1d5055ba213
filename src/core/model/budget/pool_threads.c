/* A pool is a thread that stands for many of one name. It lies in their process while that keeps
 * its row, and then in a process that is a pool too. */
#include "core/model/budget/compact.h"
#include "core/model/budget/pool_names.h"
#include "core/model/budget/pooling.h"
#include "core/model/budget/shortlist.h"

enum {
	/* With its life, its contexts and its part of the queries. */
	BYTES_PER_THREAD = 768,
	BYTES_PER_FORMER_NAME = 192,
	FEWEST_KEPT = 4,
	/* Samples and switches can follow a thread's EXIT, and must still find it. */
	LATEST_EXITS_KEPT = 256,
};
#define LATE_RECORDS_NS (100 * NS_PER_MS)

struct task_sums {
	double weight;
	size_t entries;
	uint32_t target; /* Where it is counted from now on. */
	/* Of a process: when those of its threads lived that were counted, and a pool of theirs. */
	uint64_t from_ns;
	uint64_t to_ns;
	uint32_t pool;
};

/* The threads, or the processes, as they were before any new pools. */
struct task_plan {
	uint32_t count;
	struct task_sums *sums;
	bool *stays; /* Also true for a vacant number, which a new pool may take. */
};

struct thread_pooling {
	struct profile *profile;
	struct tasks *tasks;
	struct task_plan threads;
	struct task_plan processes;
	size_t entry_bytes; /* 0 if their entries need not fit. */
	bool changed;
	bool renames_all; /* Threads that stay have had too many names as well. */
	struct pool_names names;
	struct map process_of_name; /* These two give pools, counted from 1. */
	struct map thread_of_key;
};

static struct task_plan start_plan(const struct numbering *numbers)
{
	const uint32_t count = (uint32_t)numbers->states.count;
	const struct task_plan plan = {count, memory_zeroed(count, sizeof *plan.sums),
				       memory_zeroed(count, sizeof *plan.stays)};
	for (uint32_t number = 0; number < count; number++) {
		plan.sums[number].target = number;
		plan.stays[number] = numbering_is_vacant(numbers, number) ||
				     numbering_is_pinned(numbers, number);
	}
	return plan;
}

static void weigh(struct thread_pooling *plan)
{
	const struct profile *profile = plan->profile;
	double all_ns = 1;
	for (uint32_t thread = 0; thread < plan->threads.count; thread++) {
		const struct track_point spent =
			schedule_between(&profile->schedule, thread, 0, profile->duration_ns);
		all_ns += plan->threads.sums[thread].weight = (double)spent.values[TIME_RUNNING];
	}
	for (uint32_t thread = 0; thread < plan->threads.count; thread++)
		plan->threads.sums[thread].weight /= all_ns;
	ARRAY_EACH(entry, &profile->history.entries) {
		struct task_sums *sums =
			&plan->threads.sums[history_context(&profile->history, entry)->thread];
		sums->weight += shortlist_weight(profile, entry);
		sums->entries++;
	}
	for (uint32_t thread = 0; thread < plan->threads.count; thread++) {
		struct task_sums *sums =
			&plan->processes.sums[plan->tasks->threads.items[thread].process];
		sums->weight += plan->threads.sums[thread].weight;
		sums->entries += plan->threads.sums[thread].entries;
	}
}

static bool must_stay(const struct profile *profile, uint32_t number)
{
	const struct tasks *tasks = &profile->tasks;
	const struct thread *thread = &tasks->threads.items[number];
	if (thread->pooled)
		return false;
	/* A pool counts its threads by when they lived. */
	if (!profile->duration_ns)
		return true;
	uint64_t started_ns = 0;
	uint64_t exited_ns = 0;
	schedule_lifetime(&profile->schedule, number, &started_ns, &exited_ns);
	return !thread->exited ||
	       (tasks->exit_count - thread->exit_number < LATEST_EXITS_KEPT &&
		profile->duration_ns - MIN(exited_ns, profile->duration_ns) < LATE_RECORDS_NS);
}

static struct candidate candidate_of(const struct thread_pooling *plan,
				     const struct task_plan *tasks, uint32_t number)
{
	const struct task_sums *sums = &tasks->sums[number];
	return (struct candidate){number, BYTES_PER_THREAD + sums->entries * plan->entry_bytes,
				  sums->weight};
}

static void choose_threads(struct thread_pooling *plan, size_t bytes)
{
	shortlist list = {0};
	for (uint32_t number = 0; number < plan->threads.count; number++) {
		const struct thread *thread = &plan->tasks->threads.items[number];
		if (numbering_is_vacant(&plan->tasks->thread_numbers, number))
			continue;
		plan->threads.stays[number] |= must_stay(plan->profile, number);
		if (!thread->pooled && thread->exited)
			ARRAY_PUSH(&list, candidate_of(plan, &plan->threads, number));
	}
	shortlist_choose(&list, bytes, FEWEST_KEPT, plan->threads.stays);
}

static void choose_processes(struct thread_pooling *plan, size_t bytes)
{
	const struct tasks *tasks = plan->tasks;
	shortlist list = {0};
	for (uint32_t number = 0; number < plan->processes.count; number++) {
		const struct process *process = &tasks->processes.items[number];
		if (numbering_is_vacant(&tasks->process_numbers, number))
			continue;
		plan->processes.stays[number] |= !process->exited && !process->pooled;
		if (process->exited)
			ARRAY_PUSH(&list, candidate_of(plan, &plan->processes, number));
	}
	shortlist_choose(&list, bytes, FEWEST_KEPT, plan->processes.stays);
	for (uint32_t number = 0; number < plan->threads.count; number++)
		if (plan->threads.stays[number] &&
		    !numbering_is_vacant(&tasks->thread_numbers, number))
			plan->processes.stays[tasks->threads.items[number].process] = true;
	/* A process is born and named through its first thread. */
	for (uint32_t number = 0; number < plan->threads.count; number++) {
		const struct thread *thread = &tasks->threads.items[number];
		plan->threads.stays[number] |= thread->tid > 0 && thread->tid == thread->pid &&
					       plan->processes.stays[thread->process];
	}
}

static bool is_former_name(const struct thread_pooling *plan, const struct sample_context *context)
{
	return context->thread_name != plan->tasks->threads.items[context->thread].name;
}

static bool is_renamed(const struct thread_pooling *plan, const struct sample_context *context)
{
	return !plan->threads.stays[context->thread] ||
	       (plan->renames_all && is_former_name(plan, context));
}

static void choose_names(struct thread_pooling *plan, size_t bytes)
{
	const struct history *history = &plan->profile->history;
	const struct sample_context *contexts = history->contexts.items;
	size_t former = 0;
	for (size_t number = 0; number < history->contexts.count; number++)
		former += plan->threads.stays[contexts[number].thread] &&
			  is_former_name(plan, &contexts[number]);
	plan->renames_all = former * BYTES_PER_FORMER_NAME > bytes;
	ARRAY_EACH(entry, &history->entries) {
		const struct sample_context *context = history_context(history, entry);
		const bool pooled = plan->tasks->threads.items[context->thread].pooled;
		if (is_renamed(plan, context))
			pool_names_vote(&plan->names, context->thread_name,
					pooled ? NO_ID : context->thread,
					shortlist_weight(plan->profile, entry));
	}
	for (uint32_t number = 0; number < plan->threads.count; number++) {
		const struct thread *thread = &plan->tasks->threads.items[number];
		if (plan->threads.stays[number])
			continue;
		const uint32_t voter = thread->pooled ? NO_ID : number;
		pool_names_vote(&plan->names, thread->name, voter,
				plan->threads.sums[number].weight);
		pool_names_vote(&plan->names, plan->tasks->processes.items[thread->process].name,
				voter, 0);
	}
	for (uint32_t number = 0; number < plan->processes.count; number++)
		if (plan->tasks->processes.items[number].pooled)
			pool_names_vote(&plan->names, plan->tasks->processes.items[number].name,
					NO_ID, 0);
	pool_names_decide(&plan->names);
}

static uint64_t key_of(uint32_t process, const char *name)
{
	return hash_number((uintptr_t)name) + process;
}

/* A pool whose name still stands takes in the newcomers, and so keeps its number. */
static void find_pools(struct thread_pooling *plan)
{
	for (uint32_t number = 0; number < plan->processes.count; number++) {
		const struct process *process = &plan->tasks->processes.items[number];
		if (!process->pooled)
			continue;
		plan->processes.stays[number] |=
			pool_names_outcome(&plan->names, process->name) == process->name;
		if (plan->processes.stays[number])
			*map_at(&plan->process_of_name, (uintptr_t)process->name) = number + 1;
	}
	for (uint32_t number = 0; number < plan->threads.count; number++) {
		const struct thread *thread = &plan->tasks->threads.items[number];
		if (thread->pooled && plan->processes.stays[thread->process] &&
		    (plan->threads.stays[number] ||
		     pool_names_outcome(&plan->names, thread->name) == thread->name))
			*map_at(&plan->thread_of_key, key_of(thread->process, thread->name)) =
				number + 1;
	}
}

static uint32_t pool_for(struct thread_pooling *plan, struct thread thread)
{
	uint32_t process = thread.process;
	if (!plan->processes.stays[process]) {
		const char *name = pool_names_outcome(&plan->names,
						      plan->tasks->processes.items[process].name);
		uint64_t *known = map_at(&plan->process_of_name, (uintptr_t)name);
		if (!*known)
			*known = tasks_add_process_pool(plan->tasks, name) + 1;
		process = plan->processes.sums[process].target = (uint32_t)*known - 1;
	}
	const char *name = pool_names_outcome(&plan->names, thread.name);
	uint64_t *known = map_at(&plan->thread_of_key, key_of(process, name));
	if (!*known)
		*known = tasks_add_thread_pool(plan->tasks, process, name) + 1;
	return (uint32_t)*known - 1;
}

static void move_thread(struct thread_pooling *plan, uint32_t number)
{
	struct profile *profile = plan->profile;
	const struct thread thread = plan->tasks->threads.items[number];
	struct task_sums *sums = &plan->threads.sums[number];
	sums->target = pool_for(plan, thread);
	if (sums->target == number)
		return;
	plan->changed = profile->threads_pooled = true;
	const struct track_point spent =
		schedule_between(&profile->schedule, number, 0, profile->duration_ns);
	const bool counts =
		thread.pooled || profile_counts_thread(profile, number, sums->entries, &spent);
	const struct pool_step lived =
		schedule_pool(&profile->schedule, number, sums->target, counts);
	struct task_sums *process = &plan->processes.sums[thread.process];
	if (lived.to_ns) {
		process->from_ns =
			process->to_ns ? MIN(process->from_ns, lived.from_ns) : lived.from_ns;
		process->to_ns = MAX(process->to_ns, lived.to_ns);
		process->pool = sums->target;
	}
}

static void count_process(struct thread_pooling *plan, uint32_t number)
{
	const struct task_sums *sums = &plan->processes.sums[number];
	if (!sums->to_ns || plan->tasks->processes.items[number].pooled)
		return;
	schedule_add_to_pool(
		&plan->profile->schedule, sums->pool,
		&(struct pool_step){sums->from_ns, sums->from_ns + 1, {[POOL_PROCESSES_BORN] = 1}});
	schedule_add_to_pool(
		&plan->profile->schedule, sums->pool,
		&(struct pool_step){sums->to_ns - 1, sums->to_ns, {[POOL_PROCESSES_ENDED] = 1}});
}

static void move_samples(struct thread_pooling *plan)
{
	struct history *history = &plan->profile->history;
	struct sample_context *contexts = history->contexts.items;
	for (size_t number = 0; number < history->contexts.count; number++) {
		struct sample_context *context = &contexts[number];
		if (is_renamed(plan, context))
			context->thread_name =
				pool_names_outcome(&plan->names, context->thread_name);
		context->thread = plan->threads.sums[context->thread].target;
	}
	struct data_page *pages = history->data_pages.items;
	for (size_t number = 0; number < history->data_pages.count; number++)
		pages[number].process = plan->processes.sums[pages[number].process].target;
}

static void carry_out(struct thread_pooling *plan)
{
	for (uint32_t number = 0; number < plan->threads.count; number++)
		if (!plan->threads.stays[number])
			move_thread(plan, number);
	move_samples(plan);
	for (uint32_t number = 0; number < plan->threads.count; number++)
		if (plan->threads.sums[number].target != number)
			tasks_remove_thread(plan->tasks, number);
	for (uint32_t number = 0; number < plan->processes.count; number++) {
		if (plan->processes.stays[number])
			continue;
		count_process(plan, number);
		tasks_remove_process(plan->tasks, number);
	}
	tasks_link_threads(plan->tasks);
}

bool pool_threads(struct profile *profile, size_t bytes, bool with_entries)
{
	struct tasks *tasks = &profile->tasks;
	struct thread_pooling plan = {
		.profile = profile,
		.tasks = tasks,
		.threads = start_plan(&tasks->thread_numbers),
		.processes = start_plan(&tasks->process_numbers),
		.entry_bytes = with_entries ? history_entry_bytes(&profile->history) : 0,
		.names.texts = tasks->texts,
	};
	weigh(&plan);
	choose_threads(&plan, bytes);
	choose_processes(&plan, bytes / 4);
	choose_names(&plan, bytes);
	find_pools(&plan);
	carry_out(&plan);
	if (profile->threads_pooled)
		compact_warn(profile, "threads and processes that have exited were pooled by name, "
				      "but for the busiest. Their totals are exact.");
	if (plan.renames_all)
		compact_warn(profile, "rare names that threads no longer have were shortened to "
				      "patterns, such as worker-*.");
	free(plan.threads.sums);
	free(plan.processes.sums);
	free(plan.threads.stays);
	free(plan.processes.stays);
	pool_names_deinit(&plan.names);
	map_deinit(&plan.process_of_name);
	map_deinit(&plan.thread_of_key);
	return plan.changed || plan.renames_all;
}

void pool_presume_exits(struct profile *profile, size_t bytes)
{
	const struct schedule *schedule = &profile->schedule;
	const uint64_t loss_ns = profile->ledger.latest_status.side_band_lost
					 ? profile->duration_ns
					 : schedule->last_loss_ns;
	AUTO_FREE bool *stays = memory_zeroed(schedule->lives.count, sizeof *stays);
	shortlist list = {0};
	for (uint32_t number = 0; number < schedule->lives.count; number++) {
		const struct life *life = &schedule->lives.items[number];
		const uint64_t heard_ns = MAX(life->born_ns, life_state_since_ns(life));
		/* A thread that was seen to fall asleep is likely to be asleep still. */
		const double weight = (double)heard_ns + (life->state == LIFE_BLOCKED ? 1e15 : 0);
		stays[number] = !life->born_ns || life->state == LIFE_ENDED || heard_ns >= loss_ns;
		if (!stays[number])
			ARRAY_PUSH(&list, (struct candidate){number, BYTES_PER_THREAD, weight});
	}
	shortlist_choose(&list, bytes, FEWEST_KEPT, stays);
	for (uint32_t number = 0; number < schedule->lives.count; number++) {
		if (stays[number])
			continue;
		schedule_end_unseen(&profile->schedule, number);
		profile_end_thread(profile, number);
	}
}
