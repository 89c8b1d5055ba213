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

/* All zeroes is an empty one. */
struct chain {
	ARRAY(struct chain_run) runs; /* Leaf first. */
	size_t frame_count;
	ARRAY(struct named_frame) named_frames;
	ARRAY(uint64_t) named_keys;
	size_t named_taken;
};

enum domain chain_sampled_domain(const struct record *record);

/* The runs point into the record and into `chain`. */
void chain_split(struct chain *chain, const struct record *record);
void chain_deinit(struct chain *chain);

static inline const struct named_frame *
chain_named_frame(const struct chain *chain, const struct chain_run *run, uint32_t index)
{
	return &chain->named_frames.items[run->words - chain->named_keys.items + index];
}
