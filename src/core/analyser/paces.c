#include "core/analyser/paces.h"

enum {
	MOST_PACES = 1 << 16,
	/* A function lingers if at most one of its samples in so many enters or leaves a frame. */
	LINGERING_SAMPLES_PER_MOVE = 64,
	/* A function with one return in so many of all samples is called about once a skid. */
	SKID_INSTRUCTIONS = 128,
	SAMPLES_PER_COMEBACK = 18,
	SAMPLES_PER_CHANGE = 8,
};

void paces_deinit(struct paces *paces)
{
	map_deinit(&paces->number_of);
	ARRAY_FREE(&paces->all);
	*paces = (struct paces){0};
}

struct pace *paces_add(struct paces *paces, struct function_bounds function, enum x86_kind kind)
{
	if (paces->all.count >= MOST_PACES || paces->samples >= UINT32_MAX)
		paces_deinit(paces);
	uint64_t *number = map_at(&paces->number_of, function.start + hash_number(function.size));
	if (!*number) {
		ARRAY_PUSH(&paces->all, (struct pace){0});
		*number = paces->all.count;
	}
	struct pace *pace = &paces->all.items[*number - 1];
	paces->samples++;
	pace->samples++;
	pace->moves += x86_moves_stack(kind) || kind == X86_UNREADABLE;
	return pace;
}

uint32_t pace_lingering_samples(const struct pace *pace)
{
	return (uint64_t)pace->moves * LINGERING_SAMPLES_PER_MOVE <= pace->samples ? pace->samples
										   : 0;
}

bool paces_comes_back(const struct paces *paces, const struct pace *pace)
{
	return (uint64_t)pace->comebacks * SAMPLES_PER_COMEBACK >= pace->samples ||
	       (pace->returns > 1 && (uint64_t)pace->returns * SKID_INSTRUCTIONS >= paces->samples);
}

bool pace_callers_vary(struct pace *pace, uint64_t callers)
{
	pace->changes += pace->compared++ && callers != pace->last_callers;
	pace->last_callers = callers;
	return (uint64_t)pace->changes * SAMPLES_PER_CHANGE >= pace->compared;
}
