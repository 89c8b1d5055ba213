/* Draws the two heatmaps of the Pages view: by place, and by place and time. */
#include "ui/views/pages.h"

unsigned pages_style(const struct pages *pages, uint64_t page_bytes, int level)
{
	static const unsigned RAMPS[PAGE_CLASS_COUNT] = {[PAGE_SMALL] = STYLE_PAGE_SMALL,
							 [PAGE_HUGE] = STYLE_PAGE_HUGE,
							 [PAGE_GIANT] = STYLE_PAGE_GIANT};
	return style_of_heat(RAMPS[page_class_of(pages, page_bytes)], level);
}

static void draw_cell(struct area *line, const struct pages *pages, const struct heat_scale *scale,
		      const struct page_heat *heat, bool under_cursor)
{
	const int level = heat_level(scale, heat->period, HEAT_LEVELS);
	if (under_cursor)
		draw_text(line, STYLE_SELECTED | STYLE_BOLD, "X");
	else
		draw_text(line, pages_style(pages, heat->page_bytes, level), heat_glyph(level));
}

/* An address that is too long keeps its end, where rows differ. */
static void draw_place(struct area *line, const struct pages_result *result,
		       const struct page_segment *segment, uint64_t place, bool selected)
{
	const struct label label = segment_place_label(segment, place);
	const int extra = (int)strlen(label.text) - result->label_columns;
	const unsigned style = selected ? STYLE_SELECTED : STYLE_DIM;
	draw_gap(line, -extra);
	draw_format(line, style, extra > 0 ? "…%s" : "%s",
		    label.text + (extra > 0 ? extra + 1 : 0));
	draw_gap(line, 1);
}

/* The row's page size in words, then as room allows its share and its hottest function. */
static void draw_row_end(struct area line, const struct pages *pages,
			 const struct page_segment *segment, struct address_range places,
			 const struct page_heat *cells, size_t count)
{
	struct page_heat heat;
	const struct spot *hottest =
		segment_sum(segment, places.start, places.end - places.start, &heat);
	if (!hottest)
		return;
	CLEANUP(buffer_deinit) struct buffer sizes = {0};
	page_heat_describe_sizes(cells, count, &sizes);
	const bool mixed = strchr(buffer_text(&sizes), ' ');
	draw_gap(&line, 1);
	draw_left(&line, SIZE_COLUMNS - 1,
		  mixed ? STYLE_PLAIN : pages_style(pages, heat.page_bytes, 3),
		  mixed ? "mix" : buffer_text(&sizes));
	if (line.width >= PERCENT_COLUMNS)
		draw_right(&line, PERCENT_COLUMNS, STYLE_PLAIN,
			   units_percent(units_share(heat.period, pages->all.period)).text);
	draw_gap(&line, 2);
	if (line.width >= 12)
		draw_name(&line, line.width - 1, STYLE_DIM, hottest->function);
}

static unsigned style_of_segment(const struct page_segment *segment)
{
	if (segment->kind == SEGMENT_KERNEL)
		return STYLE_KERNEL;
	return segment->kind == SEGMENT_JIT ? STYLE_JIT : STYLE_PLAIN;
}

static void draw_heading(struct area line, const struct pages *pages,
			 const struct page_segment *segment, struct label cell_size)
{
	const struct sentence scale = sentence_of("one cell = %s", cell_size.text);
	CLEANUP(buffer_deinit) struct buffer name = {0};
	CLEANUP(buffer_deinit) struct buffer share = {0};
	segment_describe_name(pages, segment, &name);
	segment_describe_share(pages, segment, &share);
	const int needed =
		draw_width(line, buffer_text(&name)) + draw_width(line, buffer_text(&share));
	area_take_right(&line, 1);
	if (line.width > needed + draw_width(line, scale.text) + 2)
		draw_at_end(&line, STYLE_DIM, scale.text);
	draw_gap(&line, 1);
	draw_text(&line, style_of_segment(segment) | STYLE_BOLD, buffer_text(&name));
	draw_text(&line, STYLE_PLAIN, buffer_text(&share));
}

static void draw_map_row(struct area line, const struct pages_result *result,
			 const struct page_line *entry, bool selected)
{
	const struct page_map *map = entry->map;
	const uint64_t start = entry->row->start;
	if (entry->row->skipped_bytes) {
		draw_gap(&line, result->label_columns + 1);
		draw_format(&line, STYLE_DIM, "… %s without samples",
			    units_bytes(entry->row->skipped_bytes).text);
		return;
	}
	AUTO_FREE struct page_heat *cells = memory_zeroed(map->columns, sizeof *cells);
	page_map_cells(map, entry->segment, start, cells);
	draw_place(&line, result, entry->segment, start, selected);
	for (size_t column = 0; column < map->columns; column++) {
		const uint64_t place = start + column * map->cell_bytes;
		const bool under_cursor = selected && result->place - place < map->cell_bytes;
		if (under_cursor || segment_maps(entry->segment, place, map->cell_bytes))
			draw_cell(&line, &result->pages, &map->scale, &cells[column], under_cursor);
		else
			draw_gap(&line, 1);
	}
	draw_row_end(line, &result->pages, entry->segment,
		     (struct address_range){start, start + map->columns * map->cell_bytes}, cells,
		     map->columns);
}

/* Keeps the cursor on screen, with `above` lines over it, and notes where the cells are. */
static void scroll_to(struct pages_state *state, const struct pages_result *result, size_t cursor,
		      size_t count, size_t above, struct area area)
{
	const size_t height = (size_t)MAX(area.height, 1);
	state->top = MIN(state->top, count - MIN(count, height));
	state->top = MIN(state->top, cursor - MIN(cursor, above));
	state->top = MAX(state->top, cursor + 1 - MIN(cursor + 1, height));
	state->grid = area_inset(area, result->label_columns + 1, 0);
}

void pages_draw_map(struct pages_state *state, const struct pages_result *result, struct area area)
{
	const size_t cursor =
		pages_cursor_line(result, (struct page_cursor){result->segment->id, result->place});
	scroll_to(state, result, cursor, result->lines.count, 2, area);
	for (size_t index = state->top; index < result->lines.count && area.height; index++) {
		const struct page_line *entry = &result->lines.items[index];
		const struct area line = area_take_top(&area, 1);
		/* A segment that has scrolled off the top keeps its heading there. */
		if (!entry->row || (index == state->top && index != cursor))
			draw_heading(line, &result->pages, entry->segment,
				     units_bytes(entry->map->cell_bytes));
		else
			draw_map_row(line, result, entry, index == cursor);
	}
}

static void draw_axis(struct area line, const struct page_history *history)
{
	enum {
		TICK_COLUMNS = 16
	};
	for (size_t step = 0; step + 8 <= history->step_count || !step; step += TICK_COLUMNS)
		draw_line(area_take_left(&line, TICK_COLUMNS), STYLE_DIM, "│%s",
			  units_duration(history->from_ns + step * history->step_ns).text);
}

/* The whole segment in one row, which shows a collapse at a glance. */
static void draw_totals(struct area line, const struct pages_result *result)
{
	const struct page_history *history = &result->history;
	draw_right(&line, result->label_columns, STYLE_DIM, "all");
	draw_gap(&line, 1);
	/* Runs of one size are named, so that no colour is needed to see it change. */
	for (size_t step = 0, end = 0; step < history->step_count; step = end) {
		const struct page_heat *first = &history->totals[step];
		for (end = step + 1; first->period && end < history->step_count; end++) {
			const struct page_heat *next = &history->totals[end];
			if (next->period && next->page_bytes != first->page_bytes)
				break;
		}
		struct area run = area_take_left(&line, (int)(end - step));
		const unsigned style = pages_style(&result->pages, first->page_bytes, 3);
		if (first->period && run.width >= 4)
			draw_format(&run, style | STYLE_BOLD, "%s ",
				    units_page_size(first->page_bytes).text);
		draw_repeat(&run, run.width, first->period ? style : STYLE_DIM,
			    first->period ? "─" : "·");
	}
}

/* Rows that the bands leave free show the other segments, one row each. */
static void draw_other_segments(struct area area, const struct pages_result *result)
{
	const struct page_history *history = &result->history;
	area_take_top(&area, area.height > 3);
	for (size_t index = 0; index < history->segment_count && area.height; index++) {
		const struct page_segment *segment = &result->pages.segments.items[index];
		if (segment == result->segment)
			continue;
		const struct page_heat *cells = &history->segments[index * history->step_count];
		struct area line = area_take_top(&area, 1);
		draw_right(&line, result->label_columns, style_of_segment(segment), segment->name);
		draw_gap(&line, 1);
		for (size_t step = 0; step < history->step_count; step++)
			draw_cell(&line, &result->pages, &history->segment_scale, &cells[step],
				  false);
		draw_row_end(line, &result->pages, segment, (struct address_range){0, UINT64_MAX},
			     cells, history->step_count);
	}
}

void pages_draw_history(struct pages_state *state, const struct pages_result *result,
			struct area area)
{
	const struct page_history *history = &result->history;
	const size_t steps = history->step_count;
	const size_t cursor = pages_cursor_band(history, result->place);
	const size_t cursor_step = pages_cursor_step(state, history);
	const struct label scale = label_of("%s × %s", units_bytes(history->band_bytes).text,
					    units_duration(history->step_ns).text);
	draw_heading(area_take_top(&area, 1), &result->pages, result->segment, scale);
	draw_totals(area_take_top(&area, 1), result);
	struct area rows = area_take_top(&area, MIN(area.height - 1, (int)history->bands.count));
	scroll_to(state, result, cursor, history->bands.count, 0, rows);
	for (size_t band = state->top; band < history->bands.count && rows.height; band++) {
		struct area line = area_take_top(&rows, 1);
		const struct page_heat *cells = &history->cells[band * steps];
		const uint64_t start = history->bands.items[band];
		draw_place(&line, result, result->segment, start, band == cursor);
		for (size_t step = 0; step < steps; step++)
			draw_cell(&line, &result->pages, &history->scale, &cells[step],
				  band == cursor && step == cursor_step);
		draw_row_end(line, &result->pages, result->segment,
			     (struct address_range){start, start + history->band_bytes}, cells,
			     steps);
	}
	draw_axis(area_inset(area_take_top(&area, 1), result->label_columns + 1, 0), history);
	draw_other_segments(area, result);
}
