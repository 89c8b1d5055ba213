#include "ui/frame/status.h"

const char *status_why_empty(const struct ui_status *status, bool narrowed)
{
	const struct summary *summary = &status->summary;
	if (summary->selected.samples || summary->selected.period)
		return NULL;
	if (!status->live && !status->complete)
		return "Waiting for samples from the recording.";
	if (narrowed)
		return "No samples fall within this focus and range. Esc widens them again.";
	if (event_role(summary->kind)->when_empty)
		return event_role(summary->kind)->when_empty;
	if (summary->asleep)
		return "The target is asleep: it used no CPU in this range, so there is nothing to "
		       "sample. Threads (5) shows who is blocked, and --off-cpu shows where.";
	if (summary->hidden_kernel_percent > 50)
		return "No samples: the target runs in the kernel, which this event may not see. "
		       "ptop doctor says how to allow it.";
	if (!summary->whole_run)
		return "No samples in the last seconds. Press t for the whole run.";
	if (summary->event_count > 1)
		return "This event has no samples. Press e for the next one.";
	if (summary->exited)
		return "The target exited before it could be sampled. A higher rate, such as "
		       "-F 10000, catches shorter runs.";
	return status->complete ? "This run has no samples." : "Waiting for the first samples.";
}
