/* What the patches in kernel/ add: the cost as the kernel measures it, and the times of a loss. */
#pragma once

#include "core/record/patched_abi.h"
#include "pmu/kernel.h"

/* The handshake. Accepting the attr bits is not enough: a later kernel may give them a meaning. */
bool patches_detect(const struct kernel *kernel);

/* Adds what one event has cost since it was opened. */
void patches_add_event_cost(const struct kernel *kernel, int descriptor, struct cost_record *sum);

/* Adds the cost of events that ran `alongside` those of `sum`, or else after them. */
void patches_add_cost(struct cost_record *sum, const struct cost_record *more, bool alongside);

/* What the event's ring has lost since its last LOST record. The count is 0 if that is nothing. */
bool patches_read_pending_loss(const struct kernel *kernel, int descriptor,
			       struct loss_record *loss);
