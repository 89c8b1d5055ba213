/* Tries huge pages for a running process's hot code, and measures the effect. */
#pragma once

#include <stdint.h>

#include "core/base/dialogue.h"
#include "core/base/error.h"

/* Samples with a recorder of its own, and changes nothing before the user's yes. A no, and code
 * that is on huge pages already, count as success; a refusal does not. */
bool hugepages_try(int32_t pid, struct dialogue *dialogue, struct error *error);

/* The same, measuring for this long before and again after. */
bool hugepages_try_for(int32_t pid, uint64_t duration_ns, struct dialogue *dialogue,
		       struct error *error);
