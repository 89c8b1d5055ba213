/* Keeps a profile within its memory budget, and rewrites its stacks. docs/memory.md lists the
 * steps. */
#pragma once

#include "core/model/profile.h"

/* Brings a profile that is over its memory budget back under it. Totals stay exact. */
void compact_to_budget(struct profile *profile);

/* The same for the ledger's and the schedule's shares. It is cheap while they fit. */
void compact_thin_tracks(struct profile *profile);

/* Tells the user what the budget took away. `loss` ends a sentence. */
void compact_warn(struct profile *profile, const char *loss);

/* Rewrites every stack to match profile->options.inline_frames. */
void compact_inline_frames(struct profile *profile);

/* Rewrites every stack with frames[f] in place of each frame f. NO_ID leaves the frame out. */
void compact_replace_frames(struct profile *profile, const uint32_t *frames);

/* Folds the callers with the fewest samples into MARK_FOLDED, until about `limit` nodes are left.
 */
void compact_fold_rare_callers(struct profile *profile, size_t limit);
