#include "ui/frame/tabs.h"

#include "ui/frame/keys.h"

/* What is left of `width` if every tab shows its name. */
static int spare_columns(view_list *views, int width)
{
	for (size_t index = 0; index < view_tab_count(views); index++)
		width -= (int)strlen(views(index)->name) + 4;
	return width;
}

struct area tabs_draw(const struct view_stack *stack, const struct ui_status *status,
		      struct area line)
{
	enum {
		ROOM_FOR_CORNER = 24
	};
	draw_gap(&line, 1);
	draw_text(&line, STYLE_TAB, status->has_profile ? "" : "ptop  ");
	const bool all_tabs = status->has_profile && stack->open.count == 1;
	const int spare = all_tabs ? spare_columns(stack->views, line.width) : 0;
	const size_t count = all_tabs ? view_tab_count(stack->views) : stack->open.count;
	for (size_t index = 0; index < count; index++) {
		const struct view *view =
			all_tabs ? stack->views(index) : stack->open.items[index]->view;
		const bool current = view == view_stack_top(stack)->view;
		const bool named = spare >= 0 || current;
		const bool warns = view->advise && status->advice.finding_count && !current;
		const unsigned flags = current ? STYLE_SELECTED | STYLE_BOLD : 0;
		const uint32_t key = keys_for_tab(stack->views, view);
		draw_text(&line, STYLE_DIM, index && !all_tabs ? "› " : "");
		const struct area before = line;
		draw_text(&line, flags, current ? "[" : " ");
		if (key)
			draw_format(&line, STYLE_KEY | flags, named ? "%c " : "%c", (char)key);
		draw_text(&line, flags, named ? view->name : "");
		draw_text(&line, warns ? STYLE_WARNING : flags, warns ? "!" : current ? "]" : " ");
		canvas_add_button(before, line.x, key);
		draw_gap(&line, spare > ROOM_FOR_CORNER);
	}
	area_take_right(&line, 1);
	return line;
}
