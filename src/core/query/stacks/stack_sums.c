#include "core/query/stacks/stack_sums.h"

struct stack_sums stack_sums_start(struct queries *queries)
{
	const size_t nodes = queries->profile->stacks.nodes.count;
	ARRAY_RESERVE(&queries->slots, nodes);
	return (struct stack_sums){.queries = queries,
				   .touched = memory_zeroed(nodes / 64 + 1, sizeof(uint64_t)),
				   .word = nodes / 64};
}

static bool is_touched(const struct stack_sums *sums, uint32_t node)
{
	return sums->touched[node / 64] >> node % 64 & 1;
}

static void give_slot(struct stack_sums *sums, uint32_t node, uint32_t slot)
{
	sums->queries->slots.items[node] = slot;
	sums->touched[node / 64] |= UINT64_C(1) << node % 64;
}

void stack_sums_add(struct stack_sums *sums, uint32_t stack, struct weight weight)
{
	if (is_touched(sums, stack)) {
		weight_add(&sums->weights.items[sums->queries->slots.items[stack] - 1], weight);
	} else if (stack != STACK_ROOT) {
		ARRAY_PUSH(&sums->weights, weight);
		give_slot(sums, stack, (uint32_t)sums->weights.count);
	}
}

/* The highest node that has a sum, or STACK_ROOT. */
static uint32_t take_highest(struct stack_sums *sums)
{
	for (; !sums->touched[sums->word]; sums->word--)
		if (!sums->word)
			return STACK_ROOT;
	const uint32_t bit = 63 - (uint32_t)__builtin_clzll(sums->touched[sums->word]);
	sums->touched[sums->word] ^= UINT64_C(1) << bit;
	return (uint32_t)sums->word * 64 + bit;
}

size_t stack_sums_next(struct stack_sums *sums, struct stack_sum batch[STACK_SUMS_BATCH])
{
	const struct stack_node *nodes = sums->queries->profile->stacks.nodes.items;
	uint32_t *slots = sums->queries->slots.items;
	size_t count = 0;
	for (uint32_t node; count < STACK_SUMS_BATCH && (node = take_highest(sums));) {
		const uint32_t slot = slots[node];
		const struct weight total = sums->weights.items[slot - 1];
		/* Most nodes lie in chains, with the same sum all along. */
		batch[count++] = (struct stack_sum){node, total};
		uint32_t parent = nodes[node].parent;
		while (count < STACK_SUMS_BATCH && parent == node - 1 && parent != STACK_ROOT &&
		       !is_touched(sums, parent)) {
			batch[count++] = (struct stack_sum){--node, total};
			parent = nodes[node].parent;
		}
		/* A parent with no sum yet takes over its child's, so there are never more than the
		 * stacks. */
		if (is_touched(sums, parent)) {
			weight_add(&sums->weights.items[slots[parent] - 1], total);
		} else if (parent != STACK_ROOT) {
			give_slot(sums, parent, slot);
			__builtin_prefetch(&nodes[parent]);
		}
	}
	if (!count) {
		ARRAY_FREE(&sums->weights);
		free(sums->touched);
	}
	return count;
}
