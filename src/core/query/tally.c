#include "core/query/tally.h"

#include "core/query/stack_sums.h"

static void empty(struct tally *tally)
{
	ARRAY_FREE(&tally->functions);
	ARRAY_FREE(&tally->pages);
	ARRAY_FREE(&tally->calls);
	map_deinit(&tally->call_numbers);
	*tally = (struct tally){.window = tally->window};
}

void tally_free(struct tally *tally)
{
	if (tally)
		empty(tally);
	free(tally);
}

static void add_page(struct tally *tally, uint32_t function, uint64_t page_bytes, uint64_t samples)
{
	for (size_t size = 0; page_bytes && size < TALLY_PAGE_SIZES; size++) {
		if (!tally->page_sizes[size] || tally->page_sizes[size] == page_bytes) {
			tally->page_sizes[size] = page_bytes;
			tally->pages.items[function].samples[size] += samples;
			return;
		}
	}
}

static void add_entries(struct tally *tally, struct scan scan, bool leaving,
			struct stack_sums *sums)
{
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		const struct weight weight =
			leaving ? weight_negated(weight_of(entry)) : weight_of(entry);
		const struct setting *setting = history_setting(&scan.profile->history, entry);
		const uint32_t function = profile_function_of(scan.profile, entry->stack);
		weight_add(&tally->all, weight);
		weight_add(&tally->functions.items[function].self, weight);
		tally->stack_ends[setting->end] += weight.samples;
		add_page(tally, function, setting->code_page_bytes, weight.samples);
		stack_sums_add(sums, entry->stack, weight);
	}
}

static void add_call(struct tally *tally, uint32_t caller, uint32_t callee, struct weight weight)
{
	uint64_t *number = map_at(&tally->call_numbers, map_pair(caller, callee));
	if (!*number) {
		ARRAY_PUSH(&tally->calls, (struct call_tally){.caller = caller, .callee = callee});
		*number = tally->calls.count;
	}
	weight_add(&tally->calls.items[*number - 1].weight, weight);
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
	add_entries(tally, change.leaving, true, &sums);
	add_entries(tally, change.entering, false, &sums);
	struct weight total;
	for (uint32_t stack; stack_sums_next(&sums, &stack, &total);) {
		const struct stack_node node = profile->stacks.nodes.items[stack];
		const uint32_t function = profile_function_of(profile, stack);
		if (!node.function_repeats)
			weight_add(&tally->functions.items[function].total, total);
		if (!node.call_repeats && node.parent != STACK_ROOT)
			add_call(tally, profile_function_of(profile, node.parent), function, total);
	}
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
