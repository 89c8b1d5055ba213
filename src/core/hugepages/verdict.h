/* Compares a process before and after a collapse, without claiming more than the noise allows. */
#pragma once

#include "core/base/buffer.h"

struct measure {
	double mean;  /* NAN if it was not measured. */
	double noise; /* The standard error of the mean; NAN with too few values to tell. */
};

/* Of the values that are not NAN. */
struct measure measure_of(const double *values, size_t count);

enum verdict {
	VERDICT_NO_PMU,
	VERDICT_NOT_HUGE, /* The code did not reach huge pages, so there is nothing to compare. */
	VERDICT_WITHIN_NOISE,
	VERDICT_BETTER,
	VERDICT_WORSE,
};

/* Judges by instructions per cycle. */
enum verdict verdict_of(struct measure before, struct measure after);

/* Appends "inconclusive", "better" or "worse", and the grounds. */
void verdict_describe(enum verdict verdict, struct measure before, struct measure after,
		      struct buffer *out);
