/* What ptop prints on standard error, with a target's text made safe, and its exit statuses. */
#pragma once

#include "core/query/queries.h"

enum {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2
};

PRINTF_LIKE(1) void message_print(const char *format, ...);

/* Prints the error, and returns the exit status that goes with it. */
int message_fail(const struct error *error);

/* For commands whose result has no place for them: the profile's notices, or every warning that a
 * report on the selection would have. */
void message_print_notices(const struct profile *profile);
void message_print_warnings(struct queries *queries, const struct selection *selection);
