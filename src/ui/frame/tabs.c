#include "ui/frame/tabs.h"

#include "ui/frame/keys.h"

enum {
	WHOLE_NAME = 99,
	ROOM_FOR_CORNER = 24,
	/* On a narrower screen, tabs that do not fit show only their numbers. */
	LEAST_WIDTH_FOR_CUT_NAMES = 79,
};

/* What is left of `width` if each tab but the current one shows at most so many letters. */
static int spare_columns(const struct view_stack *stack, int width, int letters)
{
	for (const struct view_slot *slot = stack->slots.items;
	     slot < stack->slots.items + view_tab_count(stack->views); slot++)
		width -= 4 + (int)strnlen(slot->view->name, slot == view_stack_top(stack)
								    ? WHOLE_NAME
								    : (size_t)letters);
	return width;
}

static int letters_that_fit(const struct view_stack *stack, int width)
{
	int letters = WHOLE_NAME;
	while (letters && spare_columns(stack, width, letters) < 0)
		letters = width < LEAST_WIDTH_FOR_CUT_NAMES ? 0 : letters - 1;
	return letters;
}

struct area tabs_draw(const struct view_stack *stack, const struct ui_status *status,
		      struct area line)
{
	draw_gap(&line, 1);
	draw_text(&line, STYLE_TAB, status->has_profile ? "" : "ptop  ");
	const bool all_tabs = status->has_profile && stack->open.count == 1;
	const bool roomy =
		all_tabs && spare_columns(stack, line.width, WHOLE_NAME) > ROOM_FOR_CORNER;
	const int letters = all_tabs ? letters_that_fit(stack, line.width) : WHOLE_NAME;
	const size_t count = all_tabs ? view_tab_count(stack->views) : stack->open.count;
	for (size_t index = 0; index < count; index++) {
		const struct view *view =
			all_tabs ? stack->views(index) : stack->open.items[index]->view;
		const bool current = view == view_stack_top(stack)->view;
		const bool warns = view->advise && status->advice.finding_count && !current;
		const unsigned flags = current ? STYLE_SELECTED | STYLE_BOLD : 0;
		const uint32_t key = keys_for_tab(stack->views, view);
		draw_text(&line, STYLE_DIM, index && !all_tabs ? "› " : "");
		const struct area before = line;
		draw_text(&line, flags, current ? "[" : " ");
		if (key)
			draw_format(&line, STYLE_KEY | flags, letters || current ? "%c " : "%c",
				    (char)key);
		draw_format(&line, flags, "%.*s", current ? WHOLE_NAME : letters, view->name);
		draw_text(&line, warns ? STYLE_WARNING : flags, warns ? "!" : current ? "]" : " ");
		canvas_add_button(before, line.x, key);
		draw_gap(&line, roomy);
	}
	return area_inset(line, 0, 1);
}
