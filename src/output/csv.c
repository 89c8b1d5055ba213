#include "output/csv.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/text.h"
#include "core/base/units.h"

void csv_text(struct buffer *out, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	const char *first = text ? text + strspn(text, " ") : "";
	if (*first && strchr("=+-@", *first))
		buffer_append_text(&safe, "'");
	text_append_safe(&safe, text ? text : "", false);
	/* Some spreadsheets split at semicolons too. */
	const char *quote = strpbrk(buffer_text(&safe), ",;\"") ? "\"" : "";
	buffer_append_text(out, quote);
	ARRAY_EACH(byte, &safe) {
		if (*byte == '"')
			ARRAY_PUSH(out, '"');
		ARRAY_PUSH(out, *byte);
	}
	buffer_format(out, "%s,", quote);
}

void csv_count(struct buffer *out, uint64_t count)
{
	if (count != UNKNOWN)
		buffer_format(out, "%" PRIu64, count);
	buffer_append_text(out, ",");
}

void csv_id(struct buffer *out, int64_t id)
{
	csv_count(out, id < 0 ? UNKNOWN : (uint64_t)id);
}

void csv_real(struct buffer *out, double value)
{
	if (isfinite(value))
		buffer_format(out, "%.6g", value);
	buffer_append_text(out, ",");
}

void csv_end_row(struct buffer *out)
{
	*ARRAY_LAST(out) = '\n';
}
