#include "ui/views/ranking.h"

#include <math.h>
#include <stdio.h>

#include "core/query/stacks/diff.h"

static struct rank group_rank(struct profile *profile, enum grouping grouping, uint32_t number)
{
	struct rank rank = {.row = {.function = number, .object_name = "", .named = true}};
	rank.row.object_kind = OBJECT_FILE;
	if (grouping == GROUP_OBJECTS) {
		rank.row.name = profile->code.objects.items[number].name;
		rank.row.object_kind = profile->code.objects.items[number].kind;
	} else if (grouping == GROUP_PROCESSES) {
		rank.row.name = profile->tasks.processes.items[number].name;
		rank.pid = profile->tasks.processes.items[number].pid;
	} else {
		char name[32] = "not recorded";
		if ((int32_t)number != NO_CPU)
			snprintf(name, sizeof name, "CPU %u", number);
		rank.row.name = intern_text(&profile->texts, name);
	}
	if (!rank.row.name || !*rank.row.name)
		rank.row.name = "[unknown]";
	return rank;
}

static uint32_t group_of(const struct profile *profile, enum grouping grouping,
			 const struct entry *entry)
{
	const struct sample_context *context = history_context(&profile->history, entry);
	if (grouping == GROUP_PROCESSES)
		return profile->tasks.threads.items[context->thread].process;
	if (grouping == GROUP_CPUS)
		return (uint32_t)context->cpu;
	return profile->code.functions.items[profile_function_of(profile, entry->stack)].object;
}

static void sum_groups(struct queries *queries, const struct selection *selection,
		       enum grouping grouping, struct ranking *ranking)
{
	struct map places = {0};
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		const uint32_t number = group_of(queries->profile, grouping, entry);
		uint64_t *place = map_at(&places, number);
		if (!*place) {
			ARRAY_PUSH(&ranking->ranks, group_rank(queries->profile, grouping, number));
			*place = ranking->ranks.count;
		}
		weight_add(&ranking->ranks.items[*place - 1].row.self, weight_of(entry));
		weight_add(&ranking->all, weight_of(entry));
	}
	map_deinit(&places);
}

static void sum(struct queries *queries, const struct selection *selection, enum grouping grouping,
		struct ranking *ranking)
{
	if (grouping == GROUP_FUNCTIONS) {
		struct function_table table = {0};
		functions_query(queries, selection, &table);
		ranking->all = table.all;
		ARRAY_RESERVE(&ranking->ranks, table.rows.count);
		ARRAY_EACH(row, &table.rows)
			ARRAY_PUSH(&ranking->ranks, (struct rank){.row = *row});
		function_table_deinit(&table);
	} else {
		sum_groups(queries, selection, grouping, ranking);
	}
	ARRAY_EACH(rank, &ranking->ranks) {
		rank->self_percent = units_share(rank->row.self.period, ranking->all.period);
		rank->total_percent = units_share(rank->row.total.period, ranking->all.period);
		rank->self_change = rank->total_change = NAN;
	}
}

static void set_change(struct rank *rank, const struct ranking *now, const struct function_row *old)
{
	const struct change self = diff_change(old->self, now->baseline, rank->row.self, now->all);
	const struct change total =
		diff_change(old->total, now->baseline, rank->row.total, now->all);
	rank->self_change = self.points;
	rank->self_is_noise = self.within_noise;
	rank->total_change = total.points;
	rank->total_is_noise = total.within_noise;
}

/* What is only in the baseline gets a row too: it shrank to nothing. */
static void subtract(struct ranking *ranking, const struct ranking *before)
{
	struct map places = {0};
	ranking->baseline = before->all;
	ARRAY_EACH(rank, &ranking->ranks) {
		*map_at(&places, rank->row.function) = (uint64_t)(rank - ranking->ranks.items) + 1;
		set_change(rank, ranking, &(struct function_row){0});
	}
	ARRAY_EACH(old, &before->ranks) {
		const uint64_t place = map_get(&places, old->row.function);
		if (!place) {
			struct rank gone = {.row = old->row, .pid = old->pid};
			gone.row.self = gone.row.total = (struct weight){0};
			ARRAY_PUSH(&ranking->ranks, gone);
		}
		set_change(&ranking->ranks.items[(place ? place : ranking->ranks.count) - 1],
			   ranking, &old->row);
	}
	map_deinit(&places);
}

static void keep_matches(struct ranking *ranking, const char *search, uint32_t kept)
{
	size_t count = 0;
	ARRAY_EACH(rank, &ranking->ranks) {
		const bool matches = strcasestr(rank->row.name, search) ||
				     strcasestr(rank->row.object_name, search);
		if (matches)
			ranking->matched_percent += rank->self_percent;
		if (matches || (kept != NO_ID && rank->row.function == kept))
			ranking->ranks.items[count++] = *rank;
	}
	ranking->ranks.count = count;
}

double rank_measure(const struct rank *rank, enum order order)
{
	if (isnan(rank->self_change))
		return order == ORDER_TOTAL ? rank->total_percent : rank->self_percent;
	return fabs(order == ORDER_TOTAL ? rank->total_change : rank->self_change);
}

static int compare_ranks(const void *left, const void *right, void *context)
{
	const struct rank *first = left;
	const struct rank *second = right;
	const enum order order = *(const enum order *)context;
	const enum order other = order == ORDER_TOTAL ? ORDER_SELF : ORDER_TOTAL;
	int result = 0;
	if (order == ORDER_NAME)
		result = strcasecmp(first->row.name, second->row.name);
	else if (order == ORDER_OBJECT && first->row.object_name != second->row.object_name)
		result = strcmp(first->row.object_name, second->row.object_name);
	if (!result)
		result = COMPARE(rank_measure(second, order), rank_measure(first, order));
	if (!result)
		result = COMPARE(rank_measure(second, other), rank_measure(first, other));
	if (!result)
		result = strcmp(first->row.name, second->row.name);
	return result ? result : COMPARE(first->row.function, second->row.function);
}

static void measure(struct ranking *ranking, enum order order)
{
	enum {
		LONG_ENOUGH = 200
	};
	ARRAY_EACH(rank, &ranking->ranks) {
		const struct function_row *row = &rank->row;
		ranking->largest = fmax(ranking->largest, rank_measure(rank, order));
		ranking->has_stacks |= row->total.period > row->self.period;
		ranking->has_page_sizes |= row->page_bytes != 0;
		ranking->longest_name =
			MAX(ranking->longest_name, (int)strnlen(row->name, LONG_ENOUGH));
		ranking->longest_object =
			MAX(ranking->longest_object, (int)strnlen(row->object_name, LONG_ENOUGH));
	}
}

void ranking_query(struct queries *queries, const struct view_scope *scope, enum grouping grouping,
		   enum order order, uint32_t kept, struct ranking *ranking)
{
	sum(queries, &scope->selection, grouping, ranking);
	if (scope->difference && ranking->all.period) {
		struct ranking before = {0};
		sum(queries, &scope->baseline, grouping, &before);
		if (before.all.period)
			subtract(ranking, &before);
		ranking_deinit(&before);
	}
	measure(ranking, order);
	if (scope->search[0])
		keep_matches(ranking, scope->search, kept);
	const bool in_order =
		grouping == GROUP_FUNCTIONS && order == ORDER_SELF && !scope->difference;
	if (!in_order && ranking->ranks.count > 1)
		qsort_r(ranking->ranks.items, ranking->ranks.count, sizeof(struct rank),
			compare_ranks, &order);
}

void ranking_deinit(struct ranking *ranking)
{
	ARRAY_FREE(&ranking->ranks);
}

static uint64_t key_of_rank(const void *items, size_t index)
{
	return ((const struct rank *)items)[index].row.function;
}

struct rows ranking_rows(const struct ranking *ranking)
{
	return (struct rows){ranking->ranks.items, ranking->ranks.count, key_of_rank};
}

struct label ranking_pid(const struct rank *rank)
{
	struct label pid = {"(pooled)"};
	if (rank->pid < FIRST_POOL_ID)
		snprintf(pid.text, sizeof pid.text, "%d", rank->pid);
	return pid;
}
