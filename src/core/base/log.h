/* The log behind -v. */
#pragma once

#include "core/base/error.h"

/* Sends the log to a descriptor, which stays the caller's. Until then nothing is logged. */
void log_start(int descriptor);
bool log_enabled(void);

/* Writes one line, made safe for a terminal. */
PRINTF_LIKE(1) void log_line(const char *format, ...);
