#include "core/query/stacks/diff.h"

#include <math.h>

#include "core/query/stacks/pairing.h"
#include "core/symbols/elf/aliases.h"

/* A table compares hundreds of functions. At two standard errors, dozens would differ by chance. */
#define STANDARD_ERRORS 3.0

struct change diff_change(struct weight before, struct weight before_all, struct weight after,
			  struct weight after_all)
{
	struct change change = {
		.before_percent = units_share(before.period, before_all.period),
		.after_percent = units_share(after.period, after_all.period),
	};
	change.points = change.after_percent - change.before_percent;
	const double first = (double)before_all.samples;
	const double second = (double)after_all.samples;
	const double pooled =
		(change.before_percent * first + change.after_percent * second) / (first + second);
	change.noise_points =
		STANDARD_ERRORS * sqrt(pooled * (100 - pooled) * (1 / first + 1 / second));
	change.within_noise = !(fabs(change.points) > change.noise_points);
	return change;
}

static int compare_names(const void *first_row, const void *second_row)
{
	const struct diff_row *first = first_row;
	const struct diff_row *second = second_row;
	return strcmp(first->name, second->name) ?: strcmp(first->object_name, second->object_name);
}

static void format_object(const void *item, struct buffer *out)
{
	const struct diff_row *row = item;
	buffer_append_text(out, row->object_name);
	aliases_append_note(out, row->aliases, row->symbol, FUNCTION_NAME_COLUMNS);
}

#define ROW(field) .offset = offsetof(struct diff_row, field)
#define SELF .only_in = VARIANT(DIFF_BOTH) | VARIANT(DIFF_SELF)
#define TOTAL .only_in = VARIANT(DIFF_BOTH) | VARIANT(DIFF_TOTAL)
#define CHANGE(side) COLUMN_POINTS, ROW(side), .screen = {1, 7, .heading = "Change"}
const struct column DIFF_COLUMNS[] = {
	{"name", "Function", COLUMN_SYMBOL, ROW(name), .text = {5, 32, FUNCTION_NAME_COLUMNS},
	 .screen = {4, .gap = 2}, .searched = true},
	{"object", "Object", COLUMN_TEXT, ROW(object_name),
	 .screen = {5, .gap = 1, .from_width = 67, .dim = true}, .searched = true},
	{NULL, "Object", COLUMN_CUSTOM, .text = {6}, .format = format_object},
	{"self.before", NULL, COLUMN_COUNT, ROW(self_before.samples), .csv_appended = true},
	{"self.after", NULL, COLUMN_COUNT, ROW(self_after.samples), .csv_appended = true},
	{"self.before_percent", "Before", COLUMN_PERCENT, ROW(self.before_percent), .text = {1, 8},
	 .screen = {2, 7}, SELF},
	{"self.after_percent", "After", COLUMN_PERCENT, ROW(self.after_percent), .text = {2, 8},
	 .screen = {3, 8}, SELF},
	{"self.points", "Self", CHANGE(self), .text = {3, 9}, SELF},
	{"self.noise_points", NULL, COLUMN_REAL, ROW(self.noise_points), .csv_appended = true},
	{"self.within_noise", NULL, COLUMN_BOOL, ROW(self.within_noise)},
	{"total.before", NULL, COLUMN_COUNT, ROW(total_before.samples), .csv_appended = true},
	{"total.after", NULL, COLUMN_COUNT, ROW(total_after.samples), .csv_appended = true},
	{"total.before_percent", "Before", COLUMN_PERCENT, ROW(total.before_percent),
	 .screen = {2, 7}, TOTAL},
	{"total.after_percent", "After", COLUMN_PERCENT, ROW(total.after_percent), .screen = {3, 8},
	 TOTAL},
	{"total.points", "Total", CHANGE(total), .text = {4, 9}, TOTAL},
	{"total.noise_points", NULL, COLUMN_REAL, ROW(total.noise_points), .csv_appended = true},
	{"total.within_noise", NULL, COLUMN_BOOL, ROW(total.within_noise)},
	{0},
};

#define SIDE(field) .offset = offsetof(struct diff_side, field)
const struct column DIFF_SIDE_COLUMNS[] = {
	{"path", NULL, COLUMN_TEXT, SIDE(path)},
	{"event", NULL, COLUMN_TEXT, SIDE(event_name)},
	{"duration_ns", NULL, COLUMN_DURATION, SIDE(duration_ns)},
	{"samples", NULL, COLUMN_COUNT, SIDE(all.samples)},
	{"period", NULL, COLUMN_COUNT, SIDE(all.period)},
	{"lost", NULL, COLUMN_COUNT, SIDE(lost)},
	{"dropped", NULL, COLUMN_COUNT, SIDE(dropped)},
	{0},
};

static double magnitude(struct change change)
{
	return isnan(change.points) ? 0 : fabs(change.points);
}

static int compare_changes(const void *first_row, const void *second_row)
{
	const struct diff_row *first = first_row;
	const struct diff_row *second = second_row;
	return COMPARE(magnitude(second->self), magnitude(first->self)) ?: COMPARE(magnitude(second->total), magnitude(first->total)) ?: compare_names(first, second);
}

/* Functions of one name can call one another, so their totals cannot be added. The largest is a
 * true lower bound. */
static struct weight joint_total(struct weight first, struct weight second, struct weight self)
{
	const struct weight larger = first.period >= second.period ? first : second;
	return larger.period >= self.period ? larger : self;
}

static void join(struct diff_row *row, const struct diff_row *other)
{
	if (!row->aliases) {
		row->symbol = other->symbol;
		row->aliases = other->aliases;
	}
	weight_add(&row->self_before, other->self_before);
	weight_add(&row->self_after, other->self_after);
	row->total_before = joint_total(row->total_before, other->total_before, row->self_before);
	row->total_after = joint_total(row->total_after, other->total_after, row->self_after);
}

static void join_same_names(struct diff_table *diff)
{
	struct diff_row *rows = diff->rows.items;
	size_t kept = 0;
	for (size_t index = 0; index < diff->rows.count; index++) {
		if (kept && compare_names(&rows[kept - 1], &rows[index]) == 0)
			join(&rows[kept - 1], &rows[index]);
		else
			rows[kept++] = rows[index];
	}
	diff->rows.count = kept;
}

/* Folded stacks know no objects, so their function is every one of that name on the other side. */
static void name_folded_alike(struct diff_row *rows, size_t count)
{
	const char *real = NULL;
	bool folded = false;
	for (size_t index = 0; index < count; index++) {
		if (frame_traits(rows[index].object_kind)->lacks_object)
			folded = true;
		else
			real = real ? "[several]" : rows[index].object_name;
	}
	for (size_t index = 0; folded && real && index < count; index++)
		rows[index].object_name = real;
}

static void name_all_folded_alike(struct diff_table *diff)
{
	struct diff_row *rows = diff->rows.items;
	for (size_t first = 0, end = 0; first < diff->rows.count; first = end) {
		while (end < diff->rows.count && strcmp(rows[end].name, rows[first].name) == 0)
			end++;
		name_folded_alike(&rows[first], end - first);
	}
}

void diff_query(const struct function_table *before, const struct function_table *after,
		struct diff_table *diff)
{
	*diff = (struct diff_table){0};
	AUTO_FREE struct paired_name *names = pairing_name_rows(before, after, &diff->texts);
	for (size_t index = 0; index < before->rows.count + after->rows.count; index++) {
		const bool is_before = index < before->rows.count;
		const struct function_row *from =
			is_before ? &before->rows.items[index]
				  : &after->rows.items[index - before->rows.count];
		struct diff_row row = {names[index].name, names[index].object_name, from->symbol,
				       from->aliases, from->object_kind};
		*(is_before ? &row.self_before : &row.self_after) = from->self;
		*(is_before ? &row.total_before : &row.total_after) = from->total;
		ARRAY_PUSH(&diff->rows, row);
	}
	ARRAY_SORT(&diff->rows, compare_names);
	join_same_names(diff);
	name_all_folded_alike(diff);
	join_same_names(diff);
	ARRAY_EACH(row, &diff->rows) {
		row->self = diff_change(row->self_before, before->all, row->self_after, after->all);
		row->total =
			diff_change(row->total_before, before->all, row->total_after, after->all);
	}
	ARRAY_SORT(&diff->rows, compare_changes);
}

void diff_table_deinit(struct diff_table *diff)
{
	ARRAY_FREE(&diff->rows);
	text_pool_deinit(&diff->texts);
}
