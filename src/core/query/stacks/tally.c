#include "core/query/stacks/tally.h"

#include "core/query/stacks/stack_sums.h"

static void empty(struct tally *tally)
{
	ARRAY_FREE(&tally->functions);
	ARRAY_FREE(&tally->pages);
	ARRAY_FREE(&tally->calls);
	small_map_deinit(&tally->call_numbers);
	*tally = (struct tally){.window = tally->window};
}

void tally_free(struct tally *tally)
{
	if (tally)
		empty(tally);
	free(tally);
}

static void add_page(struct tally *tally, uint32_t function, uint64_t page_bytes, uint64_t period)
{
	for (size_t size = 0; page_bytes && size < TALLY_PAGE_SIZES; size++) {
		if (!tally->page_sizes[size] || tally->page_sizes[size] == page_bytes) {
			tally->page_sizes[size] = page_bytes;
			tally->pages.items[function].periods[size] += period;
			return;
		}
	}
}

static void add_entries(struct tally *tally, const struct profile *profile,
			struct window_change change, struct stack_sums *sums)
{
	struct weight weight;
	for (const struct entry *entry; (entry = window_next(&change, &weight));) {
		const struct sample_context *context = history_context(&profile->history, entry);
		const uint32_t function = profile_function_of(profile, entry->stack);
		weight_add(&tally->all, weight);
		weight_add(&tally->functions.items[function].self, weight);
		if (function != MARK_UNSAMPLED)
			weight_add(&tally->stack_ends[context->end], weight);
		add_page(tally, function, context->code_page_bytes, weight.period);
		stack_sums_add(sums, entry->stack, weight);
	}
}

static struct call_tally *find_call(struct tally *tally, uint32_t key, uint32_t caller,
				    uint32_t callee)
{
	for (uint32_t number; (number = small_map_get(&tally->call_numbers, key)); key++) {
		struct call_tally *call = &tally->calls.items[number - 1];
		if (call->caller == caller && call->callee == callee)
			return call;
	}
	ARRAY_PUSH(&tally->calls, (struct call_tally){.caller = caller, .callee = callee});
	small_map_add(&tally->call_numbers, key, (uint32_t)tally->calls.count);
	return ARRAY_LAST(&tally->calls);
}

/* Each node leads to four tables in turn. Taking many through one table at a time lets their cache
 * misses overlap. */
static void add_nodes(struct tally *tally, const struct profile *profile, struct stack_sum *sums,
		      size_t given)
{
	const struct stack_node *nodes = profile->stacks.nodes.items;
	/* A call that is already further up the stack is skipped: so is its function. */
	size_t count = 0;
	for (size_t index = 0; index < given; index++) {
		sums[count] = sums[index];
		count += !nodes[sums[index].node].call_repeats;
	}
	uint32_t functions[STACK_SUMS_BATCH];
	uint32_t callers[STACK_SUMS_BATCH];
	uint32_t keys[STACK_SUMS_BATCH];
	for (size_t index = 0; index < count; index++) {
		functions[index] = profile_function_of(profile, sums[index].node);
		callers[index] = profile_function_of(profile, nodes[sums[index].node].parent);
	}
	for (size_t index = 0; index < count; index++) {
		keys[index] = hash_pair(callers[index], functions[index]);
		small_map_prefetch(&tally->call_numbers, keys[index]);
		__builtin_prefetch(&tally->functions.items[functions[index]].total);
	}
	for (size_t index = 0; index < count; index++) {
		const uint32_t number = small_map_guess(&tally->call_numbers, keys[index]);
		if (number)
			__builtin_prefetch(&tally->calls.items[number - 1]);
	}
	for (size_t index = 0; index < count; index++) {
		const struct stack_node node = nodes[sums[index].node];
		if (!node.function_repeats)
			weight_add(&tally->functions.items[functions[index]].total,
				   sums[index].total);
		if (node.parent != STACK_ROOT)
			weight_add(&find_call(tally, keys[index], callers[index], functions[index])
					    ->weight,
				   sums[index].total);
	}
}

static void follow(struct tally *tally, struct queries *queries, const struct selection *selection)
{
	struct profile *profile = queries->profile;
	const struct window_change change = window_move(&tally->window, queries, selection);
	if (change.restart)
		empty(tally);
	ARRAY_EXTEND(&tally->functions, profile->code.functions.count);
	ARRAY_EXTEND(&tally->pages, profile->code.functions.count);
	if (change.leaving.next == change.leaving.end &&
	    change.entering.next == change.entering.end)
		return;
	stacks_mark_repeats(&profile->stacks, &profile->code);
	struct stack_sums sums = stack_sums_start(queries);
	add_entries(tally, profile, change, &sums);
	struct stack_sum batch[STACK_SUMS_BATCH];
	for (size_t count; (count = stack_sums_next(&sums, batch));)
		add_nodes(tally, profile, batch, count);
}

const struct tally *tally_for(struct queries *queries, const struct selection *selection)
{
	struct tally **tallies = queries->tallies;
	if (!tallies[0] || !window_reaches(&tallies[0]->window, queries, selection)) {
		struct tally *older = tallies[1] ? tallies[1] : NEW(struct tally);
		tallies[1] = tallies[0];
		tallies[0] = older;
	}
	follow(tallies[0], queries, selection);
	return tallies[0];
}
