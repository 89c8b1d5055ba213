/* Text for SVG. */
#pragma once

#include "core/base/text.h"

/* Appends any bytes so that they are safe in an element or a quoted attribute. */
static inline void xml_text(struct buffer *out, const char *text)
{
	static const char *const ENTITIES[] = {"&lt;", "&gt;", "&amp;", "&#34;", "&#39;"};
	text_append_escaped(out, text, "<>&\"'", ENTITIES);
}
