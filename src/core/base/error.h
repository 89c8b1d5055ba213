/* Errors as values. A message says what failed, why, and what to do, in one or two lines. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
	bool usage; /* The user asked for something meaningless, as opposed to something that
		       failed. */
	char message[768];
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
PRINTF_LIKE(2) bool error_set(struct error *error, const char *format, ...);
PRINTF_LIKE(2) bool error_usage(struct error *error, const char *format, ...);
