/* Runs an analyser on a thread of its own, and gives what it writes as a source. The analyser never
 * waits for the reader of that source. Unwound records wait in a bounded queue; what does not fit
 * is reported to the reader as dropped, and still reaches the analyser's other sinks. */
#pragma once

#include "core/analyser/analyser.h"

/* The queue holds `queue_bytes` of samples, and half as much each of switches and of the rest.
 * Stopping the result stops the analyser's source, and closing it waits for the thread. */
struct source *relay_start(struct analyser *analyser, size_t queue_bytes, struct error *error);
