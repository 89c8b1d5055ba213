/* For --off-cpu: the stack of a thread that was already waiting when ptop attached. The kernel
 * samples a thread only as it leaves a CPU, which one that hangs never does again. */
#pragma once

#include "core/record/queue.h"

/* If the thread that `about` names waits in the kernel, queues a sample of `event` and a switch. */
void sleepers_describe(struct record about, uint32_t event, const struct perf_event_attr *attr,
		       struct queue *queue);
