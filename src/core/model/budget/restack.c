/* Rewrites every stack: with other frames, with or without inlined calls, or with fewer callers. */
#include "core/model/budget/compact.h"

enum {
	/* The newest samples keep their callers, however rare. Each may hold tens of nodes. */
	NODES_PER_PROTECTED_ENTRY = 128,
	SAMPLE_COUNT_BITS = 32,
	/* Cold functions lose their exact addresses once leaves take more than this fraction of the
	 * nodes. */
	NODES_PER_EXACT_LEAF = 8,
	SAMPLES_PER_COLD_SAMPLE = 1000,
};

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

void compact_fold_rare_callers(struct profile *profile, size_t limit)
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
