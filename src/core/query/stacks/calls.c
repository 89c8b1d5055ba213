#include "core/query/stacks/calls.h"

#include "core/query/stacks/tally.h"

#define CALL(field) .offset = offsetof(struct call_row, field)
const struct column CALL_COLUMNS[] = {
	{NULL, "Share", COLUMN_SHARE, CALL(weight.period), .text = {1, 8}, .screen = {1, 7}},
	{NULL, "Function", COLUMN_SYMBOL, CALL(name), .text = {2}, .screen = {2, .gap = 2}},
	{0},
};

static int compare_calls(const void *first_row, const void *second_row)
{
	const struct call_row *first = first_row;
	const struct call_row *second = second_row;
	return COMPARE(second->weight.period, first->weight.period)
		       ?: strcmp(first->name, second->name);
}

static struct call_row row_of(const struct code *code, uint32_t function, struct weight weight)
{
	return (struct call_row){function, code->functions.items[function].name, weight};
}

void calls_query_many(struct queries *queries, const struct selection *selection,
		      struct calls *calls, size_t count)
{
	const struct code *code = &queries->profile->code;
	const struct tally *tally = tally_for(queries, selection);
	AUTO_FREE struct calls **wanted = memory_zeroed(tally->functions.count, sizeof(void *));
	for (struct calls *each = calls; each < calls + count; each++) {
		if (each->function >= tally->functions.count)
			continue;
		wanted[each->function] = each;
		each->total = tally->functions.items[each->function].total;
	}
	ARRAY_EACH(call, &tally->calls) {
		if (weight_is_zero(call->weight))
			continue;
		if (wanted[call->callee])
			ARRAY_PUSH(&wanted[call->callee]->callers,
				   row_of(code, call->caller, call->weight));
		if (wanted[call->caller])
			ARRAY_PUSH(&wanted[call->caller]->callees,
				   row_of(code, call->callee, call->weight));
	}
	for (struct calls *each = calls; each < calls + count; each++) {
		ARRAY_SORT(&each->callers, compare_calls);
		ARRAY_SORT(&each->callees, compare_calls);
	}
}

void calls_query(struct queries *queries, const struct selection *selection, uint32_t function,
		 struct calls *calls)
{
	*calls = (struct calls){function};
	calls_query_many(queries, selection, calls, 1);
}

void calls_deinit(struct calls *calls)
{
	ARRAY_FREE(&calls->callers);
	ARRAY_FREE(&calls->callees);
}

struct call_pair {
	const char *callee;
	const char *callee_object;
	const char *caller;
	const char *caller_object;
	uint64_t samples;
	double percent; /* Of the callee's total. */
};

#define PAIR(field) .offset = offsetof(struct call_pair, field)
static const struct column PAIR_COLUMNS[] = {
	{"name", "Function", COLUMN_SYMBOL, PAIR(callee)},
	{"object", "Object", COLUMN_TEXT, PAIR(callee_object)},
	{"caller", "Caller", COLUMN_SYMBOL, PAIR(caller)},
	{"caller_object", "Object", COLUMN_TEXT, PAIR(caller_object)},
	{"samples", "Samples", COLUMN_COUNT, PAIR(samples)},
	{"percent", "Share", COLUMN_PERCENT, PAIR(percent)},
	{0},
};

static int compare_pairs(const void *first_call, const void *second_call, void *all_functions)
{
	const struct call_tally *first = *(const struct call_tally *const *)first_call;
	const struct call_tally *second = *(const struct call_tally *const *)second_call;
	const struct function *functions = all_functions;
	return COMPARE(second->weight.period, first->weight.period)
		       ?: strcmp(functions[first->callee].name, functions[second->callee].name)
		       ?: strcmp(functions[first->caller].name, functions[second->caller].name);
}

void call_pairs_query(struct queries *queries, const struct selection *selection,
		      struct table *table)
{
	const struct tally *tally = tally_for(queries, selection);
	struct function *functions = queries->profile->code.functions.items;
	const struct object *objects = queries->profile->code.objects.items;
	AUTO_FREE const struct call_tally **calls =
		memory_zeroed(tally->calls.count, sizeof(void *));
	size_t count = 0;
	ARRAY_EACH(call, &tally->calls)
		if (!weight_is_zero(call->weight))
			calls[count++] = call;
	qsort_r((void *)calls, count, sizeof(void *), compare_pairs, functions);
	struct call_pair *rows = memory_zeroed(count, sizeof *rows);
	for (size_t index = 0; index < count; index++) {
		const struct call_tally *call = calls[index];
		const struct function *callee = &functions[call->callee];
		const struct function *caller = &functions[call->caller];
		const uint64_t total = tally->functions.items[call->callee].total.period;
		rows[index] = (struct call_pair){
			callee->name_in_object, objects[callee->object].name,
			caller->name_in_object, objects[caller->object].name,
			call->weight.samples,   units_share(call->weight.period, total)};
	}
	*table = table_over(PAIR_COLUMNS, rows, count, sizeof *rows, 0);
}
