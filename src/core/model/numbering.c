#include "core/model/numbering.h"

void numbering_deinit(struct numbering *numbering)
{
	ARRAY_FREE(&numbering->states);
	ARRAY_FREE(&numbering->free);
	for (size_t age = 0; age < COUNT_OF(numbering->waiting); age++)
		ARRAY_FREE(&numbering->waiting[age]);
}

uint32_t numbering_take(struct numbering *numbering)
{
	const struct number_state taken = {.loans = numbering->loans};
	numbering->in_use++;
	while (numbering->free.count) {
		const uint32_t number = numbering->free.items[--numbering->free.count];
		if (!numbering_is_pinned(numbering, number)) {
			numbering->states.items[number] = taken;
			return number;
		}
	}
	ARRAY_PUSH(&numbering->states, taken);
	return (uint32_t)numbering->states.count - 1;
}

void numbering_give_back(struct numbering *numbering, uint32_t number)
{
	struct number_state *state = &numbering->states.items[number];
	number_list *list =
		state->loans == numbering->loans ? &numbering->free : &numbering->waiting[0];
	state->vacant = true;
	numbering->in_use--;
	ARRAY_PUSH(list, number);
}

void numbering_lend(struct numbering *numbering)
{
	ARRAY_EACH(number, &numbering->waiting[1])
		ARRAY_PUSH(&numbering->free, *number);
	ARRAY_FREE(&numbering->waiting[1]);
	numbering->waiting[1] = numbering->waiting[0];
	numbering->waiting[0] = (number_list){0};
	numbering->loans++;
}

void numbering_pin(struct numbering *numbering, uint32_t number)
{
	if (number < numbering->states.count)
		numbering->states.items[number].pinned = true;
}
