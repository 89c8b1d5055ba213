/* Runs an analyser on a thread of its own, and gives what it writes as a source. Unwound records
 * wait in a bounded queue. If that is full, the analyser of a pipe waits. That of a live target
 * does not: the reader is told of what was dropped, and the analyser's other sinks still get it. */
#pragma once

#include "core/analyser/analyser.h"

/* The queue holds `queue_bytes` of samples, and half as much each of switches and of the rest.
 * Stopping the result stops the analyser's source, and closing it waits for the thread. */
struct source *relay_start(struct analyser *analyser, size_t queue_bytes, struct error *error);
