/* The row of tabs, and the line of advice that leads to one of them. */
#pragma once

#include "ui/frame/buttons.h"
#include "ui/frame/stack.h"
#include "ui/frame/status.h"

/* Under a pane it shows the path to that pane instead. Returns the part that stays free. */
struct area tabs_draw(const struct view_stack *stack, const struct ui_status *status,
		      struct buttons *buttons, struct area line);

/* Takes a row off the bottom of `area`, if there is advice and room for it. */
void tabs_draw_advice(view_list *views, const struct advice *advice, struct buttons *buttons,
		      struct area *area);
