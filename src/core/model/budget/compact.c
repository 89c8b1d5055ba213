#include "core/model/budget/compact.h"

#include <malloc.h>

#include "core/model/budget/pooling.h"
#include "core/model/budget/sweep.h"

enum {
	/* After a compaction, stacks and entries each take about a quarter of the budget. */
	BUDGET_BYTES_PER_NODE = 160,
	BUDGET_PARTS_FOR_ENTRIES = 4,
	/* The newest samples keep their callers, however rare. Each may hold tens of nodes. */
	NODES_PER_PROTECTED_ENTRY = 128,
	SAMPLE_COUNT_BITS = 32,
	/* Cold functions lose their exact addresses once leaves take more than this fraction of the
	 * nodes. */
	NODES_PER_EXACT_LEAF = 8,
	SAMPLES_PER_COLD_SAMPLE = 1000,
	/* Tasks and their mappings are pooled when they take the first part, down to the second. */
	BUDGET_PARTS_FOR_TASKS = 4,
	BUDGET_PARTS_FOR_POOLED_TASKS = 16,
	BUDGET_PARTS_FOR_FUNCTIONS = 4,
	BUDGET_PARTS_FOR_DATA_PAGES = 4,
	/* Each different fact makes contexts of its own, which count with the tasks. */
	MOST_PLAUSIBLE_FACTS = 1024,
	FEWEST_ENTRIES_TO_SUM = 1 << 15,
};

void compact_warn(struct profile *profile, const char *loss)
{
	if (profile->options.names_only)
		return;
	AUTO_FREE char *text = memory_format("To stay within --max-memory, %s", loss);
	profile_add_notice(profile, text);
}

/* `renumbered` gives the new number of each stack that is in use. */
static void replace_stacks(struct profile *profile, struct stacks *fresh,
			   const uint32_t *renumbered)
{
	ARRAY_EACH(entry, &profile->history.entries)
		entry->stack = renumbered[entry->stack];
	ARRAY_EACH(life, &profile->schedule.lives)
		life->wait.stack = life->has_wait ? renumbered[life->wait.stack] : STACK_ROOT;
	stacks_deinit(&profile->stacks);
	profile->stacks = *fresh;
	profile->revision++;
}

void compact_inline_frames(struct profile *profile)
{
	const struct stacks *old = &profile->stacks;
	struct code *code = &profile->code;
	AUTO_FREE uint32_t *renumbered = memory_zeroed(old->nodes.count, sizeof *renumbered);
	struct stacks fresh;
	stacks_init(&fresh);
	for (uint32_t node = 1; node < old->nodes.count; node++) {
		const uint32_t parent = stacks_parent(old, node);
		const uint32_t host = code_host_frame(code, stacks_frame(old, node));
		const bool host_is_above = host != stacks_frame(old, node) &&
					   code_host_frame(code, stacks_frame(old, parent)) == host;
		renumbered[node] = host_is_above
					   ? renumbered[parent]
					   : stacks_call(&fresh, code, renumbered[parent], host,
							 profile->options.inline_frames);
	}
	replace_stacks(profile, &fresh, renumbered);
}

void compact_replace_frames(struct profile *profile, const uint32_t *frames)
{
	const struct stacks *old = &profile->stacks;
	AUTO_FREE uint32_t *renumbered = memory_zeroed(old->nodes.count, sizeof *renumbered);
	struct stacks fresh;
	stacks_init(&fresh);
	for (uint32_t node = 1; node < old->nodes.count; node++) {
		const uint32_t parent = renumbered[stacks_parent(old, node)];
		const uint32_t frame = frames[stacks_frame(old, node)];
		const bool repeats_pool = frame == stacks_frame(&fresh, parent) &&
					  code_is_pooled(&profile->code, frame);
		renumbered[node] = frame == NO_ID || repeats_pool
					   ? parent
					   : stacks_child(&fresh, parent, frame);
	}
	replace_stacks(profile, &fresh, renumbered);
}

struct folding {
	const struct stacks *old;
	const struct code *code;
	uint32_t *samples; /* In and under each node, up to UINT32_MAX. */
	bool *is_leaf;     /* Also true for the real frame that an inlined leaf lies in. */
	uint32_t *renumbered;
	uint32_t *leaf_of_frame; /* What a rare leaf's frame becomes. */
	size_t leaf_frames;
};

static uint32_t add_up_to_most(uint32_t first, uint32_t second)
{
	return first > UINT32_MAX - second ? UINT32_MAX : first + second;
}

static bool is_inlined(const struct folding *folding, uint32_t node)
{
	return code_function_of(folding->code, stacks_frame(folding->old, node))->inlined;
}

static void weigh_nodes(struct folding *folding, const struct profile *profile,
			size_t protected_entries)
{
	size_t newer = profile->history.entries.count;
	ARRAY_EACH(entry, &profile->history.entries) {
		const uint32_t frame = stacks_frame(folding->old, entry->stack);
		folding->leaf_frames += !folding->leaf_of_frame[frame];
		folding->leaf_of_frame[frame] = frame;
		folding->is_leaf[entry->stack] = true;
		const uint32_t samples =
			newer-- <= protected_entries ? UINT32_MAX : MAX(entry->samples, 1);
		folding->samples[entry->stack] =
			add_up_to_most(folding->samples[entry->stack], samples);
	}
	for (uint32_t node = (uint32_t)folding->old->nodes.count - 1; node; node--) {
		const uint32_t parent = stacks_parent(folding->old, node);
		folding->samples[parent] =
			add_up_to_most(folding->samples[parent], folding->samples[node]);
		if (folding->is_leaf[node] && is_inlined(folding, node)) {
			const uint32_t host = stacks_frame(folding->old, parent);
			folding->is_leaf[parent] = true;
			folding->leaf_frames += !folding->leaf_of_frame[host];
			folding->leaf_of_frame[host] = host;
		}
	}
}

/* A large program is sampled at more addresses than a small budget has room for. */
static void round_cold_leaves(struct folding *folding, struct profile *profile)
{
	struct code *code = &profile->code;
	AUTO_FREE uint64_t *self = memory_zeroed(code->functions.count, sizeof *self);
	ARRAY_EACH(entry, &profile->history.entries) {
		const uint32_t host =
			code_host_frame(code, stacks_frame(folding->old, entry->stack));
		self[code->frames.items[host].function] += entry_samples(entry);
	}
	const size_t frame_count = code->frames.count;
	size_t rounded = 0;
	for (uint32_t frame = MARK_COUNT; frame < frame_count; frame++) {
		const uint32_t host = code_host_frame(code, frame);
		const struct frame leaf = code->frames.items[host];
		if (!folding->leaf_of_frame[frame] || leaf.rounded || code_is_pooled(code, host) ||
		    self[leaf.function] >= profile->samples / SAMPLES_PER_COLD_SAMPLE)
			continue;
		if (host == frame)
			folding->leaf_of_frame[frame] =
				code_rounded_frame(code, frame, profile_page_bytes(profile));
		rounded++;
	}
	folding->leaf_frames -= rounded - (code->frames.count - frame_count);
	if (rounded)
		compact_warn(profile,
			     "older samples in functions under 0.1 % kept their function and page "
			     "but not their exact address. Do not rely on them in Annotate.");
}

/* The least power of two such that at most `limit` nodes have that many samples. */
static uint64_t first_threshold(const struct folding *folding, size_t limit)
{
	size_t with_bits[SAMPLE_COUNT_BITS] = {0};
	for (size_t node = 0; node < folding->old->nodes.count; node++)
		with_bits[31 - __builtin_clz(folding->samples[node] | 1)]++;
	size_t bit = SAMPLE_COUNT_BITS - 1;
	for (size_t kept = with_bits[bit]; bit > 1 && kept + with_bits[bit - 1] <= limit;)
		kept += with_bits[--bit];
	return UINT64_C(1) << bit;
}

static void fold_below(const struct folding *folding, uint64_t threshold, struct stacks *fresh)
{
	const struct stacks *old = folding->old;
	/* For a rare node: where its rare descendants' leaves go. */
	AUTO_FREE uint32_t *above = memory_zeroed(old->nodes.count, sizeof *above);
	stacks_init(fresh);
	for (uint32_t node = 1; node < old->nodes.count; node++) {
		const uint32_t parent = stacks_parent(old, node);
		const uint32_t frame = stacks_frame(old, node);
		/* The marks of incomplete stacks always stay. */
		const bool kept = folding->samples[node] >= threshold ||
				  (parent == STACK_ROOT && frame < MARK_FOLDED);
		const bool parent_kept = parent == STACK_ROOT || above[parent] == NO_ID;
		const uint32_t nearest = parent_kept ? folding->renumbered[parent] : above[parent];
		above[node] = kept ? NO_ID : nearest;
		if (!kept && !folding->is_leaf[node])
			continue;
		if (is_inlined(folding, node)) {
			const uint32_t outer = folding->renumbered[parent];
			const uint32_t host =
				code_host_frame(folding->code, stacks_frame(fresh, outer));
			folding->renumbered[node] = stacks_child(
				fresh, outer, code_counterpart(folding->code, frame, host));
			continue;
		}
		const bool has_gap = !parent_kept && stacks_frame(fresh, nearest) != MARK_FOLDED;
		folding->renumbered[node] = stacks_child(
			fresh, has_gap ? stacks_child(fresh, nearest, MARK_FOLDED) : nearest,
			kept ? frame : folding->leaf_of_frame[frame]);
	}
}

static void fold_rare_callers(struct profile *profile, size_t limit)
{
	const size_t count = profile->stacks.nodes.count;
	struct folding folding = {
		.old = &profile->stacks,
		.code = &profile->code,
		.samples = memory_zeroed(count, sizeof *folding.samples),
		.is_leaf = memory_zeroed(count, sizeof *folding.is_leaf),
		.renumbered = memory_zeroed(count, sizeof *folding.renumbered),
		.leaf_of_frame =
			memory_zeroed(profile->code.frames.count, sizeof *folding.leaf_of_frame),
	};
	weigh_nodes(&folding, profile, limit / NODES_PER_PROTECTED_ENTRY);
	if (folding.leaf_frames > limit / NODES_PER_EXACT_LEAF)
		round_cold_leaves(&folding, profile);
	/* Leaves are never dropped. If they alone pass the limit, dropping every caller would save
	 * little. */
	const size_t reachable = MAX(limit, limit / 2 + folding.leaf_frames * 3 / 2);
	struct stacks fresh;
	for (uint64_t threshold = first_threshold(&folding, limit * 3 / 4);; threshold *= 4) {
		fold_below(&folding, MIN(threshold, UINT32_MAX), &fresh);
		if (fresh.nodes.count <= reachable || threshold > profile->samples / 100)
			break;
		stacks_deinit(&fresh);
	}
	ARRAY_EACH(node, &fresh.nodes)
		profile->callers_folded |= node->frame == MARK_FOLDED;
	replace_stacks(profile, &fresh, folding.renumbered);
	free(folding.samples);
	free(folding.is_leaf);
	free(folding.renumbered);
	free(folding.leaf_of_frame);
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
		fold_rare_callers(profile, room / BUDGET_BYTES_PER_NODE);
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
	const size_t due = MAX(FEWEST_ENTRIES_TO_SUM, 2 * profile->entries_after_summing);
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
