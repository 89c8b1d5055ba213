/* Tells the modifiers in `cycles:upp` from the rest of a name, such as `sched:sched_switch`. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* From the colon on, or the name's end if it has none. */
static inline const char *event_name_modifiers(const char *name)
{
	const char *colon = strrchr(name, ':');
	return colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] ? colon
								       : name + strlen(name);
}

/* Whether two names differ at most in their modifiers. */
static inline bool event_names_match(const char *first, const char *second)
{
	const char *end = event_name_modifiers(first);
	return event_name_modifiers(second) - second == end - first &&
	       !memcmp(first, second, (size_t)(end - first));
}
