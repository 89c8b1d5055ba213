/* Takes a sample's stack apart, into runs of frames that are all looked up the same way. */
#pragma once

#include "core/model/code/code.h"
#include "core/record/named_frames.h"

enum domain {
	DOMAIN_USER,
	DOMAIN_KERNEL,
	DOMAIN_FOREIGN, /* A hypervisor or a guest. */
	DOMAIN_NAMED,   /* No address space: the frames are named frames. */
};

struct chain_run {
	const uint64_t *words; /* Leaf first: addresses, or the keys of named frames. */
	uint32_t count;
	enum domain domain;
	enum address_use use;
};

struct chain_named {
	uint32_t position; /* As in struct named_frame. */
	uint32_t offset;   /* In `named_bytes`. */
};

/* All zeroes is an empty one. */
struct chain {
	ARRAY(struct chain_run) runs; /* Leaf first. */
	size_t frame_count;
	struct cursor named_bytes; /* The sample's. */
	ARRAY(struct chain_named) named_frames;
	ARRAY(uint64_t) named_keys;
	size_t named_taken;
};

enum domain chain_sampled_domain(const struct record *record);

/* The runs point into the record and into `chain`. The last `known` words of the sample's chain are
 * taken to be addresses. */
void chain_split(struct chain *chain, const struct record *record, size_t known);
void chain_deinit(struct chain *chain);

static inline struct named_frame chain_named_frame(const struct chain *chain,
						   const struct chain_run *run, uint32_t index)
{
	const size_t number = (size_t)(run->words - chain->named_keys.items) + index;
	struct cursor bytes =
		cursor_from(chain->named_bytes, chain->named_frames.items[number].offset);
	struct named_frame frame;
	named_frames_next(&bytes, &frame);
	return frame;
}
