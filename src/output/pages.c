/* The Pages section. In text, each segment has a heatmap and advice. */
#include <math.h>

#include "core/base/text.h"
#include "core/query/pages/describe.h"
#include "output/sections.h"

enum {
	MAP_COLUMNS = 64,
	MAP_ROWS = 8,
	/* A report of every section shows so many segments, and no maps. */
	BRIEF_SEGMENTS = 3,
};

static void write_labelled(const struct report *report, const char *label, const char *text,
			   struct buffer *out)
{
	if (*text)
		report_paragraph(report, sentence_of("    %-9s", label).text, text, out);
}

static void write_map_row(const struct page_map *map, const struct page_segment *segment,
			  uint64_t start, struct buffer *out)
{
	struct page_heat cells[MAP_COLUMNS];
	page_map_cells(map, segment, start, cells);
	buffer_format(out, "    %s  ", segment_place_label(segment, start).text);
	for (size_t column = 0; column < map->columns; column++) {
		const bool mapped =
			segment_maps(segment, start + column * map->cell_bytes, map->cell_bytes);
		const int level = heat_level(&map->scale, cells[column].period, 4);
		buffer_format(out, "%c", mapped ? ".:+*#"[level] : ' ');
	}
	buffer_append_text(out, "  ");
	page_heat_describe_sizes(cells, map->columns, out);
	while (*ARRAY_LAST(out) == ' ')
		out->count--;
	buffer_append_text(out, "\n");
}

static void write_map(const struct report *report, const struct pages *pages,
		      const struct page_segment *segment, struct buffer *out)
{
	const size_t margin =
		strlen(segment_place_label(segment, segment->spots.items[0].place).text) + 10;
	CLEANUP(page_map_deinit)
	struct page_map map = {
		.columns = report->columns >= MAP_COLUMNS + margin ? MAP_COLUMNS : MAP_COLUMNS / 2};
	map.cell_bytes = page_map_cell_to_fit(pages, segment, map.columns, MAP_ROWS);
	page_map_build(&map, segment);
	buffer_format(out,
		      "    One cell is %s: . has no samples, and : + * # are hotter in turn.\n",
		      units_bytes(map.cell_bytes).text);
	ARRAY_EACH(row, &map.rows) {
		if (row->skipped_bytes)
			buffer_format(out, "    (%s without samples)\n",
				      units_bytes(row->skipped_bytes).text);
		else
			write_map_row(&map, segment, row->start, out);
	}
}

/* A segment with under 1 % of the samples gets no heatmap and no advice. */
static bool is_warm(const struct pages *pages, const struct page_segment *segment)
{
	return segment->weight.period >= pages->all.period / 100;
}

static void write_segment(const struct report *report, const struct pages *pages,
			  const struct page_segment *segment, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	segment_describe_name(pages, segment, &text);
	segment_describe_share(pages, segment, &text);
	buffer_append_text(out, "\n  ");
	text_append_safe(out, buffer_text(&text), false);
	buffer_append_text(out, "\n");
	if (report->view && is_warm(pages, segment))
		write_map(report, pages, segment, out);
	text.count = 0;
	segment_describe_hot_set(pages, segment, &text);
	write_labelled(report, "Hot set", buffer_text(&text), out);
	if (!is_warm(pages, segment))
		return;
	write_labelled(report, segment_why_label(pages, segment).text, segment->advice.why, out);
	write_labelled(report, "Try", segment->advice.remedy, out);
}

static void write_side(const struct report *report, const struct pages *pages,
		       struct stream *stream)
{
	struct buffer *out = &stream->text;
	buffer_format(out, "%s pages (", pages->side == PAGES_CODE ? "Code" : "Data");
	text_append_safe(out, pages->event_name, false);
	buffer_append_text(out, ")\n");
	if (pages->note || !pages->sizes.count)
		report_paragraph(report, "  ", pages->note ?: "There are no samples.", out);
	ARRAY_EACH(size, &pages->sizes)
		buffer_format(
			out, "  %-4s %7s  %11s sample%s%s\n", units_page_size(size->bytes).text,
			units_percent(units_share(size->weight.period, pages->all.period)).text,
			units_count(size->weight.samples).text,
			size->weight.samples == 1 ? "" : "s",
			size->bytes ? "" : " of unknown page size");
	const double misses = pages->itlb_misses_per_1000;
	if (pages->side == PAGES_CODE && !isnan(misses))
		buffer_format(out, "  %.2f iTLB misses per 1,000 instructions\n", misses);
	const size_t shown =
		MIN(pages->segments.count, report->view ? report->row_limit : BRIEF_SEGMENTS);
	for (size_t index = 0; index < shown && stream_flush_if_full(stream); index++)
		write_segment(report, pages, &pages->segments.items[index], out);
	if (shown < pages->segments.count)
		buffer_format(out, "\n  %zu more%s.\n", pages->segments.count - shown,
			      report->view ? "" : "; --view pages shows them, with heatmaps");
}

static void pages_text(const struct report *report, struct stream *stream)
{
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		CLEANUP(pages_deinit) struct pages pages;
		pages_query(report->queries, &report->selection, side, &pages);
		if (side == PAGES_DATA && !pages.sizes_sampled && !pages.segments.count)
			continue;
		buffer_append_text(&stream->text, side == PAGES_DATA ? "\n" : "");
		write_side(report, &pages, stream);
	}
}

static void side_json(const struct pages *pages, struct json *json)
{
	json_open(json, PAGES_SIDE_NAMES[pages->side], '{');
	json_value(json, "event", cell_of_text(pages->event_name));
	json_value(json, "samples", cell_of_count(pages->all.samples));
	json_value(json, "huge_page_bytes", cell_of_count(pages->huge_bytes));
	if (pages->side == PAGES_CODE)
		json_value(json, "itlb_misses_per_thousand",
			   cell_of_real(pages->itlb_misses_per_1000));
	else
		json_value(json, "first_touches", cell_of_bool(pages->first_touches));
	json_value(json, "note", cell_of_text(pages->note));
	json_table(json, "sizes", pages_size_table(pages));
	json_table(json, "objects", pages_segment_table(pages));
	json_close(json, '}');
}

static void pages_json(const struct report *report, struct json *json)
{
	json_open(json, "pages", '{');
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		CLEANUP(pages_deinit) struct pages pages;
		pages_query(report->queries, &report->selection, side, &pages);
		if (pages.sizes_sampled)
			side_json(&pages, json);
		else
			json_value(json, PAGES_SIDE_NAMES[side], cell_of_text(NULL));
	}
	json_close(json, '}');
}

const struct report_section pages_section = {"pages", pages_flat_query, .text = pages_text,
					     .json = pages_json};
