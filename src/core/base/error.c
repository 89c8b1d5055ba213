#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void describe(struct error *error, const char *format,
							   va_list arguments)
{
	/* The arguments may quote the message that is being replaced. */
	char message[sizeof error->message];
	vsnprintf(message, sizeof message, format, arguments);
	memcpy(error->message, message, strlen(message) + 1);
}

bool error_set(struct error *error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	describe(error, format, arguments);
	va_end(arguments);
	error->usage = false;
	return false;
}

bool error_usage(struct error *error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	describe(error, format, arguments);
	va_end(arguments);
	error->usage = true;
	return false;
}
