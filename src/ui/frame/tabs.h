/* The row of tabs. */
#pragma once

#include "ui/frame/stack.h"

/* Under a pane it shows the path to that pane instead. Returns the part that stays free. */
struct area tabs_draw(const struct view_stack *stack, const struct ui_status *status,
		      struct area line);
