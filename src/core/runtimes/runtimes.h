/* Shows each record to the runtimes, between unwinding and the model. */
#pragma once

#include "core/runtimes/runtime.h"

struct runtimes;

struct runtimes *runtimes_new(struct runtime_host host);
void runtimes_free(struct runtimes *runtimes);

/* A sample that has no named frames may get some, which last until the next call. False if the
 * record goes no further. */
bool runtimes_see(struct runtimes *runtimes, struct record *record);
