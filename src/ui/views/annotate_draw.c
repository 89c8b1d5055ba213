/* Draws the Annotate pane. */
#include "core/base/text.h"
#include "ui/views/annotate.h"

enum {
	BAR_COLUMNS = 4,
	WIDE_BAR_COLUMNS = 10,
	WIDE_COLUMNS = 110,
	/* Deeper inlining is indented no further. */
	MOST_INDENTS = 6,
	MOST_NOTICE_ROWS = 2,
};

static const char *const MODE_NAMES[LISTING_MODE_COUNT] = {"Source, with the hot instructions",
							   "Source", "Instructions"};

struct listing_layout {
	const struct annotate_state *state;
	const struct annotation *annotation;
	const struct listing_rows *listing;
	const char *search;
	int bar_columns;
	bool narrow;
	bool has_calls; /* Otherwise Total would repeat Self. */
	/* Where the instruction under the cursor jumps from and to, or NO_ID. */
	uint32_t jump_from;
	uint32_t jump_to;
};

static void draw_title(struct area *area, const struct annotation *annotation)
{
	struct area line = area_take_top(area, 1);
	const struct code_heat *heat = &annotation->heat;
	AUTO_FREE char *shares = memory_format(
		"  self %s · total %s · %s samples ",
		units_percent(units_share(heat->self.period, annotation->all.period)).text,
		units_percent(units_share(heat->total.period, annotation->all.period)).text,
		units_count(heat->total.samples).text);
	draw_gap(&line, 1);
	if (line.width > 60)
		draw_at_end(&line, STYLE_PLAIN, shares);
	const int object_columns =
		MIN(draw_width(line, annotation->object_name) + 2, line.width / 3);
	draw_name(&line, MIN(draw_width(line, annotation->name), line.width - object_columns),
		  STYLE_HEADING, annotation->name);
	draw_format(&line, STYLE_DIM, "  %s", annotation->object_name);
}

static void draw_notices(struct area *area, const struct annotation *annotation)
{
	for (size_t kind = ANNOTATION_NOTICE_COUNT; kind-- && area->height > 8;) {
		if (!annotation->notices[kind])
			continue;
		const char *notice = annotation->notices[kind];
		const int count = wrapped_rows(area_inset(*area, 1, 0), notice);
		struct area rows = area_take_bottom(area, MIN(count, MOST_NOTICE_ROWS));
		const bool warns = kind != ANNOTATION_SKID && kind != ANNOTATION_INLINED;
		draw_labelled(&rows, 1, "", warns ? STYLE_WARNING : STYLE_DIM, notice);
	}
}

static void draw_headings(struct area *area, const struct listing_layout *layout)
{
	struct area line = area_take_top(area, 1);
	draw_gap(&line, LIST_MARGIN);
	draw_right(&line, PERCENT_COLUMNS, STYLE_HEADING, "Self");
	draw_gap(&line, layout->bar_columns + 1);
	if (layout->has_calls)
		draw_right(&line, PERCENT_COLUMNS + 1, STYLE_HEADING, "Total");
	if (layout->listing->number_columns)
		draw_right(&line, layout->listing->number_columns + 1, STYLE_HEADING, "Line");
	draw_gap(&line, layout->listing->number_columns ? 2 : 3);
	draw_text(&line, STYLE_HEADING, MODE_NAMES[layout->listing->mode]);
	draw_at_end(&line, STYLE_DIM, line.width > 28 ? "shares of this function " : "");
}

static void draw_share(struct area *line, unsigned style, uint64_t part, uint64_t whole)
{
	draw_right(line, PERCENT_COLUMNS, style,
		   part ? units_percent(units_share(part, whole)).text : "");
}

static void draw_shares(struct area *line, const struct listing_layout *layout,
			const struct listing_row *row)
{
	const struct code_heat *whole = &layout->annotation->heat;
	const double self =
		row->heat.self.period ? units_share(row->heat.self.period, whole->self.period) : 0;
	const unsigned style = row->spot ? STYLE_PLAIN : STYLE_DIM;
	draw_share(line, style, row->heat.self.period, whole->self.period);
	draw_gap(line, 1);
	const unsigned heat = self >= 20 ? STYLE_HEAT_4 : self >= 5 ? STYLE_HEAT_3 : STYLE_HEAT_2;
	draw_bar(line, layout->bar_columns, heat, row->spot ? self / 100 : 0);
	if (layout->has_calls) {
		draw_gap(line, 1);
		draw_share(line, style, row->heat.total.period, whole->total.period);
	}
}

/* One column that joins the selected jump to its target, and marks the direction of the others. */
static void draw_jump(struct area *line, const struct listing_layout *layout,
		      const struct listing_row *row, bool *on_arrow)
{
	const uint32_t index = row->kind == ROW_INSTRUCTION ? row->index : NO_ID;
	const uint32_t jump =
		index == NO_ID ? NO_ID : layout->annotation->instructions.items[index].jump;
	const uint32_t top = MIN(layout->jump_from, layout->jump_to);
	const uint32_t bottom = MAX(layout->jump_from, layout->jump_to);
	if (index != NO_ID)
		*on_arrow = index >= top && index < bottom;
	if (index != NO_ID && (index == top || index == bottom))
		draw_text(line, STYLE_ACCENT, index == top ? "┌" : "└");
	else if (*on_arrow)
		draw_text(line, STYLE_ACCENT, "│");
	else
		draw_text(line, STYLE_DIM, jump == NO_ID ? " " : jump > index ? "↓" : "↑");
}

static unsigned style_of(const struct listing_layout *layout, const struct listing_row *row)
{
	if (listing_row_matches(layout->annotation, row, layout->search))
		return STYLE_MATCH;
	if (row->kind == ROW_INSTRUCTION && layout->listing->mode != LISTING_INSTRUCTIONS)
		return STYLE_ACCENT;
	if (row->kind == ROW_LINE || row->kind == ROW_INSTRUCTION)
		return row->spot ? STYLE_BOLD : STYLE_PLAIN;
	return STYLE_DIM;
}

static void draw_code(struct area *line, const struct listing_layout *layout,
		      const struct listing_row *row)
{
	const uint32_t indents = MIN(row->depth, MOST_INDENTS);
	for (uint32_t level = 0; level < indents; level++)
		draw_text(line, STYLE_DIM, layout->narrow && level + 1 < indents ? "│" : "│ ");
	CLEANUP(buffer_deinit) struct buffer code = {0};
	listing_row_text(layout->annotation, layout->listing, row, &code);
	const char *text = buffer_text(&code);
	for (int left = layout->state->shift_columns; left && *text && row->kind != ROW_FOLD;
	     left--) {
		uint32_t character = 0;
		text += MAX(text_decode(text, &character), 1);
	}
	draw_text(line, style_of(layout, row), text);
}

static void draw_rows(struct list *list, struct listing_layout *layout)
{
	const struct listing_rows *listing = layout->listing;
	const struct listing_row *selected = &listing->rows.items[list->index];
	if (listing->mode == LISTING_INSTRUCTIONS && selected->kind == ROW_INSTRUCTION) {
		layout->jump_to = layout->annotation->instructions.items[selected->index].jump;
		layout->jump_from = layout->jump_to == NO_ID ? NO_ID : selected->index;
	}
	bool on_arrow = false;
	for (size_t index = list->top; index < list->end; index++) {
		const struct listing_row *row = &listing->rows.items[index];
		struct area line = list_row(list, index);
		draw_shares(&line, layout, row);
		draw_gap(&line, 1);
		if (listing->mode == LISTING_INSTRUCTIONS)
			draw_jump(&line, layout, row, &on_arrow);
		else if (row->kind == ROW_LINE)
			draw_format(&line, STYLE_DIM, "%*u", listing->number_columns,
				    layout->annotation->lines.items[row->index].number);
		else
			draw_gap(&line, listing->number_columns);
		draw_gap(&line, listing->mode == LISTING_INSTRUCTIONS ? 1 : 2);
		draw_code(&line, layout, row);
	}
}

static const char *what_enter_does(const struct listing_layout *layout,
				   const struct listing_row *row)
{
	if (row->kind == ROW_FOLD)
		return "open";
	const struct annotated_instruction *all = layout->annotation->instructions.items;
	if (row->kind == ROW_INSTRUCTION &&
	    (all[row->index].jump != NO_ID || all[row->index].callee != NO_ID))
		return "follow";
	return layout->listing->mode == LISTING_INSTRUCTIONS ? NULL : "instructions";
}

static void add_hints(const struct view_context *view, const struct listing_layout *layout,
		      const struct listing_row *row)
{
	footer_hint(view->footer, ACTION_NEXT, *layout->search ? "next match" : "next hot");
	if (what_enter_does(layout, row))
		footer_hint(view->footer, ACTION_ENTER, what_enter_does(layout, row));
	if (layout->annotation->has_text)
		footer_hint(view->footer, ANNOTATE_MODE, "view");
	footer_hint(view->footer, ANNOTATE_UNFOLD,
		    layout->state->options.unfolded ? "fold" : "unfold");
	footer_hint(view->footer, ACTION_BACK, "back");
	footer_hint(view->footer, ACTION_SEARCH, "search");
}

void annotate_draw(const struct view_context *view, struct area area)
{
	struct annotate_state *state = view->state;
	const struct annotate_result *result = view->result;
	const struct annotation *annotation = &result->annotation;
	if (!result->listing.rows.count) {
		draw_empty(area, "This stands for no code, so there is nothing to annotate.");
		return;
	}
	struct listing_layout layout = {
		.state = state,
		.annotation = annotation,
		.listing = &result->listing,
		.search = view->scope->search,
		.bar_columns = area.width >= WIDE_COLUMNS ? WIDE_BAR_COLUMNS : BAR_COLUMNS,
		.narrow = area.width < WIDE_COLUMNS,
		.has_calls = annotation->heat.total.period != annotation->heat.self.period,
		.jump_from = NO_ID,
		.jump_to = NO_ID};
	draw_title(&area, annotation);
	if (!annotation->heat.total.period)
		draw_line(area_take_top(&area, 1), STYLE_WARNING, " %s",
			  view->scope->why_empty ?: "It has no samples in this range and focus.");
	draw_notices(&area, annotation);
	draw_headings(&area, &layout);
	annotate_place_cursor(state, result, layout.search, area.height);
	list_layout(&state->list, ROWS_OF(&result->listing.rows, key), area);
	draw_rows(&state->list, &layout);
	add_hints(view, &layout, &result->listing.rows.items[state->list.index]);
}
