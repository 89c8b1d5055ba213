/* Writes out a checkpoint, in an order that gives each record the meaning that it had. */
#include "core/backlog/state.h"

/* A name is tied to a mapping, whose process may be long gone. So the names of files are given in
 * an address space of their own, under a pid that no kernel gives out. */
#define NAMES_PID INT32_MAX

struct restorer {
	const struct checkpoint *checkpoint;
	struct chunks *out;
	struct unpacker unpacker;
	struct map spaces; /* By pid: what has been mapped for the sake of names. */
};

static struct record unpack(struct restorer *self, uint32_t number)
{
	const struct kept_record *kept = &self->checkpoint->records.items[number];
	struct record record = kept_record_unpack(kept, &self->unpacker);
	if (kept->scope != STATE_TOTALS)
		record.time_ns = 0;
	return record;
}

static void append_as(struct restorer *self, struct record record, int32_t pid)
{
	if (record.pid != pid)
		record.pid = record.tid = pid;
	chunks_append(self->out, &record);
}

static void append_scopes(struct restorer *self, enum state_scope first, enum state_scope last)
{
	for (uint32_t number = 0; number < self->checkpoint->records.count; number++) {
		const struct kept_record *kept = &self->checkpoint->records.items[number];
		if (kept->scope >= first && kept->scope <= last)
			append_as(self, unpack(self, number), kept->pid);
	}
}

static void map_for_names(struct restorer *self, uint32_t mapping, int32_t pid)
{
	uint64_t *known = map_at(&self->spaces, (uint32_t)pid);
	if (!*known)
		*known = (uintptr_t)NEW(struct space);
	struct space *space = map_pointer(*known);
	const struct record record = unpack(self, mapping);
	const struct region wanted = checkpoint_region(&record.mmap, mapping);
	const struct region *region = space_find(space, wanted.start);
	if (region && region->mapping == mapping && region->end == wanted.end)
		return;
	space_put(space, wanted);
	append_as(self, record, pid);
}

static void append_names(struct restorer *self)
{
	const struct kept_record *records = self->checkpoint->records.items;
	for (uint32_t number = 0; number < self->checkpoint->records.count; number++) {
		const struct kept_record *kept = &records[number];
		if (kept->scope != STATE_OF_MAPPING && kept->scope != STATE_OF_CODE)
			continue;
		const bool is_private = kept->mapping == NO_ID ||
					(kept->file == NO_FILE && records[kept->mapping].is_code);
		const int32_t pid = is_private ? kept->pid : NAMES_PID;
		if (kept->mapping != NO_ID)
			map_for_names(self, kept->mapping, pid);
		append_as(self, unpack(self, number), pid);
	}
}

static int compare_numbers(const void *first, const void *second)
{
	return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

/* In their order of arrival, so that each hides what it hid before. */
static void append_mappings(struct restorer *self, const struct kept_process *process)
{
	number_list numbers = {0};
	ARRAY_EACH(region, &process->space.regions)
		ARRAY_PUSH(&numbers, region->mapping);
	ARRAY_SORT(&numbers, compare_numbers);
	ARRAY_EACH(number, &numbers)
		if (number == numbers.items || *number != number[-1])
			append_as(self, unpack(self, *number), process->pid);
	ARRAY_FREE(&numbers);
}

void checkpoint_restore(struct checkpoint *checkpoint, struct chunks *out)
{
	struct restorer self = {.checkpoint = checkpoint, .out = out};
	struct map_slot slot;
	checkpoint_sweep(checkpoint);
	append_scopes(&self, STATE_OF_RUN, STATE_OF_RUN);
	append_scopes(&self, STATE_TOTALS, STATE_IDENTITY);
	append_names(&self);
	for (size_t position = 0; map_next(&checkpoint->processes, &position, &slot);)
		append_mappings(&self, map_pointer(slot.value));
	append_scopes(&self, STATE_OF_THREAD, STATE_OF_THREAD);
	for (size_t position = 0; map_next(&self.spaces, &position, &slot);) {
		struct space *space = map_pointer(slot.value);
		ARRAY_FREE(&space->regions);
		free(space);
	}
	map_deinit(&self.spaces);
	unpacker_deinit(&self.unpacker);
}
