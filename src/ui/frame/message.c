#include "ui/frame/message.h"

#include "ui/widgets/widgets.h"

void message_set(struct message *message, unsigned style, const char *format, ...)
{
	FORMAT_INTO(message->text, format);
	message->style = style;
}

void message_draw(const struct message *message, struct area body)
{
	struct area inner = body;
	area_take_left(&inner, 1);
	const int rows = wrapped_rows(inner, message->text);
	for (struct area blank = area_take_bottom(&body, rows); blank.height;) {
		struct area line = area_take_top(&blank, 1);
		draw_gap(&line, line.width);
	}
	inner = area_take_bottom(&inner, rows);
	draw_wrapped(&inner, message->style | STYLE_BOLD, message->text);
}
