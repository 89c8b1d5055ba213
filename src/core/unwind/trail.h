/* The frames of an earlier walk up one stack. Most of a deep stack is as it was at the last sample,
 * and checking that takes two independent loads for each frame, where a step has to wait for its
 * rule. Where the source says that the bytes are the same, it takes none. */
#pragma once

#include "core/base/array.h"
#include "core/base/suffix_buffer.h"
#include "core/unwind/walk.h"

struct trail_frame {
	uint64_t pc;
	uint64_t sp;
	uint64_t fp;
	int32_t return_offset; /* Those of the rule that led from here to the caller. */
	int32_t fp_offset;
};

typedef ARRAY(struct trail_frame) trail_frames;

/* All zeroes is an empty one. */
struct trail {
	trail_frames frames;            /* Outermost first, and each the caller of the next. */
	struct suffix_buffer addresses; /* Their pcs, leaf first. */
	uint64_t copy_number;           /* Of the stack copy that they were last found in. */
	uint64_t tag;                   /* Of the address space whose rules they followed. */
};

void trail_deinit(struct trail *trail);

/* For a walk that has come to `frame`. `*left` counts the trail's frames that it has not passed
 * yet. True if the last of those is now that frame, and all above are still in the copy. */
bool trail_is_joined(const struct trail *trail, size_t *left, struct trail_frame frame,
		     const struct stack_copy *stack, uint64_t address_mask);

/* Keeps the `kept` outermost frames, and puts `inner`, which is leaf first, below them. */
void trail_update(struct trail *trail, size_t kept, const trail_frames *inner,
		  const struct stack_copy *stack);

/* Writes the pcs of all but the outermost frame, leaf first, and returns their end. */
uint64_t *trail_copy_addresses(const struct trail *trail, uint64_t *addresses);
