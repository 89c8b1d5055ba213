#include "core/query/stacks/hottest.h"

#include "core/base/text.h"

static bool is_c_library(const struct object *object)
{
	return text_starts_with(object->name, "libc.so") ||
	       text_starts_with(object->name, "libc-") ||
	       text_starts_with(object->name, "libpthread") ||
	       text_starts_with(object->name, "ld-musl");
}

static bool is_scheduler(const struct profile *profile, uint32_t stack)
{
	return strstr(profile->code.functions.items[profile_function_of(profile, stack)].name,
		      "schedule");
}

uint32_t hottest_function_of(const struct profile *profile, const struct entry *entry, bool is_wait)
{
	uint32_t best = entry->stack;
	bool in_user_space = false;
	for (uint32_t stack = best; is_wait && stack != STACK_ROOT;
	     stack = stacks_parent(&profile->stacks, stack)) {
		const struct object *object =
			code_object_of(&profile->code, stacks_frame(&profile->stacks, stack));
		if (object_traits(object)->in_kernel && is_scheduler(profile, best))
			best = stack;
		if (object_traits(object)->in_kernel || !object->binary)
			continue;
		if (!is_c_library(object))
			return profile_function_of(profile, stack);
		best = in_user_space ? best : stack;
		in_user_space = true;
	}
	return profile_function_of(profile, best);
}

bool selection_of_waits(const struct profile *profile, const struct selection *selection,
			struct selection *waits)
{
	*waits = *selection;
	for (waits->event = 0; waits->event < profile->events.count; waits->event++)
		if (event_role(selection_kind(profile, waits))->waits)
			return true;
	return false;
}

static bool is_hotter(const struct hot_function *first, const struct hot_function *second)
{
	return (COMPARE(first->period, second->period) ?: strcmp(second->name, first->name)) > 0;
}

static void rank(struct hottest *hottest, struct hot_function hot)
{
	struct hot_function *ranked = hottest->functions;
	if (hottest->count == HOTTEST_COUNT && !is_hotter(&hot, &ranked[HOTTEST_COUNT - 1]))
		return;
	hottest->count = MIN(hottest->count + 1, HOTTEST_COUNT);
	size_t place = hottest->count - 1;
	for (; place && is_hotter(&hot, &ranked[place - 1]); place--)
		ranked[place] = ranked[place - 1];
	ranked[place] = hot;
}

#define HOT(field) .offset = offsetof(struct hot_function, field)
static const struct column HOT_COLUMNS[] = {
	{NULL, "Share", COLUMN_SHARE, HOT(period), .text = {1, 8}, .screen = {1, 7, 1}},
	{NULL, "Time", COLUMN_DURATION, HOT(period), .text = {2, 10}},
	{NULL, "Function", COLUMN_SYMBOL, HOT(name), .text = {3}, .screen = {2, .gap = 1}},
	{0},
};

struct table hottest_table(const struct hottest *hottest)
{
	return table_over(HOT_COLUMNS, hottest->functions, hottest->count,
			  sizeof *hottest->functions, hottest->all.period);
}

void hottest_query(struct queries *queries, const struct selection *selection,
		   struct hottest *hottest)
{
	const struct profile *profile = queries->profile;
	const bool is_wait = event_role(selection_kind(profile, selection))->waits;
	CLEANUP(map_deinit) struct map periods = {0};
	*hottest = (struct hottest){0};
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		weight_add(&hottest->all, weight_of(entry));
		*map_at(&periods, hottest_function_of(profile, entry, is_wait)) += entry->period;
	}
	struct map_slot slot;
	for (size_t position = 0; map_next(&periods, &position, &slot);) {
		const struct function *function = &profile->code.functions.items[slot.key];
		rank(hottest,
		     (struct hot_function){(uint32_t)slot.key, function->name,
					   profile->code.objects.items[function->object].kind,
					   slot.value});
	}
}
