/* Shortens function names to a width. Parameters go first, then template arguments, then scopes
 * from the left. */
#pragma once

#include "core/base/buffer.h"

/* Replaces `out` with as much of `name` as fits, made safe. The last part is never cut, so it may
 * still be too wide. */
void names_shorten(const char *name, size_t columns, struct buffer *out);

/* Names that are shown in one table. All zeroes is an empty set. */
struct short_names {
	ARRAY(struct short_name *) all;
};

void short_names_deinit(struct short_names *names);

/* Copies the name. They are numbered from 0. */
void short_names_add(struct short_names *names, const char *name, size_t columns);

/* Shortens every name. Different names stay different: they keep the words in which they differ, as
 * in `vector<…Row…>::push_back`, or get a number if even that is too wide. */
void short_names_fit(struct short_names *names);

/* After short_names_fit. It is safe to show. */
const char *short_names_text(const struct short_names *names, size_t number);

/* The columns of the widest. */
size_t short_names_width(const struct short_names *names);

/* Whether `name` may have been shown as `typed`: its words come in that order, and those outside
 * brackets end alike. `...` counts as `…`. */
bool names_abbreviates(const char *typed, const char *name);
