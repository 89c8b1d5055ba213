#include "core/query/stacks/functions.h"

#include "core/query/stacks/tally.h"
#include "core/query/stacks/trends.h"
#include "core/symbols/elf/aliases.h"

static void format_page(const void *item, struct buffer *out)
{
	const struct function_row *row = item;
	buffer_append_text(out, row->self.samples ? units_page_size(row->page_bytes).text : "");
	buffer_append_text(out, row->mixed_pages ? "+" : "");
}

static void format_object(const void *item, struct buffer *out)
{
	const struct function_row *row = item;
	buffer_append_text(out, row->object_name);
	aliases_append_note(out, row->aliases, row->symbol, FUNCTION_NAME_COLUMNS);
	buffer_append_text(out, row->inlined ? " (inlined)" : "");
}

static void list_aliases(const void *item, struct buffer *out)
{
	const struct function_row *row = item;
	CLEANUP(alias_names_deinit)
	struct alias_names aliases = alias_names_of(row->aliases, row->symbol);
	ARRAY_EACH(alias, &aliases.names)
		buffer_append(out, *alias, strlen(*alias) + 1);
}

#define FUNCTION(field) .offset = offsetof(struct function_row, field)
const struct column FUNCTION_COLUMNS[] = {
	{"name", "Function", COLUMN_SYMBOL, FUNCTION(name), .text = {5, 8, FUNCTION_NAME_COLUMNS},
	 .screen = {8, .gap = 2}, .searched = true},
	{"object", "Object", COLUMN_TEXT, FUNCTION(object_name),
	 .screen = {9, .gap = 1, .dim = true}, .searched = true},
	{NULL, "Object", COLUMN_CUSTOM, .text = {6}, .format = format_object},
	{"self", "Samples", COLUMN_COUNT, FUNCTION(self.samples), .text = {3, 9},
	 .screen = {4, 11, .from_width = 110, .dim = true}},
	{"total", NULL, COLUMN_COUNT, FUNCTION(total.samples)},
	{"self_percent", "Self", COLUMN_SHARE, FUNCTION(self.period), .text = {1, 8},
	 .screen = {1, 7, .bar_width = 12}},
	{"total_percent", "Total", COLUMN_SHARE, FUNCTION(total.period), .text = {2, 8},
	 .screen = {5, 8, .from_width = 36}},
	{NULL, "Trend", COLUMN_CUSTOM, .screen = {6, TREND_STEPS, 2, .from_width = 72}},
	{"page_bytes", "Page", COLUMN_PAGE_SIZE, FUNCTION(page_bytes), .text = {4, 4},
	 .screen = {7, 5, .from_width = 64}, .format = format_page},
	{"named", NULL, COLUMN_BOOL, FUNCTION(named), .csv_appended = true},
	{"inlined", NULL, COLUMN_BOOL, FUNCTION(inlined)},
	{"aliases", NULL, COLUMN_LIST, .format = list_aliases},
	{0},
};

static int compare_rows(const void *first_row, const void *second_row)
{
	const struct function_row *first = first_row;
	const struct function_row *second = second_row;
	return COMPARE(second->self.period, first->self.period)
		       ?: COMPARE(second->total.period, first->total.period)
		       ?: strcmp(first->name, second->name)
		       ?: strcmp(first->object_name ?: "", second->object_name ?: "")
		       ?: COMPARE(first->function, second->function);
}

void function_table_sort(struct function_table *table)
{
	ARRAY_SORT(&table->rows, compare_rows);
}

static void find_page_size(const struct tally *tally, struct function_row *row)
{
	uint64_t most = 0;
	for (size_t size = 0; size < TALLY_PAGE_SIZES; size++) {
		const uint64_t period = tally->pages.items[row->function].periods[size];
		row->mixed_pages |= period && most;
		if (period > most) {
			most = period;
			row->page_bytes = tally->page_sizes[size];
		}
	}
}

void functions_query(struct queries *queries, const struct selection *selection,
		     struct function_table *table)
{
	const struct code *code = &queries->profile->code;
	const struct tally *tally = tally_for(queries, selection);
	*table = (struct function_table){.code = code, .all = tally->all};
	ARRAY_RESERVE(&table->rows, tally->functions.count);
	/* The marks of incomplete stacks are counted in the tally's stack_ends. */
	for (uint32_t number = MARK_FOLDED; number < tally->functions.count; number++) {
		const struct function_tally *sums = &tally->functions.items[number];
		if (weight_is_zero(sums->total))
			continue;
		const struct function *function = &code->functions.items[number];
		const struct object *object = &code->objects.items[function->object];
		ARRAY_PUSH(&table->rows,
			   (struct function_row){
				   .function = number,
				   .object = function->object,
				   .name = function->name_in_object,
				   .symbol = function->symbol,
				   .aliases = function->aliases,
				   .object_name = object->name,
				   .object_kind = object->kind,
				   .named = function->symbol || number == MARK_UNSAMPLED,
				   .inlined = function->inlined,
				   .self = sums->self,
				   .total = sums->total,
			   });
		find_page_size(tally, ARRAY_LAST(&table->rows));
	}
	function_table_sort(table);
}

void function_table_deinit(struct function_table *table)
{
	ARRAY_FREE(&table->rows);
}

struct short_names function_table_short_names(const struct function_table *table, size_t rows)
{
	struct short_names names = {0};
	for (size_t index = 0; index < MIN(rows, table->rows.count); index++)
		short_names_add(&names, table->rows.items[index].name, FUNCTION_NAME_COLUMNS);
	short_names_fit(&names);
	return names;
}
