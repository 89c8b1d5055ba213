/* The heatmaps as one picture, with a tooltip on each cell that has samples. */
#include "core/base/text.h"
#include "core/query/pages/describe.h"
#include "core/query/summary.h"
#include "output/export/exports.h"
#include "output/export/xml.h"

enum {
	COLUMNS = 128,
	ROWS = 24,
	SEGMENTS = 12,
	LEVELS = 6,
	/* In pixels. */
	CELL = 8,
	ROW = 13,
	LINE = 17,
	MARGIN = 20,
	GRID_X = 160,
	GRID_WIDTH = COLUMNS * CELL,
	WIDTH = GRID_X + GRID_WIDTH + 56,
	TEXT_COLUMNS = 140,
};

/* Blue and orange stay apart for every common kind of colour blindness. */
static const char *const COLOURS[PAGE_CLASS_COUNT][LEVELS + 1] = {
	[PAGE_UNKNOWN] = {"#eee", "#ccc", "#aaa", "#888", "#666", "#444", "#222"},
	[PAGE_SMALL] = {"#eee", "#fdd9ae", "#fdb472", "#fa8a3c", "#ea5f14", "#c03a08", "#821c04"},
	[PAGE_HUGE] = {"#eee", "#bfe0f2", "#8cc4e6", "#55a1d6", "#2a7bbf", "#12559e", "#08306b"},
	[PAGE_GIANT] = {"#eee", "#ddd0ee", "#c0a8e0", "#a07ed0", "#8054bc", "#6030a0", "#3f1078"},
};

struct picture {
	struct buffer body;
	const struct pages *pages;
	int y;
};

static void put_text(struct picture *picture, int x, const char *class, const char *text)
{
	buffer_format(&picture->body, "<text x=\"%d\" y=\"%d\" class=\"%s\">", x, picture->y + 10,
		      class);
	xml_text(&picture->body, text);
	buffer_append_text(&picture->body, "</text>\n");
}

static void put_paragraph(struct picture *picture, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	CLEANUP(buffer_deinit) struct buffer wrapped = {0};
	text_append_wrapped(&wrapped, text, 0, TEXT_COLUMNS);
	put_text(picture, GRID_X - 8, "label", label);
	for (const char *line = buffer_text(&wrapped); *line; picture->y += LINE) {
		const size_t length = strcspn(line, "\n");
		AUTO_FREE char *part = memory_format("%.*s", (int)length, line);
		put_text(picture, GRID_X, "plain", part);
		line += length + (line[length] == '\n');
	}
}

static void put_box(struct picture *picture, double x, double width, const char *colour,
		    const char *tooltip)
{
	struct buffer *out = &picture->body;
	buffer_format(out, "<rect x=\"%g\" y=\"%d\" width=\"%g\" height=\"%d\" fill=\"%s\"", x,
		      picture->y, width, ROW - 1, colour);
	buffer_append_text(out, tooltip ? "><title>" : "/>\n");
	if (tooltip) {
		xml_text(out, tooltip);
		buffer_append_text(out, "</title></rect>\n");
	}
}

static void put_cell(struct picture *picture, double x, double width,
		     const struct heat_scale *scale, const struct page_heat *heat,
		     const char *where, const char *function)
{
	const struct pages *pages = picture->pages;
	AUTO_FREE char *tooltip = memory_format(
		"%s, %s, %.2f %%%s%s", where, units_page_size(heat->page_bytes).text,
		units_share(heat->period, pages->all.period), *function ? ": " : "", function);
	const int level = heat_level(scale, heat->period, LEVELS);
	put_box(picture, x, width, COLOURS[page_class_of(pages, heat->page_bytes)][level], tooltip);
}

static void end_row(struct picture *picture, const struct page_segment *segment, uint64_t start,
		    const struct page_heat *cells, size_t count)
{
	CLEANUP(buffer_deinit) struct buffer sizes = {0};
	page_heat_describe_sizes(cells, count, &sizes);
	put_text(picture, GRID_X - 8, "label", segment_place_label(segment, start).text);
	put_text(picture, GRID_X + GRID_WIDTH + 6, "dim", buffer_text(&sizes));
	picture->y += ROW;
}

static void put_row(struct picture *picture, const struct page_segment *segment,
		    const struct page_map *map, uint64_t start)
{
	struct page_heat cells[COLUMNS];
	for (size_t column = 0; column < COLUMNS; column++) {
		const uint64_t place = start + column * map->cell_bytes;
		const struct spot *hottest =
			segment_sum(segment, place, map->cell_bytes, &cells[column]);
		const double x = GRID_X + (double)column * CELL;
		if (hottest)
			put_cell(picture, x, CELL - 1, &map->scale, &cells[column],
				 segment_place_label(segment, place).text, hottest->function);
		else if (segment_maps(segment, place, map->cell_bytes))
			put_box(picture, x, CELL - 1, COLOURS[PAGE_UNKNOWN][0], NULL);
	}
	end_row(picture, segment, start, cells, COLUMNS);
}

static void put_segment(struct picture *picture, const struct page_segment *segment)
{
	const struct pages *pages = picture->pages;
	CLEANUP(page_map_deinit)
	struct page_map map = {.cell_bytes = page_map_cell_to_fit(pages, segment, COLUMNS, ROWS),
			       .columns = COLUMNS};
	page_map_build(&map, segment);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	segment_describe_name(pages, segment, &text);
	segment_describe_share(pages, segment, &text);
	buffer_format(&text, "   one cell = %s", units_bytes(map.cell_bytes).text);
	picture->y += LINE;
	put_text(picture, MARGIN, "zone", buffer_text(&text));
	picture->y += LINE + 2;
	ARRAY_EACH(row, &map.rows) {
		if (!row->skipped_bytes) {
			put_row(picture, segment, &map, row->start);
			continue;
		}
		text.count = 0;
		buffer_format(&text, "%s without samples", units_bytes(row->skipped_bytes).text);
		put_text(picture, GRID_X, "dim", buffer_text(&text));
		picture->y += ROW;
	}
	picture->y += 6;
	text.count = 0;
	segment_describe_hot_set(pages, segment, &text);
	put_paragraph(picture, "Hot set", buffer_text(&text));
	put_paragraph(picture, segment_why_label(pages, segment).text, segment->advice.why);
	put_paragraph(picture, "Try", segment->advice.remedy);
}

static void put_history(struct picture *picture, struct queries *queries,
			const struct page_segment *segment)
{
	CLEANUP(page_history_deinit)
	struct page_history history = {.band_bytes =
					       pages_band_to_fit(picture->pages, segment, ROWS)};
	pages_history(queries, picture->pages, segment, 0, COLUMNS, &history);
	const size_t steps = history.step_count;
	AUTO_FREE char *title =
		memory_format("%s over time, from %s to %s   one row = %s", segment->name,
			      units_duration(history.from_ns).text,
			      units_duration(history.from_ns + steps * history.step_ns).text,
			      units_bytes(history.band_bytes).text);
	picture->y += LINE;
	put_text(picture, MARGIN, "zone", title);
	picture->y += LINE + 2;
	const double width = (double)GRID_WIDTH / (double)steps;
	for (size_t band = 0; band < history.bands.count; band++) {
		const struct page_heat *cells = &history.cells[band * steps];
		put_box(picture, GRID_X, GRID_WIDTH, COLOURS[PAGE_UNKNOWN][0], NULL);
		for (size_t step = 0; step < steps; step++) {
			if (cells[step].period)
				put_cell(picture, GRID_X + (double)step * width, width,
					 &history.scale, &cells[step],
					 units_duration(history.from_ns + step * history.step_ns)
						 .text,
					 "");
		}
		end_row(picture, segment, history.bands.items[band], cells, steps);
	}
}

static void put_sizes(struct picture *picture)
{
	const struct pages *pages = picture->pages;
	ARRAY_EACH(size, &pages->sizes) {
		const char *const *colours = COLOURS[page_class_of(pages, size->bytes)];
		const double percent = units_share(size->weight.period, pages->all.period);
		AUTO_FREE char *label = memory_format("%s  %7s", units_page_size(size->bytes).text,
						      units_percent(percent).text);
		put_text(picture, GRID_X - 8, "label", label);
		put_box(picture, GRID_X, percent > 0 ? percent * GRID_WIDTH / 125 : 0, colours[4],
			NULL);
		for (int level = 1; level <= LEVELS; level++)
			put_box(picture, GRID_X + GRID_WIDTH - (LEVELS + 1 - level) * 2 * CELL,
				2 * CELL - 1, colours[level], NULL);
		put_text(picture, GRID_X + GRID_WIDTH + 6, "dim", "hotter");
		picture->y += LINE;
	}
}

static void put_side(struct picture *picture, struct queries *queries, const struct pages *pages)
{
	picture->pages = pages;
	AUTO_FREE char *title = memory_format(
		"%s pages of %s: %s samples of %s", pages->side == PAGES_CODE ? "Code" : "Data",
		queries->profile->run.target, units_count(pages->all.samples).text,
		pages->event_name);
	put_text(picture, MARGIN, "title", title);
	picture->y += LINE + 10;
	put_sizes(picture);
	put_paragraph(picture, "Note", pages->note);
	for (size_t index = 0; index < MIN(pages->segments.count, SEGMENTS); index++) {
		put_segment(picture, &pages->segments.items[index]);
		if (!index && queries->profile->run.timed)
			put_history(picture, queries, pages->segments.items);
	}
	if (pages->segments.count > SEGMENTS) {
		AUTO_FREE char *rest =
			memory_format("%zu cooler ones are left out; ptop report --view "
				      "pages lists them.",
				      pages->segments.count - SEGMENTS);
		picture->y += LINE;
		put_paragraph(picture, "", rest);
	}
	picture->y += 2 * LINE;
}

bool pages_svg_write(struct queries *queries, const struct selection *selection,
		     struct stream *stream, struct error *error)
{
	struct picture picture = {.y = MARGIN};
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		CLEANUP(pages_deinit) struct pages pages;
		pages_query(queries, selection, side, &pages);
		if (pages.segments.count)
			put_side(&picture, queries, &pages);
	}
	if (!picture.body.count)
		return error_set(error,
				 "No sample has an address in a known mapping, so there are no "
				 "pages to draw.");
	CLEANUP(buffer_deinit) struct buffer ledger = {0};
	struct summary summary;
	summary_query(queries, selection, &summary);
	summary_append_ledger(&ledger, &summary, true);
	put_paragraph(&picture, "Samples", buffer_text(&ledger));
	picture.y += MARGIN;
	struct buffer *out = &stream->text;
	buffer_format(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		"viewBox=\"0 0 %d %d\" xml:space=\"preserve\">\n"
		"<style>text{font:12px monospace;fill:#222;white-space:pre}"
		".title{font-size:17px;font-weight:bold}.zone{font-size:13px;font-weight:bold}"
		".dim,.label{font-size:11px;fill:#666}.label{text-anchor:end}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, picture.y, WIDTH, picture.y);
	buffer_append(out, picture.body.items, picture.body.count);
	buffer_append_text(out, "</svg>\n");
	buffer_deinit(&picture.body);
	return true;
}
