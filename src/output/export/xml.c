#include "output/export/xml.h"

#include "core/base/text.h"

void xml_text(struct buffer *out, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_safe(&safe, text, false);
	ARRAY_EACH(byte, &safe) {
		if (*byte == '<' || *byte == '>' || *byte == '&')
			buffer_append_text(out, *byte == '<'   ? "&lt;"
						: *byte == '>' ? "&gt;"
							       : "&amp;");
		else if (*byte == '"' || *byte == '\'')
			buffer_format(out, "&#%u;", *byte);
		else
			ARRAY_PUSH(out, *byte);
	}
}
