#pragma once

#include "core/model/profile.h"
#include "core/record/source.h"

/* Stands for MARK_FOLDED in a saved chain. No architecture can have code there. */
#define SAVED_FOLDED_ADDRESS UINT64_C(0x7f01ded000000000)

/* Gives `sink` the records that rebuild all that the profile holds. The sink stays open: close it
 * to finish the file. Call it on the profile's thread. */
bool profile_save(const struct profile *profile, struct sink *sink, struct error *error);
