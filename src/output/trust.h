/* The sections that say whether a profile can be trusted, and what stands out in it. */
#pragma once

#include "output/report.h"

extern const struct report_section overhead_section;
extern const struct report_section findings_section;

/* Every report has these, whatever its view. */
void totals_json(const struct report *report, json_object *root);
void findings_text(const struct report *report, struct buffer *out);
void findings_json(const struct report *report, json_object *root);
