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
	const int by_weight = COMPARE(second->weight.period, first->weight.period);
	return by_weight ? by_weight : strcmp(first->name, second->name);
}

/* Calls, counted from 1. */
struct call_links {
	uint32_t to;
	uint32_t from;
};

struct call_index call_index_build(struct queries *queries, const struct selection *selection)
{
	const struct tally *tally = tally_for(queries, selection);
	const struct call_index index = {&queries->profile->code, tally,
					 memory_zeroed(tally->functions.count, sizeof *index.first),
					 memory_zeroed(tally->calls.count + 1, sizeof *index.next)};
	for (uint32_t link = 1; link <= tally->calls.count; link++) {
		const struct call_tally *call = &tally->calls.items[link - 1];
		if (!call->weight.samples && !call->weight.period)
			continue;
		index.next[link] = (struct call_links){index.first[call->callee].to,
						       index.first[call->caller].from};
		index.first[call->callee].to = index.first[call->caller].from = link;
	}
	return index;
}

void call_index_deinit(struct call_index *index)
{
	free(index->first);
	free(index->next);
}

static struct call_row row_of(const struct call_index *index, uint32_t link, bool caller)
{
	const struct call_tally *call = &index->tally->calls.items[link - 1];
	const uint32_t function = caller ? call->caller : call->callee;
	return (struct call_row){function, index->code->functions.items[function].name,
				 call->weight};
}

void call_index_query(const struct call_index *index, uint32_t function, struct calls *calls)
{
	*calls = (struct calls){0};
	if (function >= index->tally->functions.count)
		return;
	calls->total = index->tally->functions.items[function].total;
	for (uint32_t link = index->first[function].to; link; link = index->next[link].to)
		ARRAY_PUSH(&calls->callers, row_of(index, link, true));
	for (uint32_t link = index->first[function].from; link; link = index->next[link].from)
		ARRAY_PUSH(&calls->callees, row_of(index, link, false));
	ARRAY_SORT(&calls->callers, compare_calls);
	ARRAY_SORT(&calls->callees, compare_calls);
}

void calls_query(struct queries *queries, const struct selection *selection, uint32_t function,
		 struct calls *calls)
{
	CLEANUP(call_index_deinit) struct call_index index = call_index_build(queries, selection);
	call_index_query(&index, function, calls);
}

void calls_deinit(struct calls *calls)
{
	ARRAY_FREE(&calls->callers);
	ARRAY_FREE(&calls->callees);
}

/* There are several times more calls than functions, so a row only points to its names. */
struct call_pair {
	const struct code *code;
	uint32_t caller;
	uint32_t callee;
	struct weight weight;
	double percent; /* Of the callee's total. */
};

static const struct function *pair_function(const struct call_pair *pair, bool caller)
{
	return &pair->code->functions.items[caller ? pair->caller : pair->callee];
}

static struct cell_value pair_object(const struct call_pair *pair, bool caller)
{
	return cell_of_text(pair->code->objects.items[pair_function(pair, caller)->object].name);
}

static struct cell_value callee_name(const void *pair)
{
	return cell_of_text(pair_function(pair, false)->name_in_object);
}

static struct cell_value callee_object(const void *pair)
{
	return pair_object(pair, false);
}

static struct cell_value caller_name(const void *pair)
{
	return cell_of_text(pair_function(pair, true)->name_in_object);
}

static struct cell_value caller_object(const void *pair)
{
	return pair_object(pair, true);
}

#define PAIR(field) .offset = offsetof(struct call_pair, field)
static const struct column PAIR_COLUMNS[] = {
	{"name", "Function", COLUMN_SYMBOL, .compute = callee_name},
	{"object", "Object", COLUMN_TEXT, .compute = callee_object},
	{"caller", "Caller", COLUMN_SYMBOL, .compute = caller_name},
	{"caller_object", "Object", COLUMN_TEXT, .compute = caller_object},
	{"samples", "Samples", COLUMN_COUNT, PAIR(weight.samples)},
	{"percent", "Share", COLUMN_PERCENT, PAIR(percent)},
	{0},
};

static int compare_pairs(const void *first_row, const void *second_row)
{
	const struct call_pair *first = first_row;
	const struct call_pair *second = second_row;
	return COMPARE(second->weight.period, first->weight.period)
		       ?: strcmp(pair_function(first, false)->name, pair_function(second, false)->name)
		       ?: strcmp(pair_function(first, true)->name, pair_function(second, true)->name);
}

void call_pairs_query(struct queries *queries, const struct selection *selection,
		      struct table *table)
{
	const struct tally *tally = tally_for(queries, selection);
	ARRAY(struct call_pair) rows = {0};
	ARRAY_RESERVE(&rows, tally->calls.count);
	ARRAY_EACH(call, &tally->calls) {
		const uint64_t total = tally->functions.items[call->callee].total.period;
		if (call->weight.samples || call->weight.period)
			ARRAY_PUSH(&rows,
				   (struct call_pair){&queries->profile->code, call->caller,
						      call->callee, call->weight,
						      units_share(call->weight.period, total)});
	}
	ARRAY_SORT(&rows, compare_pairs);
	*table = TABLE_OF(PAIR_COLUMNS, &rows, 0);
}
