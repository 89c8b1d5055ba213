#include "core/base/error.h"

#include <string.h>

/* The arguments may quote the message that is being replaced, so the new one is made apart. */
static bool replace(struct error *error, const char *message, bool usage)
{
	memcpy(error->message, message, strlen(message) + 1);
	error->usage = usage;
	return false;
}

bool error_set(struct error *error, const char *format, ...)
{
	char message[sizeof error->message];
	FORMAT_INTO(message, format);
	return replace(error, message, false);
}

bool error_usage(struct error *error, const char *format, ...)
{
	char message[sizeof error->message];
	FORMAT_INTO(message, format);
	return replace(error, message, true);
}
