/* Errors as values. A message says what failed, why, and what to do, in one or two lines. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* In a PRINTF_LIKE function: formats its arguments into an array, cutting what does not fit. */
#define FORMAT_INTO(array, format)                                                                 \
	({                                                                                         \
		va_list arguments_;                                                                \
		va_start(arguments_, format);                                                      \
		vsnprintf(array, sizeof(array), format, arguments_);                               \
		va_end(arguments_);                                                                \
	})

struct error {
	bool usage; /* The command line makes no sense, as opposed to something having failed. */
	char message[768];
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
PRINTF_LIKE(2) bool error_set(struct error *error, const char *format, ...);
PRINTF_LIKE(2) bool error_usage(struct error *error, const char *format, ...);
