#include "core/query/stacks/ranking.h"

#include <math.h>

#define RANK(field) .offset = offsetof(struct rank, field)
const struct column RANK_CHANGE_COLUMNS[] = {
	[ORDER_SELF] = {NULL, "Change", COLUMN_POINTS, RANK(self),
			.screen = {1, 7, .bar_width = 12}},
	[ORDER_TOTAL] = {NULL, "Total", COLUMN_POINTS, RANK(total),
			 .screen = {5, 8, .from_width = 36}, .only_in = VARIANT(GROUP_FUNCTIONS)},
	{NULL, "Before", COLUMN_PERCENT, RANK(self.before_percent),
	 .screen = {2, 8, .from_width = 64}},
	{NULL, "Now", COLUMN_PERCENT, RANK(self.after_percent), .screen = {3, 8, .from_width = 64}},
	{0},
};

static void sum(struct queries *queries, const struct selection *selection, enum grouping grouping,
		struct ranking *ranking)
{
	CLEANUP(function_table_deinit) struct function_table table;
	groups_query(queries, selection, grouping, &table);
	*ranking = (struct ranking){.grouping = grouping, .all = table.all};
	ARRAY_RESERVE(&ranking->ranks, table.rows.count);
	ARRAY_EACH(row, &table.rows)
		ARRAY_PUSH(&ranking->ranks, (struct rank){.row = *row});
}

struct table ranking_table(const struct ranking *ranking)
{
	const struct table groups = groups_table(&(struct function_table){0}, ranking->grouping);
	return table_variant(TABLE_OF(groups.columns, &ranking->ranks, ranking->all.period),
			     groups.variant);
}

static void set_change(struct rank *rank, const struct ranking *now, const struct function_row *old)
{
	rank->self = diff_change(old->self, now->baseline, rank->row.self, now->all);
	rank->total = diff_change(old->total, now->baseline, rank->row.total, now->all);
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
		struct rank gone = {.row = old->row};
		gone.row.self = gone.row.total = (struct weight){0};
		set_change(MAP_ITEM(&places, old->row.function, &ranking->ranks, gone), ranking,
			   &old->row);
	}
	map_deinit(&places);
}

static void keep_matches(struct ranking *ranking, const char *search, uint32_t kept)
{
	const struct table table = ranking_table(ranking);
	size_t count = 0;
	ARRAY_EACH(rank, &ranking->ranks) {
		const bool matches = table_row_matches(&table, rank, search);
		if (matches)
			ranking->matched_percent +=
				units_share(rank->row.self.period, ranking->all.period);
		if (matches || (kept != NO_ID && rank->row.function == kept))
			ranking->ranks.items[count++] = *rank;
	}
	ranking->ranks.count = count;
}

/* What a row's bar shows. */
static double bar_of(const struct ranking *ranking, const struct rank *rank,
		     enum ranking_order order)
{
	const bool by_total = order == ORDER_TOTAL;
	if (ranking->baseline.period)
		return fabs(by_total ? rank->total.points : rank->self.points);
	return units_share(by_total ? rank->row.total.period : rank->row.self.period,
			   ranking->all.period);
}

static int compare_names(const void *left, const void *right)
{
	const struct function_row *first = &((const struct rank *)left)->row;
	const struct function_row *second = &((const struct rank *)right)->row;
	return strcmp(first->name, second->name) ?: COMPARE(first->function, second->function);
}

/* The rows come in order of self. Each sort decides over those before it. */
static void sort(struct ranking *ranking, enum ranking_order order)
{
	static const char *const KEYS[ORDER_COUNT] = {NULL, "total_percent", "name", "object"};
	struct table table = ranking_table(ranking);
	const bool changes = ranking->baseline.period;
	if (changes) {
		const bool by_total = order == ORDER_TOTAL;
		ARRAY_SORT(&ranking->ranks, compare_names);
		table_sort(&table, &RANK_CHANGE_COLUMNS[by_total ? ORDER_SELF : ORDER_TOTAL]);
		table_sort(&table, &RANK_CHANGE_COLUMNS[by_total ? ORDER_TOTAL : ORDER_SELF]);
	}
	if (order > (changes ? ORDER_TOTAL : ORDER_SELF))
		table_sort(&table, table_column(&table, KEYS[order]));
}

static void measure(struct ranking *ranking, enum ranking_order order)
{
	enum {
		LONG_ENOUGH = 200
	};
	ARRAY_EACH(rank, &ranking->ranks) {
		const struct function_row *row = &rank->row;
		ranking->largest = fmax(ranking->largest, bar_of(ranking, rank, order));
		ranking->has_stacks |= row->total.period > row->self.period;
		ranking->has_page_sizes |= row->page_bytes != 0;
		ranking->longest_name =
			MAX(ranking->longest_name, (int)strnlen(row->name, LONG_ENOUGH));
		if (row->object_name)
			ranking->longest_object = MAX(ranking->longest_object,
						      (int)strnlen(row->object_name, LONG_ENOUGH));
	}
}

void ranking_query(struct queries *queries, const struct selection *selection,
		   const struct ranking_options *options, struct ranking *ranking)
{
	sum(queries, selection, options->grouping, ranking);
	if (options->baseline && ranking->all.period) {
		CLEANUP(ranking_deinit) struct ranking before;
		sum(queries, options->baseline, options->grouping, &before);
		if (before.all.period)
			subtract(ranking, &before);
	}
	measure(ranking, options->order);
	if (*options->search)
		keep_matches(ranking, options->search, options->kept);
	sort(ranking, options->order);
}

void ranking_deinit(struct ranking *ranking)
{
	ARRAY_FREE(&ranking->ranks);
}
