/* The Flame view: its query, the places of its boxes, and its keys. */
#include "ui/views/flame.h"

#include <math.h>

#include "core/query/stacks/diff.h"

static void place_boxes(struct flame_result *result, int width)
{
	const struct calltree *tree = &result->tree;
	const struct calltree_node *zoomed = &tree->nodes.items[tree->zoomed];
	const double scale = width / (double)MAX(zoomed->total.period, 1);
	int uncovered = 0;
	for (size_t index = 0; index < tree->nodes.count; index++) {
		const struct calltree_node *node = &tree->nodes.items[index];
		struct flame_box *box = &result->boxes[index];
		*box = (struct flame_box){.width = width, .change = NAN};
		if (node->depth > zoomed->depth) {
			const uint64_t start = node->before - zoomed->before;
			box->x = (int)lround((double)start * scale);
			box->width =
				(int)lround((double)(start + node->total.period) * scale) - box->x;
		}
		if (node->depth > FLAME_DEEPEST)
			box->width = 0;
		if (box->width)
			result->depth = MAX(result->depth, (int)node->depth);
		if (!box->width || node->depth < zoomed->depth)
			continue;
		const uint64_t end = node->before - zoomed->before + node->children_period;
		box->children_width = (int)lround((double)end * scale) - box->x;
		result->depth = MAX(result->depth, (int)node->depth + (box->children_width > 0));
		uncovered += box->children_width - (index == tree->zoomed ? 0 : box->width);
	}
	result->has_narrow = uncovered > 0;
}

static void compare_with_baseline(struct queries *queries, const struct view_scope *scope,
				  struct flame_result *result)
{
	const struct calltree *tree = &result->tree;
	const struct calltree_node *nodes = tree->nodes.items;
	AUTO_FREE struct weight *other = memory_zeroed(tree->nodes.count, sizeof *other);
	calltree_weigh(queries, result->of_baseline ? &scope->selection : &scope->baseline,
		       result->bottom_up, tree, other);
	for (size_t index = 0; index < tree->nodes.count; index++) {
		const struct change change =
			result->of_baseline ? diff_change(nodes[index].total, nodes[0].total,
							  other[index], other[0])
					    : diff_change(other[index], other[0],
							  nodes[index].total, nodes[0].total);
		result->boxes[index].change = change.points;
		result->boxes[index].changed = !change.within_noise && fabs(change.points) >= 0.5;
		result->largest_change = fmax(result->largest_change, fabs(change.points));
	}
}

static void query(struct queries *queries, const struct view_scope *scope, const void *state,
		  void *result)
{
	const struct flame_state *flame = state;
	struct flame_result *found = result;
	const int width = MAX(scope->width, 1);
	const struct calltree_request request = {
		.bottom_up = flame->bottom_up,
		.zoom = flame->zoom.functions,
		.zoom_length = flame->zoom.length,
		.least_share = 0.5 / width,
		.search = scope->search[0] ? scope->search : NULL,
	};
	found->bottom_up = flame->bottom_up;
	found->of_baseline = scope->difference && flame->baseline_widths;
	calltree_query(queries, found->of_baseline ? &scope->baseline : &scope->selection, &request,
		       &found->tree);
	if (!found->tree.nodes.count)
		return;
	found->boxes = memory_zeroed(found->tree.nodes.count, sizeof *found->boxes);
	place_boxes(found, width);
	if (scope->difference)
		compare_with_baseline(queries, scope, found);
}

static void release(void *result)
{
	struct flame_result *found = result;
	calltree_deinit(&found->tree);
	free(found->boxes);
}

/* The shown child in this function, or the heaviest for NO_ID. NO_ID if there is none. */
static uint32_t find_child(const struct flame_result *result, uint32_t parent, uint32_t function)
{
	const struct calltree_node *nodes = result->tree.nodes.items;
	uint32_t best = NO_ID;
	for (uint32_t index = parent + 1;
	     index < result->tree.nodes.count && nodes[index].depth > nodes[parent].depth;
	     index++) {
		if (nodes[index].parent != parent || !result->boxes[index].width)
			continue;
		if (nodes[index].function == function)
			return index;
		if (best == NO_ID || nodes[index].total.period > nodes[best].total.period)
			best = index;
	}
	return function == NO_ID ? best : NO_ID;
}

/* Follows the heaviest children for as long as they hold this share of where it started. */
static uint32_t descend(const struct flame_result *result, uint32_t node, double least_share)
{
	const struct calltree_node *nodes = result->tree.nodes.items;
	const double least = (double)nodes[node].total.period * least_share;
	for (uint32_t child; (child = find_child(result, node, NO_ID)) != NO_ID &&
			     (double)nodes[child].total.period >= least;)
		node = child;
	return node;
}

uint32_t flame_cursor(const struct flame_state *state, const struct flame_result *result)
{
	if (!state->chosen)
		return descend(result, result->tree.zoomed, 0.85);
	uint32_t node = 0;
	for (uint32_t depth = 0; depth < state->cursor.length; depth++) {
		const uint32_t child = find_child(result, node, state->cursor.functions[depth]);
		if (child == NO_ID)
			break;
		node = child;
	}
	return node;
}

static enum outcome move_to(struct flame_state *state, const struct flame_result *result,
			    uint32_t node)
{
	const struct calltree_node *nodes = result->tree.nodes.items;
	if (node == NO_ID)
		return OUTCOME_REDRAW;
	state->chosen = true;
	state->cursor.length = MIN(nodes[node].depth, FLAME_DEEPEST);
	for (; nodes[node].depth; node = nodes[node].parent)
		if (nodes[node].depth <= FLAME_DEEPEST)
			state->cursor.functions[nodes[node].depth - 1] = nodes[node].function;
	return OUTCOME_REDRAW;
}

/* The next shown node in one direction that is at this one's depth, or else that matches. */
static uint32_t find_next(const struct flame_result *result, uint32_t from, bool forward,
			  bool match)
{
	const struct calltree_node *nodes = result->tree.nodes.items;
	const uint32_t count = (uint32_t)result->tree.nodes.count;
	for (uint32_t step = 1; step < count; step++) {
		const uint32_t index = (forward ? from + step : from + count - step) % count;
		if (!match && (index > from) != forward)
			break;
		if (result->boxes[index].width &&
		    (match ? nodes[index].matches : nodes[index].depth == nodes[from].depth))
			return index;
	}
	return NO_ID;
}

static uint32_t find_clicked(const struct flame_state *state, const struct flame_result *result,
			     const struct keystroke *input)
{
	const int x = input->x - state->area.x;
	const int depth = input->y - state->area.y + state->top;
	if (!area_holds(state->area, input->x, input->y))
		return NO_ID;
	for (uint32_t index = 0; index < result->tree.nodes.count; index++) {
		const struct flame_box *box = &result->boxes[index];
		if ((int)result->tree.nodes.items[index].depth == depth && x >= box->x &&
		    x < box->x + box->width)
			return index;
	}
	return NO_ID;
}

static uint32_t climb(const struct flame_result *result, uint32_t node, int rows)
{
	for (; rows < 0 && node; rows++)
		node = result->tree.nodes.items[node].parent;
	for (uint32_t child; rows > 0 && (child = find_child(result, node, NO_ID)) != NO_ID; rows--)
		node = child;
	return node;
}

static enum outcome zoom_in(struct flame_state *state, const struct flame_result *result,
			    uint32_t node)
{
	move_to(state, result, node);
	state->was_zoomed[state->zoom.length] = true;
	state->zoom = state->cursor;
	for (uint32_t depth = state->zoom.length; depth <= FLAME_DEEPEST; depth++)
		state->was_zoomed[depth] = false;
	state->top = MAX((int)state->zoom.length - 2, 0);
	return OUTCOME_RELOAD;
}

static enum outcome zoom_out(struct flame_state *state)
{
	while (state->zoom.length && !state->was_zoomed[--state->zoom.length])
		continue;
	state->top = MIN(state->top, MAX((int)state->zoom.length - 2, 0));
	return OUTCOME_RELOAD;
}

static enum outcome move(struct flame_state *state, const struct flame_result *result,
			 const struct keystroke *input)
{
	const uint32_t cursor = flame_cursor(state, result);
	const unsigned action = input->action;
	const int rows = list_distance(input, state->area.height);
	if (rows)
		return move_to(state, result, climb(result, cursor, rows));
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		return move_to(state, result,
			       find_next(result, cursor, action == ACTION_RIGHT, false));
	if (action == ACTION_NEXT || action == ACTION_PREVIOUS)
		return move_to(state, result,
			       find_next(result, cursor, action == ACTION_NEXT, true));
	const uint32_t clicked =
		action == ACTION_CLICK ? find_clicked(state, result, input) : NO_ID;
	if (action == ACTION_ENTER || action == ACTION_ZOOM_IN || clicked == cursor)
		return zoom_in(state, result, cursor);
	return clicked == NO_ID ? OUTCOME_IGNORED : move_to(state, result, clicked);
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct flame_state *flame = view->state;
	const struct flame_result *found = view->result;
	const bool back = input->action == ACTION_BACK && !view->scope->search[0];
	if (input->action == FLAME_REVERSE) {
		*flame = (struct flame_state){.bottom_up = !flame->bottom_up};
		return OUTCOME_RELOAD;
	}
	if (input->action == FLAME_WIDTHS && view->scope->difference) {
		flame->baseline_widths = !flame->baseline_widths;
		return OUTCOME_RELOAD;
	}
	if (input->action == ACTION_ZOOM_OUT || (back && flame->zoom.length))
		return zoom_out(flame);
	if (!found->tree.nodes.count)
		return OUTCOME_IGNORED;
	const struct calltree_node *node = &found->tree.nodes.items[flame_cursor(flame, found)];
	if (node->function != NO_ID && input->action == ACTION_FOCUS)
		focus_narrow(view->focus, FOCUS_FUNCTION, node->function, node->name);
	else if (node->function != NO_ID && input->action == ACTION_ANNOTATE)
		view_open(view, &ANNOTATE_VIEW, &node->function);
	else
		return move(flame, found, input);
	return OUTCOME_REDRAW;
}

static const struct binding KEYS[] = {
	{FLAME_REVERSE, {'r'}, "Top-down or bottom-up"},
	{FLAME_WIDTHS,
	 {'v'},
	 "Diff: the baseline's widths\nFrames that have vanished since the baseline show only "
	 "there"},
	{0},
};

const struct view FLAME_VIEW = {
	.name = "Flame",
	.keys = KEYS,
	.shows_difference = true,
	.searches = true,
	.state_size = sizeof(struct flame_state),
	.result_size = sizeof(struct flame_result),
	.query = query,
	.release = release,
	.draw = flame_draw,
	.act = act,
};
