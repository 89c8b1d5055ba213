/* Takes a sample's chain apart, into stretches that are all looked up the same way. */
#pragma once

#include "core/model/code/code.h"

enum domain {
	DOMAIN_USER,
	DOMAIN_KERNEL,
	DOMAIN_FOREIGN
};

struct stretch {
	const uint64_t *addresses; /* Leaf first, within the record. */
	uint32_t count;
	enum domain domain;
	enum frame_kind kind; /* With FRAME_CALL they are return addresses. */
};

struct stretches {
	struct stretch *items;
	size_t count;
	size_t capacity;
	size_t address_count;
};

enum domain chain_sampled_domain(const struct record *record);

/* Leaf first. The first stretch is the sampled address. */
void chain_split(const struct record *record, struct stretches *stretches);
