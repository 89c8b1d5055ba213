/* What lies under the cursor of a heatmap. */
#include "core/query/pages/heatmap.h"
#include "core/query/pages/tally.h"

#define ROW(field) .offset = offsetof(struct cell_function, field)
const struct column CELL_FUNCTION_COLUMNS[] = {
	{NULL, "Cell", COLUMN_SHARE, ROW(weight.period), .screen = {1, 7}},
	{NULL, "All", COLUMN_PERCENT, ROW(percent_of_all), .screen = {2, 7, 2}},
	{NULL, "Samples", COLUMN_COUNT, ROW(weight.samples), .screen = {3, 11, .dim = true}},
	{NULL, "Function", COLUMN_SYMBOL, ROW(name), .screen = {4, .gap = 2}},
	{NULL, "Object", COLUMN_TEXT, ROW(object_name),
	 .screen = {5, .gap = 2, .dim = true, .heading = ""}},
	{0},
};

struct cell_sum {
	const struct profile *profile;
	const struct page_tally *tally;
	uint32_t segment;
	struct address_range places;
	struct map row_of_function;
	struct page_cell *cell;
};

static void add_site(struct cell_sum *sum, const struct page_site *site, struct weight weight)
{
	const struct spot *found = &sum->tally->spots.items[site->spot];
	if (found->segment != sum->segment || found->place < sum->places.start ||
	    found->place >= sum->places.end || weight_is_zero(weight))
		return;
	struct page_cell *cell = sum->cell;
	weight_add(&cell->weight, weight);
	size_shares_add(&cell->sizes, found->page_bytes, weight);
	const struct function *function = &sum->profile->code.functions.items[site->function];
	const struct object *object = &sum->profile->code.objects.items[function->object];
	struct cell_function *row = MAP_ITEM(
		&sum->row_of_function, site->function, &cell->functions,
		(struct cell_function){site->function, function->name, object->name, object->kind});
	weight_add(&row->weight, weight);
}

static void add_samples(struct cell_sum *sum, struct queries *queries, uint64_t from_ns,
			uint64_t to_ns)
{
	struct selection selection = sum->tally->window.selection;
	if (from_ns <= selection.from_ns && to_ns >= selection.to_ns) {
		ARRAY_EACH(site, &sum->tally->sites)
			add_site(sum, site, site->weight);
		return;
	}
	selection.from_ns = MAX(selection.from_ns, from_ns);
	selection.to_ns = MIN(selection.to_ns, to_ns);
	struct scan scan = scan_start(queries, &selection);
	for (const struct entry *entry; (entry = scan_next(&scan));)
		add_site(sum, page_tally_site(sum->tally, sum->profile, entry), weight_of(entry));
}

static int compare_functions(const void *first_row, const void *second_row)
{
	const struct cell_function *first = first_row;
	const struct cell_function *second = second_row;
	return COMPARE(second->weight.period, first->weight.period)
		       ?: strcmp(first->name, second->name);
}

void pages_cell(struct queries *queries, const struct pages *pages,
		const struct page_segment *segment, struct address_range places, uint64_t from_ns,
		uint64_t to_ns, struct page_cell *cell)
{
	const struct profile *profile = queries->profile;
	*cell = (struct page_cell){0};
	struct cell_sum sum = {.profile = profile,
			       .tally = queries->page_tallies[pages->side],
			       .segment = segment->id,
			       .places = places,
			       .cell = cell};
	add_samples(&sum, queries, from_ns, to_ns);
	map_deinit(&sum.row_of_function);
	ARRAY_SORT(&cell->functions, compare_functions);
	ARRAY_EACH(row, &cell->functions)
		row->percent_of_all = units_share(row->weight.period, pages->all.period);

	const size_t first = segment_find(segment, places.start);
	const struct spot *near = &segment->spots.items[MIN(first, segment->spots.count - 1)];
	cell->address = near->address ? near->address - near->place + places.start : UNKNOWN;
	cell->pid = tasks_shown_pid(&profile->tasks, near->process);
	pages_advise(profile, pages, segment, segment->spots.items + first,
		     segment_find(segment, places.end) - first, &cell->advice);
}

void page_cell_deinit(struct page_cell *cell)
{
	ARRAY_FREE(&cell->sizes);
	ARRAY_FREE(&cell->functions);
}
