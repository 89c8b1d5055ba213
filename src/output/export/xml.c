#include "output/export/xml.h"

#include "core/base/text.h"

void xml_text(struct buffer *out, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_safe(&safe, text, false);
	uint32_t character = 0;
	const char *next = buffer_text(&safe);
	for (size_t length; (length = text_decode(next, &character)); next += length) {
		if (character == 0xfffe || character == 0xffff) /* XML forbids them in any form. */
			buffer_format(out, "\\u%04x", character);
		else if (character == '<')
			buffer_append_text(out, "&lt;");
		else if (character == '>')
			buffer_append_text(out, "&gt;");
		else if (character == '&')
			buffer_append_text(out, "&amp;");
		else if (character == '"' || character == '\'')
			buffer_format(out, "&#%u;", character);
		else
			buffer_append(out, next, length);
	}
}
