/* From a sample's addresses to an entry of the history. */
#pragma once

#include "core/model/profile.h"

/* Interns the sample's stack and context. `samples` is left for the caller to set. */
struct entry sample_to_entry(struct profile *profile, const struct record *record);

/* Tells profile->on_symbol of a frame's function, unless it already knows it at that place. */
void sample_announce_name(struct profile *profile, uint32_t frame, int32_t pid, uint64_t address);

/* The same, and of the calls that are inlined there, if the profile shows those. */
void sample_announce_frame(struct profile *profile, uint32_t frame, int32_t pid, uint64_t address);

/* Call it when functions or objects may have got other numbers. */
void sample_forget_announced(struct sample_scratch *scratch);

void sample_free_scratch(struct sample_scratch *scratch);
