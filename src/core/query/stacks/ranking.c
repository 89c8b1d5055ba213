#include "core/query/stacks/ranking.h"

#include <math.h>

#include "core/query/stacks/diff.h"

static const struct column CHANGE_COLUMNS[] = {
	[ORDER_SELF] = {.type = COLUMN_POINTS, .offset = offsetof(struct rank, self_change)},
	[ORDER_TOTAL] = {.type = COLUMN_POINTS, .offset = offsetof(struct rank, total_change)},
};

static void sum(struct queries *queries, const struct selection *selection, enum grouping grouping,
		struct ranking *ranking)
{
	CLEANUP(function_table_deinit) struct function_table table;
	groups_query(queries, selection, grouping, &table);
	*ranking = (struct ranking){.grouping = grouping, .all = table.all};
	ARRAY_RESERVE(&ranking->ranks, table.rows.count);
	ARRAY_EACH(row, &table.rows)
		ARRAY_PUSH(&ranking->ranks,
			   (struct rank){*row, units_share(row->self.period, table.all.period),
					 units_share(row->total.period, table.all.period),
					 .self_change = NAN, .total_change = NAN});
}

struct table ranking_table(const struct ranking *ranking)
{
	const struct table groups = groups_table(&(struct function_table){0}, ranking->grouping);
	struct table table = TABLE_OF(groups.columns, &ranking->ranks, ranking->all.period);
	table.variant = groups.variant;
	return table;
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
			struct rank gone = {.row = old->row};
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
	const struct table table = ranking_table(ranking);
	size_t count = 0;
	ARRAY_EACH(rank, &ranking->ranks) {
		const bool matches = table_row_matches(&table, rank, search);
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

/* The rows come in order of self. Each sort decides over those before it. */
static void sort(struct ranking *ranking, enum order order)
{
	static const char *const KEYS[ORDER_COUNT] = {NULL, "total_percent", "name", "object"};
	struct table table = ranking_table(ranking);
	const bool changes = ranking->baseline.period;
	if (changes) {
		const bool by_total = order == ORDER_TOTAL;
		table_sort(&table, table_column(&table, "name"));
		table_sort(&table, &CHANGE_COLUMNS[by_total ? ORDER_SELF : ORDER_TOTAL]);
		table_sort(&table, &CHANGE_COLUMNS[by_total ? ORDER_TOTAL : ORDER_SELF]);
	}
	if (order > (changes ? ORDER_TOTAL : ORDER_SELF))
		table_sort(&table, table_column(&table, KEYS[order]));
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
		ranking->longest_object = MAX(ranking->longest_object,
					      (int)strnlen(row->object_name ?: "", LONG_ENOUGH));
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
