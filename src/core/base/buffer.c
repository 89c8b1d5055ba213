#include "core/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_deinit(struct buffer *buffer)
{
	ARRAY_FREE(buffer);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 128;;) {
		ARRAY_RESERVE(buffer, buffer->count + room);
		va_list arguments;
		va_start(arguments, format);
		const int length =
			vsnprintf((char *)buffer->items + buffer->count, room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->count += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

const char *buffer_text(struct buffer *buffer)
{
	ARRAY_RESERVE(buffer, buffer->count + 1);
	buffer->items[buffer->count] = 0;
	return (const char *)buffer->items;
}
