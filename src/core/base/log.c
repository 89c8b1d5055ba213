#include "core/base/log.h"

#include "core/base/file.h"
#include "core/base/text.h"

static _Atomic int log_descriptor = -1;

void log_start(int descriptor)
{
	log_descriptor = descriptor;
}

bool log_enabled(void)
{
	return log_descriptor >= 0;
}

void log_line(const char *format, ...)
{
	if (!log_enabled())
		return;
	char text[1024];
	FORMAT_INTO(text, format);
	CLEANUP(buffer_deinit) struct buffer line = {0};
	buffer_append_text(&line, "ptop: ");
	text_append_safe(&line, text, false);
	buffer_append_text(&line, "\n");
	file_write_all(log_descriptor, line.items, line.count);
}
