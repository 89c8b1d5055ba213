/* The places on the screen where a click stands for a key: tabs, hints and the line of advice. */
#pragma once

#include "ui/widgets/canvas.h"

struct button {
	struct area area;
	uint32_t key;
};

struct buttons {
	ARRAY(struct button) all;
};

/* Makes a button of what was drawn on a line between `before` and `after`. */
static inline void buttons_add(struct buttons *buttons, struct area before, struct area after,
			       uint32_t key)
{
	before.width -= after.width;
	ARRAY_PUSH(&buttons->all, (struct button){before, key});
}

/* The key of the button at this place, or 0. */
static inline uint32_t buttons_key_at(const struct buttons *buttons, int x, int y)
{
	ARRAY_EACH(button, &buttons->all)
		if (area_holds(button->area, x, y))
			return button->key;
	return 0;
}
