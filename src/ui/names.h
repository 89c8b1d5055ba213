/* Makes C++ and Rust names fit. */
#pragma once

#include "core/base/buffer.h"

/* Replaces `out` with as much of `name` as fits. It gives up parameters, then template
 * arguments, then scopes from the left. The last part is never cut, so it may still be too wide. */
void names_shorten(const char *name, size_t columns, struct buffer *out);
