/* The rule for an address of a process: finds its binary's table, and caches what that says. */
#pragma once

#include "core/unwind/table.h"
#include "core/unwind/unwinder.h"

enum {
	RECENT_RULE_BITS = 15,
	/* A key is an address with the number of its address space above it. */
	RULE_ADDRESS_BITS = 48,
};

struct recent_rule {
	uint64_t key;
	struct rule rule;
};

/* All zeroes is an empty one. */
struct rules {
	struct map table_of_binary;
	struct map tag_of_version;
	uint64_t epoch; /* Grows when the tags are given out anew. */
	bool recent_is_stale;
	/* Most frames hit this, and skip the search for the mapping and its table. */
	struct recent_rule recent[1 << RECENT_RULE_BITS];
};

/* The rules of one address space. */
struct space_rules {
	struct rules *all;
	const struct unwind_space *space;
	const struct machine *machine;
	uint64_t tag;
};

void rules_deinit(struct rules *rules);
void rules_forget(struct rules *rules, const struct binary *binary);

/* The machine is NULL for an architecture that ptop cannot unwind. */
struct space_rules rules_of_space(struct rules *rules, const struct unwind_space *space);

const struct machine *rules_machine(enum architecture architecture);

/* False if nothing is mapped there. The table is NULL for generated code, whose addresses are too
 * many and short-lived to cache. */
bool rules_locate(const struct space_rules *rules, uint64_t address, struct unwind_table **table,
		  uint64_t *offset);

/* Without the cache of recent addresses. */
struct rule rules_find(const struct space_rules *rules, uint64_t address);

static inline struct rule rules_at(const struct space_rules *rules, uint64_t address)
{
	if (address >> RULE_ADDRESS_BITS)
		return rules_find(rules, address);
	const uint64_t key = address | rules->tag;
	struct recent_rule *slot =
		&rules->all->recent[key * 0x9e3779b97f4a7c15ULL >> (64 - RECENT_RULE_BITS)];
	if (__builtin_expect(slot->key != key, 0))
		*slot = (struct recent_rule){key, rules_find(rules, address)};
	return slot->rule;
}
