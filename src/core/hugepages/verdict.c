#include "core/hugepages/verdict.h"

#include <math.h>

enum {
	LEAST_VALUES = 4
};

/* Slices of one run are not independent, and a workload drifts, so a change counts only if
 * it exceeds this many standard errors and this fraction of the mean. */
#define CLEAR_ERRORS 4.0
#define CLEAR_FRACTION 0.01

struct measure measure_of(const double *values, size_t count)
{
	double known = 0;
	double mean = 0;
	double squares = 0;
	for (size_t index = 0; index < count; index++) {
		if (!isfinite(values[index]))
			continue;
		const double step = values[index] - mean;
		mean += step / ++known;
		squares += step * (values[index] - mean);
	}
	return (struct measure){known > 0 ? mean : (double)NAN,
				known >= LEAST_VALUES ? sqrt(squares / (known - 1) / known)
						      : (double)NAN};
}

void verdict_describe(bool on_huge_pages, struct measure before, struct measure after,
		      struct buffer *out)
{
	const double change = after.mean - before.mean;
	const double noise = hypot(before.noise, after.noise);
	const bool clear =
		fabs(change) > CLEAR_ERRORS * noise && fabs(change) > CLEAR_FRACTION * before.mean;
	const double change_percent = 100 * change / before.mean;
	const double noise_percent = 100 * noise / before.mean;
	if (!on_huge_pages)
		buffer_append_text(
			out, "inconclusive: the new samples do not show the code on huge pages.");
	else if (isnan(change))
		buffer_append_text(out,
				   "inconclusive: no PMU counted instructions and cycles, so ptop "
				   "cannot tell whether it runs faster. Time the workload itself.");
	else if (isnan(noise_percent))
		buffer_append_text(out, "inconclusive: the run was too short to tell a change from "
					"noise. Give a longer --duration.");
	else if (!clear)
		buffer_format(out,
			      "inconclusive: instructions per cycle changed by %+.1f %%, with "
			      "noise of %.1f %%. That is no clear difference.",
			      change_percent, noise_percent);
	else
		buffer_format(out,
			      "%s in this trial: instructions per cycle changed by %+.1f %%, with "
			      "noise of %.1f %%. A change in the workload would look the same, so "
			      "check with its own timing.",
			      change > 0 ? "better" : "worse", change_percent, noise_percent);
}
