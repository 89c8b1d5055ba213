/* The sections of a report that say more than one table does. */
#pragma once

#include "output/report.h"

extern const struct report_section functions_section;
extern const struct report_section callers_section;
extern const struct report_section pages_section;
extern const struct report_section timeline_section;
extern const struct report_section threads_section;
extern const struct report_section overhead_section;
extern const struct report_section findings_section;
extern const struct report_section annotate_section; /* Of report.annotated_function. */

/* Every text and JSON report has these, whatever its view. */
void heading_text(const struct report *report, struct stream *stream);
void heading_json(const struct report *report, struct json *json);
void findings_text(const struct report *report, struct stream *stream);

/* Wraps the text, with its later lines indented as far as `lead` is long, and ends the line. */
void report_paragraph(const struct report *report, const char *lead, const char *text,
		      struct buffer *out);
