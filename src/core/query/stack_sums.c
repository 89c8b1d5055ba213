#include "core/query/stack_sums.h"

struct stack_sums stack_sums_start(struct queries *queries)
{
	const size_t nodes = queries->profile->stacks.nodes.count;
	ARRAY_EXTEND(&queries->slots, nodes);
	return (struct stack_sums){.queries = queries,
				   .touched = memory_zeroed(nodes / 64 + 1, sizeof(uint64_t)),
				   .word = nodes / 64};
}

static void give_slot(struct stack_sums *sums, uint32_t node, uint32_t slot)
{
	sums->queries->slots.items[node] = slot;
	sums->touched[node / 64] |= UINT64_C(1) << node % 64;
}

void stack_sums_add(struct stack_sums *sums, uint32_t stack, struct weight weight)
{
	const uint32_t slot = sums->queries->slots.items[stack];
	if (slot) {
		weight_add(&sums->weights.items[slot - 1], weight);
	} else if (stack != STACK_ROOT) {
		ARRAY_PUSH(&sums->weights, weight);
		give_slot(sums, stack, (uint32_t)sums->weights.count);
	}
}

bool stack_sums_next(struct stack_sums *sums, uint32_t *node, struct weight *total)
{
	while (!sums->touched[sums->word]) {
		if (sums->word-- == 0) {
			ARRAY_FREE(&sums->weights);
			free(sums->touched);
			return false;
		}
	}
	const uint32_t bit = 63 - (uint32_t)__builtin_clzll(sums->touched[sums->word]);
	sums->touched[sums->word] ^= UINT64_C(1) << bit;
	*node = (uint32_t)sums->word * 64 + bit;

	/* A parent with no sum yet takes over its child's, so there are never more than the stacks.
	 */
	uint32_t *slots = sums->queries->slots.items;
	const uint32_t slot = slots[*node];
	const uint32_t parent = stacks_parent(&sums->queries->profile->stacks, *node);
	slots[*node] = 0;
	*total = sums->weights.items[slot - 1];
	if (slots[parent])
		weight_add(&sums->weights.items[slots[parent] - 1], *total);
	else if (parent != STACK_ROOT)
		give_slot(sums, parent, slot);
	return true;
}
