/* From a sample's addresses to an entry of the history. */
#pragma once

#include "core/model/profile.h"

/* Interns the sample's stack and context. `samples` is left for the caller to set. */
struct entry sample_to_entry(struct profile *profile, const struct record *record);

void sample_free_scratch(struct sample_scratch *scratch);
