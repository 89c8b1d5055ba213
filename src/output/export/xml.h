/* Text for SVG. */
#pragma once

#include "core/base/buffer.h"

/* Appends any bytes so that they are safe in an element or a quoted attribute. */
void xml_text(struct buffer *out, const char *text);
