/* What a frame of the flame graph shows, whether ptop draws it or the script does. */
#pragma once

#include "core/base/text.h"
#include "core/query/stacks/calltree.h"

/* In the syntax of CSS. */
struct label flame_colour(const struct calltree_node *node);

/* Appends what follows the name in a tooltip: ` in libc.so.6 (also other)`. */
void flame_append_origin(struct buffer *out, const struct calltree_node *node);

/* `1,234 samples`, or the time that a thread was blocked. */
struct sentence flame_amount(struct weight weight, struct event_kind kind);
