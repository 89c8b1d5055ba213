/* Draws the Flame view. */
#include <math.h>

#include "ui/views/flame.h"

static const char *name_of(const struct calltree_node *node)
{
	return node->function == NO_ID ? "all" : node->name;
}

static struct label share_of_all(const struct flame_result *result, uint64_t period)
{
	return units_percent(units_share(period, result->tree.nodes.items[0].total.period));
}

/* A function keeps its shade from one refresh, and one run, to the next. */
static unsigned box_style(const struct flame_result *result, uint32_t index)
{
	const struct calltree_node *node = &result->tree.nodes.items[index];
	const double change = result->boxes[index].change;
	const char *name = name_of(node);
	const unsigned shade = (unsigned)(hash_bytes(name, strlen(name)) % STYLE_SHADES);
	if (node->matches)
		return STYLE_BOX_MATCH | STYLE_BOLD;
	if (result->boxes[index].changed)
		return (change > 0 ? STYLE_BOX_GREW : STYLE_BOX_SHRANK) +
		       (unsigned)lround(fabs(change) / result->largest_change * (STYLE_SHADES - 1));
	if (!isnan(change) || index < result->tree.zoomed || node->function == NO_ID)
		return STYLE_BOX_GREY + shade;
	static const unsigned STYLES[] = {[FRAME_COLOUR_MARK] = STYLE_BOX_GREY,
					  [FRAME_COLOUR_USER] = STYLE_BOX_USER,
					  [FRAME_COLOUR_KERNEL] = STYLE_BOX_KERNEL,
					  [FRAME_COLOUR_RUNTIME] = STYLE_BOX_JIT};
	return STYLES[frame_traits(node->object_kind)->colour] + shade;
}

/* A tag that says what the colour does, for those who cannot see that. */
static struct label box_note(const struct flame_result *result, uint32_t index)
{
	const struct calltree_node *node = &result->tree.nodes.items[index];
	const char *letter = frame_traits(node->object_kind)->letter;
	if (result->boxes[index].changed)
		return label_of(" %+.0f", result->boxes[index].change);
	return letter || node->inlined ? label_of(" %s", letter ?: "[i]") : (struct label){""};
}

static void draw_box(const struct flame_result *result, uint32_t index, bool selected,
		     struct area line)
{
	enum {
		LEAST_NAME_COLUMNS = 3,
		NAME_COLUMNS_BESIDE_NOTE = 10
	};
	const struct calltree_node *node = &result->tree.nodes.items[index];
	const unsigned style = box_style(result, index) | (selected ? STYLE_SELECTED : 0);
	const struct label note = box_note(result, index);
	const struct label share = share_of_all(result, node->total.period);
	const int name_columns = draw_width(line, name_of(node));
	const int note_columns = (int)strlen(note.text);
	draw_text(&line, style, selected ? "▸" : node->matches ? "*" : "▏");
	if (line.width >= name_columns + note_columns + PERCENT_COLUMNS + 3) {
		draw_at_end(&line, style, " ");
		draw_at_end(&line, style, share.text);
	}
	if (line.width >= MIN(name_columns, NAME_COLUMNS_BESIDE_NOTE) + note_columns) {
		draw_name(&line, MIN(name_columns, line.width - note_columns), style,
			  name_of(node));
		draw_text(&line, style, note.text);
	} else if (line.width >= MIN(name_columns, LEAST_NAME_COLUMNS)) {
		draw_name(&line, line.width, style, name_of(node));
	}
	draw_repeat(&line, line.width, style, " ");
}

static void scroll(struct flame_state *state, const struct flame_result *result, int depth)
{
	const int rows = state->area.height;
	const int margin = MIN(3, (rows - 1) / 2);
	/* A long chain of common callers would fill the screen, so it starts scrolled off. */
	if (!state->chosen)
		state->top = depth > rows / 3 ? depth - margin : 0;
	state->top = MIN(state->top, depth - MIN(margin, 1));
	state->top = MAX(state->top, depth + margin + 1 - rows);
	state->top = MAX(0, MIN(state->top, result->depth + 1 - rows));
}

static void draw_status(const struct view_context *view, const struct flame_state *state,
			const struct flame_result *result, struct area line)
{
	const struct calltree *tree = &result->tree;
	const int below = result->depth + 1 - state->top - state->area.height;
	draw_text(&line, STYLE_DIM, "─ ");
	draw_text(&line, STYLE_HEADING, result->bottom_up ? "Bottom-up" : "Top-down");
	if (view->scope->search[0])
		draw_format(&line, STYLE_MATCH, " · matched %s",
			    share_of_all(result, tree->matched.period).text);
	if (tree->zoomed)
		draw_text(&line, STYLE_PLAIN, " · zoomed");
	if (view->scope->difference && isnan(result->boxes[0].change))
		draw_text(&line, STYLE_WARNING, " · the baseline has no samples");
	else if (view->scope->difference)
		draw_text(&line, STYLE_PLAIN,
			  result->of_baseline ? " · the baseline, and how it changed"
					      : " · + grew, - shrank, in points");
	if (state->top)
		draw_format(&line, STYLE_DIM, " · ↑ %d above", state->top);
	if (below > 0)
		draw_format(&line, STYLE_DIM, " · ↓ %d below", below);
	const char *legend = " · ░ too narrow to show";
	if (result->has_narrow && draw_width(line, legend) < line.width)
		draw_text(&line, STYLE_DIM, legend);
	draw_gap(&line, 1);
	draw_repeat(&line, line.width, STYLE_DIM, "─");
}

static void draw_selected(const struct flame_result *result, uint32_t index, struct event_kind kind,
			  struct area line)
{
	const struct calltree_node *node = &result->tree.nodes.items[index];
	area_take_right(&line, 1);
	draw_format(&line, STYLE_BOLD, " %s ", share_of_all(result, node->total.period).text);
	if (!isnan(result->boxes[index].change)) {
		draw_change(&line, PERCENT_COLUMNS - 1, result->boxes[index].change,
			    !result->boxes[index].changed);
		draw_gap(&line, 1);
	}
	if (line.width >= 50) {
		const char *object = node->function == NO_ID ? "" : node->object_name;
		const struct sentence total =
			event_total(kind, node->total.samples, node->total.period);
		draw_at_end(&line, STYLE_DIM,
			    sentence_of("  %.24s%s%s%.48s", object, *object ? " · " : "",
					node->inlined ? "inlined · " : "", total.text)
				    .text);
	}
	draw_gap(&line, 1);
	draw_selected_name(line, name_of(node), node->aliases, node->symbol);
}

static void add_hints(const struct view_context *view, const struct flame_state *state)
{
	if (view->scope->search[0])
		footer_hint(view->footer, ACTION_NEXT, "next");
	if (view->scope->difference)
		footer_hint(view->footer, FLAME_WIDTHS,
			    state->baseline_widths ? "as now" : "as it was");
	footer_hint(view->footer, ACTION_ENTER, "zoom");
	if (state->zoom.length)
		footer_hint(view->footer, ACTION_BACK, "zoom out");
	footer_hint(view->footer, ACTION_SEARCH, "search");
	footer_hint(view->footer, FLAME_REVERSE, state->bottom_up ? "top-down" : "bottom-up");
	footer_hint(view->footer, ACTION_FOCUS, "focus");
	footer_hint(view->footer, ACTION_ANNOTATE, "annotate");
}

void flame_draw(const struct view_context *view, struct area area)
{
	struct flame_state *flame = view->state;
	const struct flame_result *found = view->result;
	const struct calltree *tree = &found->tree;
	if (view->scope->why_empty || !tree->nodes.count) {
		draw_empty(area, view->scope->why_empty ?: "There are no stacks to draw.");
		return;
	}
	add_hints(view, flame);
	const uint32_t cursor = flame_cursor(flame, found);
	draw_selected(found, cursor, view->scope->kind, area_take_bottom(&area, area.height > 2));
	const struct area status = area_take_bottom(&area, area.height > 3);
	flame->area = area;
	scroll(flame, found, (int)tree->nodes.items[cursor].depth);
	draw_status(view, flame, found, status);
	for (uint32_t index = 0; index < tree->nodes.count; index++) {
		const struct flame_box *box = &found->boxes[index];
		const int row = (int)tree->nodes.items[index].depth - flame->top;
		struct area line = area_inset(area_row(area, row), box->x, 0);
		if (box->width && line.width && line.height)
			draw_box(found, index, index == cursor, area_take_left(&line, box->width));
		/* The children are drawn over this. A blank would look like self time. */
		line = area_inset(area_row(area, row + 1), box->x, 0);
		draw_repeat(&line, box->children_width, STYLE_DIM, "░");
	}
}
