/* Draws all of the Pages view that lies around its heatmaps. */
#include <inttypes.h>
#include <math.h>

#include "core/base/names/short_names.h"
#include "ui/views/pages.h"
#include "ui/widgets/table.h"

enum {
	DETAIL_LABEL_COLUMNS = 9,
	LEGEND_COLUMNS = 24,
	LEAST_MAP_ROWS = 5,
};

static void draw_side(struct area corner, enum pages_side side)
{
	if (corner.width < 12)
		return;
	area_take_right(&corner, 1);
	const bool data = side == PAGES_DATA;
	draw_at_end(&corner, data ? STYLE_HEADING : STYLE_DIM, data ? "[data]" : " data");
	draw_at_end(&corner, data ? STYLE_DIM : STYLE_HEADING, data ? "code " : "[code]");
}

static void draw_sizes(struct area line, const struct pages_result *result)
{
	const struct pages *pages = &result->pages;
	const int words = 6 + 13 * (int)pages->sizes.count;
	if (line.width >= words + LEGEND_COLUMNS + 10) {
		struct area legend = area_take_right(&line, LEGEND_COLUMNS - 4);
		draw_heat_legend(&legend, "· none ",
				 pages_style(pages, size_shares_commonest(&pages->sizes), 1));
	}
	const int bars = MIN(MAX(line.width - words - (int)pages->sizes.count, 0), 60);
	draw_text(&line, STYLE_HEADING, pages->side == PAGES_CODE ? " Code" : " Data");
	ARRAY_EACH(size, &pages->sizes) {
		const double percent = units_share(size->weight.period, pages->all.period);
		const double cells = percent > 0 ? fmin(percent, 100) * bars / 100 : 0;
		const unsigned style = pages_style(pages, size->bytes, 3);
		draw_format(&line, style | STYLE_BOLD, "  %s ", units_page_size(size->bytes).text);
		if (cells >= 0.125) {
			draw_bar(&line, (int)ceil(cells), style, cells / ceil(cells));
			draw_gap(&line, 1);
		}
		draw_text(&line, STYLE_PLAIN, units_percent(percent).text);
	}
}

static void draw_cell_line(struct area line, const struct pages_state *state,
			   const struct pages_result *result)
{
	const struct page_cell *cell = &result->cell;
	const uint64_t start = result->place & -result->cell_bytes;
	const double percent = units_share(cell->weight.period, result->pages.all.period);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (cell->address == UNKNOWN)
		buffer_append_text(&text, segment_place_label(result->segment, start).text);
	else
		buffer_format(&text, "0x%" PRIx64, cell->address);
	if (!result->maps && state->time_ns)
		buffer_format(&text, " at %s", units_duration(state->time_ns).text);
	buffer_append_text(&text, " · ");
	size_shares_describe(&cell->sizes, &text);
	if (cell->sizes.count)
		buffer_format(&text, " · %s", units_percent(percent).text);
	else
		buffer_append_text(&text, "no samples");
	draw_text(&line, STYLE_DIM, "─ ");
	draw_text(&line, STYLE_BOLD, buffer_text(&text));
	draw_text(&line, STYLE_DIM, " ─");
	ARRAY_EACH(row, &cell->functions) {
		const bool first = row == cell->functions.items;
		const int room = MIN(line.width - PERCENT_COLUMNS - 5, 48);
		const int wanted = draw_width(line, row->name);
		if (state->listing || room < MIN(wanted, first ? 8 : 20))
			break;
		draw_text(&line, STYLE_DIM, first ? " " : ", ");
		names_shorten(row->name, (size_t)room, &text);
		draw_left(&line, MIN(draw_width(line, buffer_text(&text)), room),
			  style_of_object(row->object_kind), buffer_text(&text));
		draw_format(&line, STYLE_DIM, " %s", units_percent(row->percent_of_all).text);
	}
	draw_gap(&line, cell->functions.count && !state->listing);
	draw_repeat(&line, line.width, STYLE_DIM, "─");
}

/* Takes the rows that it needs from the bottom of `area`. */
static void draw_details(struct area *area, const struct pages_state *state,
			 const struct pages_result *result)
{
	const struct pages *pages = &result->pages;
	const struct page_advice *advice =
		result->cell.sizes.count ? &result->cell.advice : &result->segment->advice;
	CLEANUP(buffer_deinit) struct buffer hot_set = {0};
	segment_describe_hot_set(pages, result->segment, &hot_set);
	if (pages->side == PAGES_CODE && !isnan(pages->itlb_misses_per_1000))
		buffer_format(&hot_set, " %.2f iTLB misses per 1,000 instructions.",
			      pages->itlb_misses_per_1000);
	const struct label why = segment_why_label(pages, result->segment);
	const char *const labels[] = {"Hot set", why.text, "Try"};
	const char *const texts[] = {buffer_text(&hot_set), advice->why, advice->remedy};

	int rows = 1;
	for (size_t index = 0; index < COUNT_OF(texts); index++)
		rows += wrapped_rows(area_inset(*area, DETAIL_LABEL_COLUMNS + 1, 0), texts[index]);
	rows = MIN(MAX(rows, 4), MAX(area->height - LEAST_MAP_ROWS, area->height > 2));
	struct area panel = area_take_bottom(area, rows);
	draw_cell_line(area_take_top(&panel, 1), state, result);
	area_take_left(&panel, 1);
	for (size_t index = 0; index < COUNT_OF(texts); index++) {
		if (*texts[index])
			draw_labelled(&panel, DETAIL_LABEL_COLUMNS, labels[index], STYLE_PLAIN,
				      texts[index]);
	}
}

static unsigned style_function(const void *row)
{
	return style_of_object(((const struct cell_function *)row)->object_kind);
}

static void draw_functions(struct pages_state *state, const struct pages_result *result,
			   struct area area)
{
	const struct page_cell *cell = &result->cell;
	struct table_widget widget = table_widget_new(
		TABLE_OF(CELL_FUNCTION_COLUMNS, &cell->functions, cell->weight.period), area.width);
	struct table_field *name = table_widget_field(&widget, "Function");
	name->style = style_function;
	table_widget_field(&widget, "Object")->max_width =
		MIN((table_widget_spare_width(&widget) - 1) / 2, 16);
	table_widget_draw_headings(&widget, area_take_top(&area, 1));
	/* The long heading runs on over the objects. */
	name->heading_area.width = area.x + area.width - name->heading_area.x;
	draw_format(&name->heading_area, STYLE_HEADING, "Function %s this cell",
		    result->pages.side == PAGES_CODE ? "in" : "that touched");
	table_widget_draw_rows(&widget, &state->list, ROWS_OF(&cell->functions, function), area);
}

static void add_hints(const struct view_context *view, const struct pages_state *state,
		      const struct pages_result *result)
{
	if (state->listing && result->segment) {
		footer_hint(view->footer, ACTION_ENTER, "show in Functions");
		footer_hint(view->footer, ACTION_ANNOTATE, "annotate");
		footer_hint(view->footer, ACTION_BACK, "back");
		return;
	}
	if (result->segment) {
		footer_hint(view->footer, ACTION_ENTER, "functions");
		footer_hint(view->footer, ACTION_ZOOM_IN, "zoom");
		footer_hint(view->footer, PAGES_SWITCH_LAYOUT,
			    state->over_time ? "map" : "over time");
	}
	footer_hint(view->footer, PAGES_SWITCH_SIDE,
		    result->pages.side == PAGES_CODE ? "data" : "code");
	if (!result->segment)
		return;
	if (view->scope->live && result->pages.side == PAGES_CODE)
		footer_hint(view->footer, ACTION_HUGE_PAGES, "try huge");
	footer_hint(view->footer, ACTION_FOCUS, "focus on size");
	footer_hint(view->footer, ACTION_NEXT, state->over_time ? "next object" : "next hottest");
	footer_hint(view->footer, ACTION_MANUAL, "manual");
}

static const char *why_empty(const struct view_context *view, const struct pages *pages)
{
	if (pages->from_folded || (pages->side == PAGES_DATA && pages->note &&
				   (!pages->first_touches || !pages->sizes_sampled)))
		return pages->note;
	if (pages->all.samples)
		return "No sample has an address in a known mapping, so there are no pages to "
		       "show.";
	if (pages->first_touches)
		return "No page was first touched in this range. Press t for the whole run.";
	return view->scope->why_empty ?: "There are no samples in this range.";
}

void pages_draw(const struct view_context *view, struct area area)
{
	struct pages_state *state = view->state;
	const struct pages_result *result = view->result;
	draw_side(view->corner, result->pages.side);
	add_hints(view, state, result);
	if (!result->segment) {
		draw_empty(area, why_empty(view, &result->pages));
		return;
	}
	if (area.height > 4)
		draw_sizes(area_take_top(&area, 1), result);
	if (result->pages.note && area.height > 8)
		draw_labelled(&area, 1, "", STYLE_WARNING, result->pages.note);
	draw_details(&area, state, result);
	if (state->listing)
		draw_functions(state, result, area);
	else if (result->maps)
		pages_draw_map(state, result, area);
	else
		pages_draw_history(state, result, area);
}
