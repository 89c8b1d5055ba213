/* What the patches in kernel/ add: the cost as the kernel measures it, and the times of a loss. */
#pragma once

#include "core/record/patched_abi.h"
#include "pmu/capture/threads/attachment.h"

/* The handshake. Accepting the attr bits is not enough: a later kernel may give them a meaning. */
bool patches_detect(const struct kernel *kernel);

/* Makes a column account its cost and time its losses, where it can have any. */
void patches_opt_in(struct column *column);

/* Adds what one event has cost since it was opened. */
void patches_add_event_cost(const struct kernel *kernel, int descriptor, struct cost_record *sum);

/* What the attachment's events have cost since they were opened. */
struct cost_record patches_read_cost(const struct attachment *attachment);

/* Adds the cost of events that ran `alongside` those of `sum`, or else after them. */
void patches_add_cost(struct cost_record *sum, const struct cost_record *more, bool alongside);

/* What a CPU's ring has lost since its last LOST record. The count is 0 if that is nothing. */
struct loss_record patches_read_untold_loss(const struct attachment *attachment, int cpu);
