/* Page sizes as a report section, a picture and a linker's ordering file. */
#pragma once

#include "output/report.h"

extern const struct report_section pages_section;

/* Both fail if the selection has nothing to write. */
bool pages_svg_write(struct queries *queries, const struct selection *selection, struct buffer *out,
		     struct error *error);
bool order_write(struct queries *queries, const struct selection *selection, struct buffer *out,
		 struct error *error);
