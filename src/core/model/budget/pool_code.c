/* The coldest functions of an object become one. So do all of the coldest objects that no process
 * has mapped any more. */
#include "core/base/text.h"
#include "core/model/budget/compact.h"
#include "core/model/budget/pooling.h"
#include "core/model/budget/shortlist.h"
#include "core/model/budget/sweep.h"

enum {
	/* With its node and its entry. */
	BYTES_PER_FRAME = 96,
	/* The newest samples count for more, so that a live view shows what runs now. */
	NEWEST_ENTRIES = 256,
	FEWEST_KEPT = 64,
};
#define NEWEST_WEIGHT 1e-4
/* Pooling less than this would cost rows and save next to nothing. */
#define LEAST_POOLED_BYTES MIB

struct code_pooling {
	struct profile *profile;
	struct code *code;
	size_t frame_count;    /* Before any new ones. */
	double *frame_weights; /* In and under each. 0 if no stack holds it. */
	uint32_t *outcomes;    /* For compact_replace_frames. */
	bool changed;
};

static void weigh_frames(struct code_pooling *plan)
{
	const struct profile *profile = plan->profile;
	const struct stacks *stacks = &profile->stacks;
	AUTO_FREE double *weights = memory_zeroed(stacks->nodes.count, sizeof *weights);
	size_t newer = profile->history.entries.count;
	ARRAY_EACH(entry, &profile->history.entries)
		weights[entry->stack] += shortlist_weight(profile, entry) +
					 (newer-- <= NEWEST_ENTRIES ? NEWEST_WEIGHT : 1e-18);
	for (uint32_t node = (uint32_t)stacks->nodes.count - 1; node; node--) {
		weights[stacks_parent(stacks, node)] += weights[node];
		plan->frame_weights[stacks_frame(stacks, node)] += weights[node];
	}
}

/* The kernel has only so many functions, and inlined frames go with their hosts. */
static bool can_pool(const struct code_pooling *plan, uint32_t frame)
{
	return frame >= MARK_COUNT && plan->frame_weights[frame] > 0 &&
	       !code_function_of(plan->code, frame)->inlined &&
	       !code_traits_of(plan->code, frame)->in_kernel;
}

/* Returns what they all take. An inlined function is charged to the first host that it has. */
static size_t list_functions(const struct code_pooling *plan, const bool *mapped, shortlist *list)
{
	const struct code *code = plan->code;
	AUTO_FREE uint32_t *places = memory_zeroed(code->functions.count, sizeof *places);
	AUTO_FREE uint32_t *of_object = memory_zeroed(code->objects.count, sizeof *of_object);
	for (uint32_t frame = 0; frame < plan->frame_count; frame++) {
		if (!can_pool(plan, frame))
			continue;
		const uint32_t function = code->frames.items[frame].function;
		if (!places[function]) {
			ARRAY_PUSH(list, (struct candidate){
						 function, code_function_bytes(code, function), 0});
			places[function] = (uint32_t)list->count;
			of_object[code->functions.items[function].object]++;
		}
		struct candidate *candidate = &list->items[places[function] - 1];
		candidate->weight += plan->frame_weights[frame];
		const uint64_t inlined = map_get(&code->inlined_frames, frame);
		for (uint32_t index = 0; index < (uint32_t)inlined; index++) {
			const uint32_t inner = code->frames.items[(inlined >> 32) + index].function;
			candidate->bytes += places[inner] ? 0 : code_function_bytes(code, inner);
			places[inner] = NO_ID;
		}
	}
	size_t bytes = 0;
	ARRAY_EACH(candidate, list) {
		const uint32_t object = code->functions.items[candidate->number].object;
		if (!mapped[object])
			candidate->bytes += CODE_BYTES_PER_OBJECT / MAX(of_object[object], 1);
		bytes += candidate->bytes;
	}
	return bytes;
}

/* The object that a cold one joins. */
static uint32_t pool_of(struct profile *profile, uint32_t number)
{
	const struct object *object = &profile->code.objects.items[number];
	const char *path = object_traits(object)->pool;
	if (!path || text_starts_with(object->path, "[pooled "))
		return number;
	/* A pool belongs to no process, and has no names to watch. */
	const enum frame_kind kind =
		object_traits(object)->has_address ? FRAME_NATIVE : object->kind;
	return code_object(&profile->code, binaries_for_name(profile->binaries, kind, path), path,
			   KERNEL_PID);
}

static void pool_functions(struct code_pooling *plan, size_t bytes)
{
	struct code *code = plan->code;
	AUTO_FREE bool *object_stays = sweep_mapped_objects(plan->profile);
	shortlist list = {0};
	if (list_functions(plan, object_stays, &list) <= bytes) {
		ARRAY_FREE(&list);
		return;
	}
	AUTO_FREE bool *stays = memory_zeroed(code->functions.count, sizeof *stays);
	shortlist_choose(&list, bytes / 2, FEWEST_KEPT, stays);
	for (uint32_t number = 0; number < code->functions.count; number++) {
		const uint32_t object = code->functions.items[number].object;
		stays[number] |= numbering_is_pinned(&code->function_numbers, number);
		object_stays[object] |=
			stays[number] || numbering_is_pinned(&code->object_numbers, object);
	}
	/* New frames may take the numbers of vacant functions and objects, but are not visited. */
	for (uint32_t frame = 0; frame < plan->frame_count; frame++) {
		if (!can_pool(plan, frame) || stays[code->frames.items[frame].function])
			continue;
		uint32_t object = code_function_of(code, frame)->object;
		if (!object_stays[object])
			object = pool_of(plan->profile, object);
		plan->outcomes[frame] =
			code_frame(code, object, POOLED_OFFSET, ADDRESS_SAMPLED, &(bool){false});
		plan->changed = true;
	}
	if (plan->changed)
		compact_warn(plan->profile,
			     "the coldest functions were pooled, in rows named [pooled …]. A "
			     "function that ran again afterwards counts only from then on.");
}

/* One function can span any number of pages: all the JIT code that has no name is one. */
static void pool_frames(struct code_pooling *plan, size_t bytes)
{
	struct code *code = plan->code;
	shortlist list = {0};
	size_t all_bytes = 0;
	for (uint32_t frame = 0; frame < plan->frame_count; frame++) {
		if (!can_pool(plan, frame) || plan->outcomes[frame] != frame)
			continue;
		const size_t count = 1 + (size_t)(uint32_t)map_get(&code->inlined_frames, frame);
		ARRAY_PUSH(&list, (struct candidate){frame, count * BYTES_PER_FRAME,
						     plan->frame_weights[frame]});
		all_bytes += count * BYTES_PER_FRAME;
	}
	AUTO_FREE bool *stays = memory_zeroed(plan->frame_count, sizeof *stays);
	shortlist_choose(&list, bytes / 2, FEWEST_KEPT, stays);
	if (all_bytes <= bytes)
		return;
	for (uint32_t frame = 0; frame < plan->frame_count; frame++)
		if (can_pool(plan, frame) && plan->outcomes[frame] == frame && !stays[frame] &&
		    !code_is_pooled(code, frame))
			plan->outcomes[frame] = code_rounded_frame(code, frame, UINT64_MAX);
	plan->changed = true;
	compact_warn(plan->profile, "the coldest addresses kept their function but not their page. "
				    "Do not rely on them in Annotate or Pages.");
}

/* A mapping would turn the offset of another frame into an address that is not the sample's. */
static void detach_from_mappings(struct code_pooling *plan)
{
	struct profile *profile = plan->profile;
	ARRAY_EACH(entry, &profile->history.entries) {
		const uint32_t frame =
			code_host_frame(plan->code, stacks_frame(&profile->stacks, entry->stack));
		struct sample_context context = *history_context(&profile->history, entry);
		if (plan->outcomes[frame] == frame || context.mapping == NO_ID)
			continue;
		const struct mapping *mapping = tasks_mapping(&profile->tasks, context.mapping);
		if (!code_is_pooled(plan->code, plan->outcomes[frame]) &&
		    plan->code->frames.items[plan->outcomes[frame]].offset - mapping->offset <
			    mapping->end - mapping->start)
			continue;
		context.mapping = NO_ID;
		entry->context = intern_value(&profile->history.contexts, &context, sizeof context);
	}
}

bool pool_code(struct profile *profile, size_t bytes)
{
	const size_t count = profile->code.frames.count;
	AUTO_FREE double *weights = memory_zeroed(count, sizeof *weights);
	AUTO_FREE uint32_t *outcomes = memory_zeroed(count, sizeof *outcomes);
	struct code_pooling plan = {profile, &profile->code, count, weights, outcomes, false};
	for (uint32_t frame = 0; frame < count; frame++)
		outcomes[frame] = frame;
	weigh_frames(&plan);
	pool_functions(&plan, MAX(bytes, LEAST_POOLED_BYTES));
	pool_frames(&plan, 2 * MAX(bytes, LEAST_POOLED_BYTES));
	if (!plan.changed)
		return false;
	for (uint32_t frame = MARK_COUNT; frame < count; frame++) {
		const uint32_t host = code_host_frame(&profile->code, frame);
		if (host != frame && outcomes[host] != host)
			outcomes[frame] = code_counterpart(&profile->code, frame, outcomes[host]);
	}
	detach_from_mappings(&plan);
	compact_replace_frames(profile, outcomes);
	return true;
}
