#include "ui/view.h"

extern const struct view FUNCTIONS_VIEW, FLAME_VIEW, PAGES_VIEW, TIMELINE_VIEW, THREADS_VIEW,
	OVERHEAD_VIEW, FINDINGS_VIEW, ANNOTATE_VIEW, HELP_VIEW, MANUAL_VIEW, OUTPUT_VIEW,
	TRIAL_VIEW, PICKER_VIEW, DIFF_VIEW;

static const struct {
	const char *name;
	const struct view *view;
} VIEWS[VIEW_COUNT] = {
	// clang-format off
	[VIEW_FUNCTIONS] = {"Functions", &FUNCTIONS_VIEW},
	[VIEW_FLAME] = {"Flame", &FLAME_VIEW},

	[VIEW_PAGES] = {"Pages", &PAGES_VIEW},

	[VIEW_TIMELINE] = {"Timeline", &TIMELINE_VIEW},
	[VIEW_THREADS] = {"Threads", &THREADS_VIEW},
	[VIEW_OVERHEAD] = {"Overhead", &OVERHEAD_VIEW},
	[VIEW_FINDINGS] = {"Findings", &FINDINGS_VIEW},

	[VIEW_ANNOTATE] = {"Annotate", &ANNOTATE_VIEW},

	[VIEW_HELP] = {"Keys", &HELP_VIEW},
	[VIEW_MANUAL] = {"Manual", &MANUAL_VIEW},
	[VIEW_OUTPUT] = {"Output", &OUTPUT_VIEW},
	[VIEW_TRIAL] = {"Huge pages", &TRIAL_VIEW},
	[VIEW_PICKER] = {"Processes", &PICKER_VIEW},
	[VIEW_DIFF] = {"Difference", &DIFF_VIEW},
	// clang-format on
};

const struct view *view_of(enum view_id id)
{
	return VIEWS[id].view;
}

const char *view_name(enum view_id id)
{
	return VIEWS[id].name;
}
