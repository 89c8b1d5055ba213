#include "cli/views.h"

#include "ui/panes/panes.h"
#include "ui/views/views.h"

/* The tabs come first, in the order of their number keys. */
static const struct view *const VIEWS[] = {
	&FUNCTIONS_VIEW, &FLAME_VIEW,    &PAGES_VIEW,    &TIMELINE_VIEW, &THREADS_VIEW,
	&OVERHEAD_VIEW,  &FINDINGS_VIEW, &ANNOTATE_VIEW, &HELP_VIEW,     &MANUAL_VIEW,
	&OUTPUT_VIEW,    &TRIAL_VIEW,    &PICKER_VIEW,   &DIFF_VIEW,
};

const struct view *views_screen(size_t index)
{
	return index < COUNT_OF(VIEWS) ? VIEWS[index] : NULL;
}
