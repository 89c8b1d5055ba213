#include "core/model/budget/compact.h"

#include <malloc.h>

#include "core/model/budget/pooling.h"
#include "core/model/budget/sweep.h"

enum {
	/* After a compaction, stacks and entries each take about a quarter of the budget. */
	BUDGET_BYTES_PER_NODE = 160,
	BUDGET_PARTS_FOR_ENTRIES = 4,
	/* Tasks and their mappings are pooled when they take the first part, down to the second. */
	BUDGET_PARTS_FOR_TASKS = 4,
	BUDGET_PARTS_FOR_POOLED_TASKS = 16,
	BUDGET_PARTS_FOR_FUNCTIONS = 4,
	BUDGET_PARTS_FOR_DATA_PAGES = 4,
	/* Each different fact makes contexts of its own, which count with the tasks. */
	MOST_PLAUSIBLE_FACTS = 1024,
	FEWEST_ENTRIES_TO_SUM = 1 << 15,
	FEWEST_ENTRIES_WITHOUT_STACKS = 1 << 10,
};

void compact_warn(struct profile *profile, const char *loss)
{
	if (profile->options.names_only)
		return;
	AUTO_FREE char *text = memory_format("To stay within --max-memory, %s", loss);
	profile_add_notice(profile, text);
}

void compact_thin_tracks(struct profile *profile)
{
	if (profile->ledger.thinned)
		compact_warn(
			profile,
			"older readings of counters were averaged over longer steps. CPU use and "
			"rates are exact for the whole run, and approximate for a short part of "
			"it.");
	profile->ledger.thinned = false;
	if (schedule_thin(&profile->schedule))
		compact_warn(
			profile,
			"what threads did earlier was averaged over longer steps. Their times and "
			"switches are exact for the whole run, and approximate for a part of it.");
}

static void sum_entries(struct profile *profile)
{
	const struct digest_options *range = &profile->options.digest;
	history_sum(&profile->history, range->from_ns, range->to_ns);
	profile->entries_after_summing = profile->history.entries.count;
	profile->revision++;
}

static void merge_entries(struct profile *profile, size_t limit)
{
	if (profile->options.digest.wanted)
		sum_entries(profile);
	else
		history_merge(&profile->history, limit);
}

static void pool_tasks(struct profile *profile)
{
	const uint64_t budget = profile->options.memory_budget_bytes;
	pool_presume_exits(profile, budget / BUDGET_PARTS_FOR_TASKS);
	pool_facts(profile, MOST_PLAUSIBLE_FACTS);
	pool_threads(profile, budget / BUDGET_PARTS_FOR_POOLED_TASKS, false);
	pool_mappings(profile, budget / BUDGET_PARTS_FOR_POOLED_TASKS);
	sweep_places(profile);
}

static void shrink_samples(struct profile *profile)
{
	const uint64_t budget = profile->options.memory_budget_bytes;
	if (pool_data_pages(profile, budget / BUDGET_PARTS_FOR_DATA_PAGES))
		sweep_places(profile);
	const size_t fixed = profile_bytes(profile) - stacks_bytes(&profile->stacks) -
			     history_bytes(&profile->history);
	const size_t room = budget - MIN(fixed, budget / 2);
	if (profile->stacks.nodes.count > room / BUDGET_BYTES_PER_NODE)
		compact_fold_rare_callers(profile, room / BUDGET_BYTES_PER_NODE);
	if (pool_code(profile, budget / BUDGET_PARTS_FOR_FUNCTIONS))
		sweep_places(profile);
	const size_t entry_limit =
		room / BUDGET_PARTS_FOR_ENTRIES / history_entry_bytes(&profile->history);
	merge_entries(profile, entry_limit);
	/* A build starts thousands of compilers, and each would keep entries of its own. */
	if (profile->history.entries.count > entry_limit &&
	    pool_threads(profile, budget / BUDGET_PARTS_FOR_POOLED_TASKS, true)) {
		pool_mappings(profile, budget / BUDGET_PARTS_FOR_POOLED_TASKS);
		sweep_places(profile);
		merge_entries(profile, entry_limit);
	}
	if (profile->history.entries.count > entry_limit && pool_facts(profile, 0)) {
		sweep_places(profile);
		merge_entries(profile, entry_limit);
	}
}

/* What cannot be compacted may fill the limit by itself. Compacting again then waits for some
 * growth. */
static bool has_outgrown(size_t bytes, size_t limit, size_t compacted_bytes)
{
	return bytes > limit && bytes >= compacted_bytes + MAX(limit, compacted_bytes) / 4;
}

void compact_to_budget(struct profile *profile)
{
	const size_t due = MAX(profile->options.names_only ? FEWEST_ENTRIES_WITHOUT_STACKS
							   : FEWEST_ENTRIES_TO_SUM,
			       2 * profile->entries_after_summing);
	if (profile->options.digest.wanted && profile->history.entries.count >= due)
		sum_entries(profile);
	const uint64_t budget = profile->options.memory_budget_bytes;
	const size_t task_limit = budget / BUDGET_PARTS_FOR_TASKS;
	const bool full = has_outgrown(profile_bytes(profile), budget, profile->compacted_bytes);
	const size_t task_bytes = profile_task_bytes(profile);
	if (!full && !has_outgrown(task_bytes, task_limit, profile->compacted_task_bytes))
		return;
	if (task_bytes > task_limit / 2)
		pool_tasks(profile);
	if (full)
		shrink_samples(profile);
	sweep_code(profile);
	sweep_names(profile);
	profile->sweeps++;
	profile->revision++;
	profile->compacted_task_bytes = profile_task_bytes(profile);
	if (full)
		profile->compacted_bytes = profile_bytes(profile);
	malloc_trim(0);
}
