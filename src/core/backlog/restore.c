/* Writes out a checkpoint, in an order that gives each record the meaning that it had. */
#include "core/backlog/checkpoint.h"

/* A mapping, or a record about one, goes to process `pid`. */
static void append(struct checkpoint *self, const struct kept_record *kept, int32_t pid,
		   struct chunks *out)
{
	struct record record = checkpoint_unpack(self, kept);
	if (kept->scope != STATE_TOTALS)
		record.time_ns = 0;
	if (kept->scope >= STATE_MAPPING && record.pid != pid)
		record.pid = record.tid = pid;
	chunks_append(out, &record);
}

static void append_scopes(struct checkpoint *self, enum state_scope first, enum state_scope last,
			  struct chunks *out)
{
	ARRAY_EACH(kept, &self->records)
		if (kept->scope >= first && kept->scope <= last)
			append(self, kept, kept->owner_id, out);
}

static int compare_names(const void *first_name, const void *second_name)
{
	const struct kept_record *first = *(const struct kept_record *const *)first_name;
	const struct kept_record *second = *(const struct kept_record *const *)second_name;
	return first->mapping != second->mapping ? COMPARE(first->mapping, second->mapping)
						 : COMPARE(first, second);
}

/* Writes each name after its mapping, and the mappings in their order of arrival. So none is
 * replaced before its names are read. Shared code goes under PTOP_NAMES_PID. */
static void append_names(struct checkpoint *self, struct chunks *out)
{
	const struct kept_record *records = self->records.items;
	ARRAY(const struct kept_record *) names = {0};
	ARRAY_EACH(kept, &self->records)
		if (kept->scope == STATE_OF_MAPPING || kept->scope == STATE_OF_CODE)
			ARRAY_PUSH(&names, kept);
	ARRAY_SORT(&names, compare_names);
	uint64_t last_mapped = UNKNOWN;
	ARRAY_EACH(name, &names) {
		const struct kept_record *kept = *name;
		const bool is_private = kept->mapping == NO_ID ||
					(kept->file == NO_FILE && records[kept->mapping].is_code);
		const int32_t pid = is_private ? kept->owner_id : PTOP_NAMES_PID;
		if (kept->mapping != NO_ID && last_mapped != map_pair(kept->mapping, (uint32_t)pid))
			append(self, &records[kept->mapping], pid, out);
		last_mapped = map_pair(kept->mapping, (uint32_t)pid);
		append(self, kept, pid, out);
	}
	ARRAY_FREE(&names);
}

/* In their order of arrival, so that each hides what it hid before. */
static void append_mappings(struct checkpoint *self, const struct kept_task *process,
			    struct chunks *out)
{
	ARRAY(uint64_t) numbers = {0};
	ARRAY_EACH(region, &process->space.regions)
		ARRAY_PUSH(&numbers, region->mapping);
	ARRAY_SORT(&numbers, compare_uint64);
	ARRAY_EACH(number, &numbers)
		if (number == numbers.items || *number != number[-1])
			append(self, &self->records.items[*number], process->pid, out);
	ARRAY_FREE(&numbers);
}

void checkpoint_restore(struct checkpoint *self, struct chunks *out)
{
	checkpoint_sweep(self);
	append_scopes(self, STATE_OF_RUN, STATE_OF_RUN, out);
	append_scopes(self, STATE_TOTALS, STATE_IDENTITY, out);
	append_names(self, out);
	ARRAY_EACH(task, &self->tasks)
		append_mappings(self, task, out);
	append_scopes(self, STATE_OF_THREAD, STATE_OF_THREAD, out);
}
