/* Leaves out the outer frames that a sample shares with its thread's last one, which are most of a
 * deep stack. Only for records that stay in this process: restoring checks nothing. */
#pragma once

#include "core/base/array.h"
#include "core/base/suffix_buffer.h"
#include "core/record/record.h"

enum {
	RECENT_CHAINS = 16
};

/* All zeroes is an empty one. */
struct recent_chains {
	struct suffix_buffer by_thread[RECENT_CHAINS];
	ARRAY(uint64_t) shortened;
};

void recent_chains_deinit(struct recent_chains *chains);

size_t recent_chains_bytes(const struct recent_chains *chains);

/* What is shortened from here on can be restored without what came before. */
void recent_chains_forget(struct recent_chains *chains);

/* After either, the sample's chain lies in `chains` until the next call. */
void recent_chains_shorten(struct recent_chains *chains, struct record *record);
void recent_chains_restore(struct recent_chains *chains, struct record *record);
