#include "ui/frame/message.h"

#include "ui/widgets/widgets.h"

void message_set(struct message *message, unsigned style, const char *format, ...)
{
	FORMAT_INTO(message->text, format);
	message->style = style;
}

void message_draw(const struct message *message, struct area body)
{
	const int count = wrapped_rows(area_inset(body, 1, 0), message->text);
	struct area rows = area_take_bottom(&body, count);
	for (int row = 0; row < rows.height; row++)
		draw_line(area_row(rows, row), STYLE_PLAIN, "%*s", rows.width, "");
	draw_labelled(&rows, 1, "", message->style | STYLE_BOLD, message->text);
}
