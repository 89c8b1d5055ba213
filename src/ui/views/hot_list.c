#include "ui/views/hot_list.h"

enum {
	NARROWEST_COLUMN = 56,
	WIDEST_BAR = 10
};

void draw_hottest(struct area area, const struct hottest *hottest)
{
	const bool paired =
		area.width >= 2 * NARROWEST_COLUMN && hottest->count > (size_t)area.height;
	const int width = paired ? area.width / 2 : area.width;
	struct area column = area_take_left(&area, width);
	for (size_t index = 0; index < hottest->count; index++) {
		const struct hot_function *hot = &hottest->functions[index];
		const double percent = units_share(hot->period, hottest->all.period);
		if (!column.height)
			column = area_take_left(&area, width);
		struct area line = area_take_top(&column, 1);
		draw_gap(&line, 1);
		draw_percent(&line, STYLE_PLAIN, percent);
		draw_gap(&line, 1);
		draw_bar(&line, MIN(width / 8, WIDEST_BAR), STYLE_ACCENT,
			 (double)hot->period / (double)hottest->functions[0].period);
		draw_gap(&line, 1);
		draw_name(&line, line.width - 1, style_of_object(hot->object_kind), hot->name);
	}
}
