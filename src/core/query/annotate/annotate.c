#include "core/query/annotate/annotate.h"

#include "core/query/annotate/decode.h"
#include "core/query/annotate/visits.h"

/* Exact addresses have no callers, so they are used under a focus on a function only if the focus
 * keeps at least this much of the annotated function's self weight. */
static const double WHOLE_FUNCTION_PERCENT = 99;

/* Where the function is on the selected stacks. */
struct function_nodes {
	const struct profile *profile;
	/* For each stack node, the nearest one in the function: itself, a caller, or STACK_ROOT. */
	uint32_t *nearest;
	uint32_t *callee; /* For each node, the function that it or a caller entered from there. */
};

/* What one scan found of the function. */
struct visit_scan {
	visit_list visits;
	struct weight all; /* Of the scan. */
	uint32_t event;    /* Whose addresses the visits have. */
	bool skids;
};

void annotation_deinit(struct annotation *annotation)
{
	ARRAY_FREE(&annotation->instructions);
	ARRAY_FREE(&annotation->lines);
}

void annotate_free_cache(struct queries *queries)
{
	if (queries->listing)
		annotation_deinit(queries->listing);
	free(queries->listing);
	queries->listing = NULL;
}

static uint64_t offset_of(const struct profile *profile, uint32_t node)
{
	return profile->code.frames.items[stacks_frame(&profile->stacks, node)].offset;
}

static void find_nodes(struct function_nodes *nodes, uint32_t function)
{
	const struct profile *profile = nodes->profile;
	const size_t count = profile->stacks.nodes.count;
	for (uint32_t node = STACK_ROOT + 1; node < count; node++) {
		const uint32_t parent = stacks_parent(&profile->stacks, node);
		const uint32_t here = profile_function_of(profile, node);
		nodes->nearest[node] = here == function ? node : nodes->nearest[parent];
		nodes->callee[node] = here == function ? NO_ID : nodes->callee[parent];
		if (here != function && nodes->callee[node] == NO_ID &&
		    !profile->code.functions.items[here].inlined)
			nodes->callee[node] = here;
	}
}

static uint32_t outer_node(const struct function_nodes *nodes, uint32_t node)
{
	return nodes->nearest[stacks_parent(&nodes->profile->stacks, node)];
}

static struct visit_scan find_visits(const struct function_nodes *nodes, struct scan scan)
{
	const struct profile *profile = nodes->profile;
	struct visit_scan seen = {.event = scan.selection.event};
	CLEANUP(map_deinit) struct map index_of_key = {0};
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		weight_add(&seen.all, weight_of(entry));
		struct visit visit = {.node = nodes->nearest[entry->stack],
				      .callee = nodes->callee[entry->stack]};
		if (visit.node == STACK_ROOT ||
		    profile->code.frames.items[stacks_frame(&profile->stacks, visit.node)].rounded)
			continue;
		visit.outer = outer_node(nodes, visit.node);
		const uint64_t key = map_pair(visit.node, visit.callee);
		weight_add(&MAP_ITEM(&index_of_key, key, &seen.visits, visit)->weight,
			   weight_of(entry));
		const struct sample_context *context = history_context(&profile->history, entry);
		seen.skids |= visit.callee == NO_ID && !context->exact_address;
	}
	return seen;
}

static void visit_scan_deinit(struct visit_scan *seen)
{
	ARRAY_FREE(&seen->visits);
}

static bool focus_splits_function(struct queries *queries, const struct function_nodes *nodes,
				  struct selection selection, const struct visit_scan *seen)
{
	if (selection.function == NO_ID)
		return false;
	selection.function = NO_ID;
	CLEANUP(visit_scan_deinit)
	struct visit_scan unfocused = find_visits(nodes, scan_start(queries, &selection));
	return units_share(visits_self(&seen->visits).period,
			   visits_self(&unfocused.visits).period) < WHOLE_FUNCTION_PERCENT;
}

/* Distributes the self samples as the precise event's are, over the same range and threads. */
static void use_exact_addresses(struct queries *queries, const struct function_nodes *nodes,
				struct selection selection, struct visit_scan *seen,
				struct annotation *annotation)
{
	struct profile *profile = queries->profile;
	const uint32_t event = selection_address_event(profile, &selection);
	if (event == NO_ID || !seen->skids)
		return;
	if (focus_splits_function(queries, nodes, selection, seen)) {
		annotation_add_notice(
			profile, annotation, ANNOTATION_SKID,
			"Exact addresses have no callers, so in this focus samples may skid.");
		return;
	}
	selection.event = event;
	selection.function = NO_ID;
	CLEANUP(visit_scan_deinit)
	struct visit_scan exact = find_visits(nodes, scan_start(queries, &selection));
	if (!visits_self(&exact.visits).period)
		return;
	visits_spread_like(&seen->visits, &exact.visits);
	seen->skids = exact.skids;
	seen->event = event;
}

/* A live view repeats its query at each refresh, so the last decoded function is kept. */
static void copy_decoded_function(struct queries *queries, struct annotation *annotation)
{
	struct profile *profile = queries->profile;
	struct annotation *kept = queries->listing;
	if (!kept || kept->function != annotation->function || kept->notices[ANNOTATION_NO_CODE] ||
	    queries->listing_sweeps != profile->sweeps) {
		annotate_free_cache(queries);
		queries->listing_sweeps = profile->sweeps;
		kept = queries->listing = NEW(struct annotation);
		*kept = (struct annotation){.function = annotation->function,
					    .name = annotation->name,
					    .object_name = annotation->object_name};
		annotation_decode(profile, kept);
	}
	annotation->has_text = kept->has_text;
	memcpy(annotation->notices, kept->notices, sizeof kept->notices);
	ARRAY_EACH(instruction, &kept->instructions)
		ARRAY_PUSH(&annotation->instructions, *instruction);
	ARRAY_EACH(line, &kept->lines)
		ARRAY_PUSH(&annotation->lines, *line);
}

/* Which visit last counted towards each instruction and line, and the weight of each callee. */
struct counted_visits {
	const struct visit **instructions;
	const struct visit **lines;
	struct map calls;
};

static void count_callee(struct annotation *annotation, struct counted_visits *counted,
			 uint32_t index, const struct visit *visit)
{
	uint32_t *callee = &annotation->instructions.items[index].callee;
	const uint64_t period = *map_at(&counted->calls, map_pair(index, visit->callee)) +=
		visit->weight.period;
	if (visit->callee >= MARK_COUNT &&
	    period > map_get(&counted->calls, map_pair(index, *callee)))
		*callee = visit->callee;
}

static void count_at(struct annotation *annotation, struct counted_visits *counted, uint32_t index,
		     const struct visit *visit, bool self)
{
	const struct code_heat heat = {self ? visit->weight : (struct weight){0}, visit->weight};
	struct annotated_instruction *instruction = &annotation->instructions.items[index];
	if (counted->instructions[index] == visit)
		return;
	counted->instructions[index] = visit;
	code_heat_add(&instruction->heat, &heat);
	if (instruction->line != NO_ID)
		weight_add(&annotation->lines.items[instruction->line].self_without_inlined,
			   heat.self);
	for (uint32_t line = instruction->line; line != NO_ID && counted->lines[line] != visit;
	     line = annotation->lines.items[line].parent) {
		counted->lines[line] = visit;
		code_heat_add(&annotation->lines.items[line].heat, &heat);
	}
}

static void count_visits(const struct function_nodes *nodes, const visit_list *visits,
			 struct annotation *annotation)
{
	const struct profile *profile = nodes->profile;
	struct counted_visits counted = {
		memory_zeroed(annotation->instructions.count + 1, sizeof(void *)),
		memory_zeroed(annotation->lines.count + 1, sizeof(void *)),
		{0}};
	ARRAY_EACH(visit, visits) {
		const bool self = visit->callee == NO_ID;
		code_heat_add(&annotation->heat,
			      &(struct code_heat){self ? visit->weight : (struct weight){0},
						  visit->weight});
		for (uint32_t node = visit->node;
		     node != STACK_ROOT && annotation->instructions.count;
		     node = node == visit->node ? visit->outer : outer_node(nodes, node)) {
			const uint32_t index =
				annotation_instruction_at(annotation, offset_of(profile, node));
			count_at(annotation, &counted, index, visit, self && node == visit->node);
			if (!self && node == visit->node)
				count_callee(annotation, &counted, index, visit);
		}
	}
	free(counted.instructions);
	free(counted.lines);
	map_deinit(&counted.calls);
}

static bool is_inlined_at(struct code *code, uint32_t frame, uint32_t function)
{
	uint32_t first = 0;
	for (uint32_t left = code_inlined_frames(code, frame, &first); left; left--)
		if (code->frames.items[first + left - 1].function == function)
			return true;
	return false;
}

/* The real function in which most of an inlined one's samples lie. */
static uint32_t busiest_host(struct profile *profile, struct scan scan, uint32_t inlined)
{
	struct code *code = &profile->code;
	const uint32_t object = code->functions.items[inlined].object;
	struct map periods = {0};
	uint32_t busiest = inlined;
	for (const struct entry *entry; (entry = scan_next(&scan));)
		for (uint32_t node = entry->stack; node != STACK_ROOT;
		     node = stacks_parent(&profile->stacks, node)) {
			const uint32_t frame =
				code_host_frame(code, stacks_frame(&profile->stacks, node));
			const uint32_t host = code->frames.items[frame].function;
			if (code->functions.items[host].object != object ||
			    !is_inlined_at(code, frame, inlined))
				continue;
			const uint64_t period = *map_at(&periods, host) += entry->period;
			busiest = period > map_get(&periods, busiest) ? host : busiest;
			break;
		}
	map_deinit(&periods);
	return busiest;
}

void annotate_query(struct queries *queries, const struct selection *selection, uint32_t function,
		    struct annotation *annotation)
{
	struct profile *profile = queries->profile;
	const struct function asked = profile->code.functions.items[function];
	if (asked.inlined)
		function = busiest_host(profile, scan_start(queries, selection), function);
	*annotation =
		(struct annotation){.function = function,
				    .name = profile->code.functions.items[function].name_in_object,
				    .inlined_name = asked.inlined ? asked.name_in_object : NULL};
	annotation->object_name = annotation_object(profile, annotation)->name;

	AUTO_FREE uint32_t *nearest = memory_zeroed(profile->stacks.nodes.count, sizeof *nearest);
	AUTO_FREE uint32_t *callee = memory_zeroed(profile->stacks.nodes.count, sizeof *callee);
	struct function_nodes nodes = {profile, nearest, callee};
	find_nodes(&nodes, function);
	CLEANUP(visit_scan_deinit)
	struct visit_scan seen = find_visits(&nodes, scan_start(queries, selection));
	annotation->all = seen.all;
	copy_decoded_function(queries, annotation);
	/* Named frames have no instructions. Their lines stand in for some until they are counted.
	 */
	const bool is_named = function >= MARK_COUNT &&
			      !object_traits(annotation_object(profile, annotation))->has_address;
	seen.skids &= !is_named;
	use_exact_addresses(queries, &nodes, *selection, &seen, annotation);
	count_visits(&nodes, &seen.visits, annotation);
	if (is_named)
		annotation->instructions.count = 0;

	if (asked.inlined && annotation->name != asked.name_in_object)
		annotation_add_notice(profile, annotation, ANNOTATION_INLINED,
				      "%s is inlined. This is where most of it runs.",
				      asked.name_in_object);
	if (seen.event == NO_ID)
		return;
	const struct event_record *event = &profile->events.items[seen.event].description;
	annotation->event_name = event->name;
	if (seen.skids && event_role(event->kind)->skids)
		annotation_add_notice(
			profile, annotation, ANNOTATION_SKID,
			"%s is not precise: samples may skid past the instruction at fault.",
			event->name);
}
