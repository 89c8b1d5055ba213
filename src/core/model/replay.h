/* Turns a profile's ledger and schedule back into records, so that it can be saved. A profile that
 * takes them gets the same totals. Within one point of a track, the order of events is made up. */
#pragma once

#include "core/model/profile.h"

struct replay;

/* The profile must not change until the replay is freed. */
struct replay *replay_new(const struct profile *profile);
void replay_free(struct replay *replay);

/* The next record, unless it comes after `until_ns` from the start of sampling. Its own times are
 * on the run's clock. */
bool replay_next(struct replay *replay, uint64_t until_ns, struct record *record);

/* A record of this kind, with the ids that the thread of this number is saved under. */
struct record replay_record_of(const struct profile *profile, enum record_kind kind,
			       uint32_t number, uint64_t time_ns);
