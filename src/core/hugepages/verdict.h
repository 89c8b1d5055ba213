/* Compares a process before and after a collapse, without claiming more than the noise allows. */
#pragma once

#include "core/base/buffer.h"

struct measure {
	double mean;  /* NAN if it was not measured. */
	double noise; /* The standard error of the mean; NAN with too few values to tell. */
};

/* Of the values that are not NAN. */
struct measure measure_of(const double *values, size_t count);

/* Judges by instructions per cycle, if the code did reach huge pages. Appends "inconclusive",
 * "better" or "worse", and the grounds. */
void verdict_describe(bool on_huge_pages, struct measure before, struct measure after,
		      struct buffer *out);
