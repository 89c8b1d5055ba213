#include "core/unwind/rules.h"

enum {
	MOST_TAGS = 4096
};

void rules_deinit(struct rules *rules)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(&rules->table_of_binary, &position, &slot);)
		unwind_table_free(map_pointer(slot.value));
	map_deinit(&rules->table_of_binary);
	map_deinit(&rules->tag_of_version);
}

void rules_forget(struct rules *rules, const struct binary *binary)
{
	struct unwind_table *table =
		map_pointer(map_get(&rules->table_of_binary, (uintptr_t)binary));
	if (!table)
		return;
	map_remove(&rules->table_of_binary, (uintptr_t)binary);
	unwind_table_free(table);
	/* Its rules may be better next time, if its file has been downloaded. */
	rules->recent_is_stale = true;
}

const struct machine *rules_machine(enum architecture architecture)
{
	if (architecture == ARCH_X86_64)
		return &MACHINE_X86_64;
	return architecture == ARCH_AARCH64 ? &MACHINE_AARCH64 : NULL;
}

struct space_rules rules_of_space(struct rules *rules, const struct unwind_space *space)
{
	struct map *tags = &rules->tag_of_version;
	if (tags->count >= MOST_TAGS || rules->recent_is_stale) {
		rules->recent_is_stale = false;
		rules->epoch++;
		map_deinit(tags);
		memset(rules->recent, 0, sizeof rules->recent);
	}
	uint64_t *tag = map_at(tags, space->version);
	if (!*tag)
		*tag = (space->version ? tags->count + 1 : 1) << RULE_ADDRESS_BITS;
	return (struct space_rules){rules, space, rules_machine(space->architecture), *tag};
}

bool rules_locate(const struct space_rules *rules, uint64_t address, struct unwind_table **table,
		  uint64_t *offset)
{
	struct unwind_code code;
	*table = NULL;
	if (!rules->space->locate(rules->space->context, address, &code))
		return false;
	*offset = address - code.start + code.offset;
	if (!code.binary || frame_traits(binary_frame_kind(code.binary))->per_process)
		return true;
	uint64_t *kept = map_at(&rules->all->table_of_binary, (uintptr_t)code.binary);
	if (!*kept)
		*kept = (uintptr_t)unwind_table_new(code.binary, rules->machine);
	*table = map_pointer(*kept);
	return true;
}

struct rule rules_find(const struct space_rules *rules, uint64_t address)
{
	struct unwind_table *table = NULL;
	uint64_t offset = 0;
	if (!rules_locate(rules, address, &table, &offset))
		return RULE_OF(RULE_UNMAPPED);
	return table ? unwind_table_rule(table, offset) : RULE_FRAME_RECORD(RULE_FRAME_POINTER);
}
