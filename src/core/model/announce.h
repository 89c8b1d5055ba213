/* Tells profile->on_symbol of the names that samples use, so that a recording has them. */
#pragma once

#include "core/model/profile.h"

/* Announces the function of a frame that lies at `address` in process `pid`, unless that has been
 * done. If the profile shows inlined calls, those follow. */
void announce_frame(struct profile *profile, uint32_t frame, int32_t pid, uint64_t address);
