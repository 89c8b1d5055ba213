/* The list of the hottest functions that Functions, Timeline and Threads show. */
#include "ui/views/views.h"
#include "ui/widgets/table.h"

enum {
	NARROWEST_COLUMN = 56
};

static unsigned style_function(const void *row)
{
	return style_of_object(((const struct hot_function *)row)->object_kind);
}

void draw_hottest(struct area area, const struct hottest *hottest)
{
	const bool paired =
		area.width >= 2 * NARROWEST_COLUMN && hottest->count > (size_t)area.height;
	const int width = paired ? area.width / 2 : area.width;
	/* Its rows have no margin on the left. */
	struct table_widget widget = table_widget_new(hottest_table(hottest), width + LIST_MARGIN);
	struct table_field *share = table_widget_field(&widget, "Share");
	share->bar_column = share->column;
	share->bar_width = MIN(width / 8, 10);
	table_widget_field(&widget, "Function")->style = style_function;
	widget.full_bar = units_share(hottest->functions[0].period, hottest->all.period);
	struct area column = area_take_left(&area, width);
	for (size_t index = 0; index < hottest->count; index++) {
		if (!column.height)
			column = area_take_left(&area, width);
		table_widget_draw_row(&widget, &hottest->functions[index],
				      area_take_top(&column, 1));
	}
}
