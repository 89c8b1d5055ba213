/* The result of pages_query as tables. */
#include "core/query/pages/pages.h"

const char *const PAGES_SIDE_NAMES[] = {[PAGES_CODE] = "code", [PAGES_DATA] = "data"};

#define SIZE(field) .offset = offsetof(struct size_share, field)
static const struct column SIZE_COLUMNS[] = {
	{"bytes", NULL, COLUMN_SIZE, SIZE(bytes)},
	{"samples", NULL, COLUMN_COUNT, SIZE(weight.samples)},
	{"percent", NULL, COLUMN_SHARE, SIZE(weight.period)},
	{0},
};

static struct table sizes_of_segment(const void *row)
{
	const struct page_segment *segment = row;
	return TABLE_OF(SIZE_COLUMNS, &segment->sizes, segment->weight.period);
}

static void format_remedy(const void *segment, struct buffer *out)
{
	buffer_append_text(out, ((const struct page_segment *)segment)->advice.remedy);
}

static void format_advice(const void *segment, struct buffer *out)
{
	const struct page_advice *advice = &((const struct page_segment *)segment)->advice;
	buffer_format(out, "%s%s%s", advice->why, *advice->remedy ? " " : "", advice->remedy);
}

/* A row of the flat table: a segment, cut down to its samples on one size of page. */
struct segment_part {
	struct page_segment segment; /* First, so that its columns describe the part. */
	const char *side;
	const char *event_name;
	uint64_t page_bytes;
	double percent; /* Of its side. */
};

enum {
	NESTED,
	FLAT
};

#define SEGMENT(field) .offset = offsetof(struct page_segment, field)
#define PART(field) .offset = offsetof(struct segment_part, field), .only_in = VARIANT(FLAT)
static const struct column SEGMENT_COLUMNS[] = {
	{"side", NULL, COLUMN_TEXT, PART(side)},
	{"event", NULL, COLUMN_TEXT, PART(event_name)},
	{"name", NULL, COLUMN_TEXT, SEGMENT(name), .csv_key = "object"},
	{"kind", NULL, COLUMN_TEXT, SEGMENT(kind_key)},
	{"pid", NULL, COLUMN_ID, SEGMENT(pid)},
	{"page_bytes", NULL, COLUMN_SIZE, PART(page_bytes)},
	{"samples", NULL, COLUMN_COUNT, SEGMENT(weight.samples)},
	{"percent", NULL, COLUMN_SHARE, SEGMENT(weight.period), .only_in = VARIANT(NESTED)},
	{"percent", NULL, COLUMN_PERCENT, PART(percent)},
	{"mapped_bytes", NULL, COLUMN_SIZE, SEGMENT(mapped_bytes), .csv_appended = true},
	{"sizes", NULL, COLUMN_ARRAY, .nested = sizes_of_segment},
	{"hot_pages.p50", NULL, COLUMN_COUNT, SEGMENT(hot.pages[0]), .csv_key = "hot_p50"},
	{"hot_pages.p90", NULL, COLUMN_COUNT, SEGMENT(hot.pages[1]), .csv_key = "hot_p90"},
	{"hot_pages.p99", NULL, COLUMN_COUNT, SEGMENT(hot.pages[2]), .csv_key = "hot_p99"},
	{"hot_pages_if_huge.p50", NULL, COLUMN_COUNT, SEGMENT(hot_if_huge.pages[0]),
	 .csv_key = "if_huge_p50"},
	{"hot_pages_if_huge.p90", NULL, COLUMN_COUNT, SEGMENT(hot_if_huge.pages[1]),
	 .csv_key = "if_huge_p90"},
	{"hot_pages_if_huge.p99", NULL, COLUMN_COUNT, SEGMENT(hot_if_huge.pages[2]),
	 .csv_key = "if_huge_p99"},
	{"cause", NULL, COLUMN_TEXT, SEGMENT(advice.key)},
	{"why_small", NULL, COLUMN_CUSTOM, .format = format_advice, .only_in = VARIANT(NESTED)},
	{"why", NULL, COLUMN_CHARS, SEGMENT(advice.why), .only_in = VARIANT(FLAT)},
	{"try", NULL, COLUMN_CUSTOM, .format = format_remedy},
	{0},
};

struct table pages_size_table(const struct pages *pages)
{
	return TABLE_OF(SIZE_COLUMNS, &pages->sizes, pages->all.period);
}

struct table pages_segment_table(const struct pages *pages)
{
	return TABLE_OF(SEGMENT_COLUMNS, &pages->segments, pages->all.period);
}

static struct segment_part part_of(const struct pages *pages, const struct page_segment *segment,
				   const struct size_share *size)
{
	struct segment_part part = {*segment, PAGES_SIDE_NAMES[pages->side], pages->event_name,
				    size->bytes,
				    units_share(size->weight.period, pages->all.period)};
	part.segment.weight = size->weight;
	if (!size->bytes || size->bytes >= pages->huge_bytes)
		part.segment.advice = (struct page_advice){.cause = SMALL_NOT};
	if (!pages->sizes_sampled) {
		part.page_bytes = UNKNOWN;
		part.segment.hot = (struct hot_set){{UNKNOWN, UNKNOWN, UNKNOWN}};
	}
	return part;
}

void pages_flat_query(struct queries *queries, const struct selection *selection,
		      struct table *table)
{
	ARRAY(struct segment_part) parts = {0};
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		CLEANUP(pages_deinit) struct pages pages;
		pages_query(queries, selection, side, &pages);
		ARRAY_EACH(segment, &pages.segments) {
			ARRAY_EACH(size, &segment->sizes)
				ARRAY_PUSH(&parts, part_of(&pages, segment, size));
		}
	}
	*table = table_variant(TABLE_OF(SEGMENT_COLUMNS, &parts, 0), FLAT);
}
