/* What the records that have left the backlog still say about those that stay: the events, the live
 * threads and their mappings, the names of functions. It keeps those records themselves, each until
 * state_rules.h says that it is obsolete. */
#pragma once

#include "core/backlog/chunks.h"

struct checkpoint;

/* Past `limit_bytes` it drops the older half of whichever kind of record takes the most. */
struct checkpoint *checkpoint_new(size_t limit_bytes);
void checkpoint_free(struct checkpoint *checkpoint);

/* Takes every record that leaves, in order. */
void checkpoint_add(struct checkpoint *checkpoint, const struct record *record);

size_t checkpoint_bytes(const struct checkpoint *checkpoint);

/* Whether the limit has cost it records that may be needed. */
bool checkpoint_overflowed(const struct checkpoint *checkpoint);

/* Appends the records that bring a reader to this state. All have the time 0, as at an attach, but
 * for the latest running totals. */
void checkpoint_restore(struct checkpoint *checkpoint, struct chunks *out);
