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

enum verdict verdict_of(struct measure before, struct measure after)
{
	if (isnan(before.mean) || isnan(after.mean))
		return VERDICT_NO_PMU;
	const double change = after.mean - before.mean;
	const bool clear = fabs(change) > CLEAR_ERRORS * hypot(before.noise, after.noise) &&
			   fabs(change) > CLEAR_FRACTION * before.mean;
	if (!clear)
		return VERDICT_WITHIN_NOISE;
	return change > 0 ? VERDICT_BETTER : VERDICT_WORSE;
}

void verdict_describe(enum verdict verdict, struct measure before, struct measure after,
		      struct buffer *out)
{
	const double change = 100 * (after.mean - before.mean) / before.mean;
	const double noise = 100 * hypot(before.noise, after.noise) / before.mean;
	if (verdict == VERDICT_NO_PMU) {
		buffer_append_text(out,
				   "inconclusive: no PMU counted instructions and cycles, so ptop "
				   "cannot tell whether it runs faster. Time the workload itself.");
	} else if (verdict == VERDICT_NOT_HUGE) {
		buffer_append_text(out,
				   "inconclusive: the new samples do not show the code on huge "
				   "pages.");
	} else if (isnan(noise)) {
		buffer_append_text(out, "inconclusive: the run was too short to tell a change from "
					"noise. Give a longer --duration.");
	} else if (verdict == VERDICT_WITHIN_NOISE) {
		buffer_format(
			out,
			"inconclusive: instructions per cycle changed by %+.1f %%, with noise "
			"of %.1f %%. That is no clear difference.",
			change, noise);
	} else {
		buffer_format(out,
			      "%s in this trial: instructions per cycle changed by %+.1f %%, with "
			      "noise of %.1f %%. A change in the workload would look the same, so "
			      "check with its own timing.",
			      verdict == VERDICT_BETTER ? "better" : "worse", change, noise);
	}
}
