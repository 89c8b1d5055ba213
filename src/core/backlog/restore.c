/* Writes out a checkpoint, in an order that gives each record the meaning that it had. */
#include "core/backlog/checkpoint.h"

struct restorer {
	const struct checkpoint *checkpoint;
	struct chunks *out;
	struct ptop_reader unpacker;
};

static void append(struct restorer *self, const struct kept_record *kept, int32_t pid)
{
	struct record record = kept_record_unpack(kept, &self->unpacker);
	if (kept->scope != STATE_TOTALS)
		record.time_ns = 0;
	if (record.pid != pid)
		record.pid = record.tid = pid;
	chunks_append(self->out, &record);
}

static void append_scopes(struct restorer *self, enum state_scope first, enum state_scope last)
{
	ARRAY_EACH(kept, &self->checkpoint->records)
		if (kept->scope >= first && kept->scope <= last)
			append(self, kept, kept->pid);
}

static int compare_names(const void *first_name, const void *second_name)
{
	const struct kept_record *first = *(const struct kept_record *const *)first_name;
	const struct kept_record *second = *(const struct kept_record *const *)second_name;
	return first->mapping != second->mapping ? COMPARE(first->mapping, second->mapping)
						 : COMPARE(first, second);
}

/* Each after its mapping. Whatever hid a mapping came later than all of its names. */
static void append_names(struct restorer *self)
{
	const struct kept_record *records = self->checkpoint->records.items;
	ARRAY(const struct kept_record *) names = {0};
	ARRAY_EACH(kept, &self->checkpoint->records)
		if (kept->scope == STATE_OF_MAPPING || kept->scope == STATE_OF_CODE)
			ARRAY_PUSH(&names, kept);
	ARRAY_SORT(&names, compare_names);
	uint64_t last_mapped = UNKNOWN;
	ARRAY_EACH(name, &names) {
		const struct kept_record *kept = *name;
		const bool is_private = kept->mapping == NO_ID ||
					(kept->file == NO_FILE && records[kept->mapping].is_code);
		const int32_t pid = is_private ? kept->pid : PTOP_NAMES_PID;
		if (kept->mapping != NO_ID && last_mapped != map_pair(kept->mapping, (uint32_t)pid))
			append(self, &records[kept->mapping], pid);
		last_mapped = map_pair(kept->mapping, (uint32_t)pid);
		append(self, kept, pid);
	}
	ARRAY_FREE(&names);
}

/* In their order of arrival, so that each hides what it hid before. */
static void append_mappings(struct restorer *self, const struct kept_process *process)
{
	ARRAY(uint64_t) numbers = {0};
	ARRAY_EACH(region, &process->space.regions)
		ARRAY_PUSH(&numbers, region->mapping);
	ARRAY_SORT(&numbers, compare_uint64);
	ARRAY_EACH(number, &numbers)
		if (number == numbers.items || *number != number[-1])
			append(self, &self->checkpoint->records.items[*number], process->pid);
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
	ptop_reader_deinit(&self.unpacker);
}
