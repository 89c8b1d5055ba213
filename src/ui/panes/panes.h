/* The views that show something other than a profile, and the subject that each takes. */
#pragma once

#include "core/base/dialogue.h"
#include "core/base/process_table.h"
#include "ui/view.h"

extern const struct view HELP_VIEW;

/* It opens at the section that is its argument, or else at that of the top view. */
extern const struct view MANUAL_VIEW;

/* Its subject is an int: a descriptor of the command's output that never blocks. */
extern const struct view OUTPUT_VIEW;

/* A line of output as a terminal would have left it, without its colours. `line` holds it. */
const char *output_tidy_line(const uint8_t *text, const uint8_t *end, struct buffer *line);

/* Its argument is an int32_t: the process to try huge pages on. */
extern const struct view TRIAL_VIEW;
struct trial_subject {
	bool (*try_huge_pages)(int32_t pid, struct dialogue *dialogue, struct error *error);
};

extern const struct view PICKER_VIEW;
struct picker_subject {
	void *context;
	void (*list_processes)(void *context, struct process_table *table);
	/* The picker quits once this succeeds. */
	bool (*attach)(void *context, int32_t pid, struct error *error);
};
