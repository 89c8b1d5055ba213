/* What every report starts with: the run, its events and how its stacks ended. */
#pragma once

#include "output/report.h"

void heading_text(const struct report *report, struct buffer *out);
void heading_json(const struct report *report, json_object *root);
