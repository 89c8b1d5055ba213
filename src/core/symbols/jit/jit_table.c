#include "core/symbols/jit/jit_table.h"

#include "core/symbols/text_lines.h"

enum {
	/* The bounds of a table's limit, and the least growth that is worth a compaction. */
	MOST_BYTES = 128 << 20,
	LEAST_BYTES = 8 << 20,
	COMPACTION_SLACK_BYTES = 1 << 20,
	LONGEST_NAME_BYTES = 1024,
	MOST_RECENT = 1024,
};

void jit_table_deinit(struct jit_table *table)
{
	ARRAY_FREE(&table->entries);
	ARRAY_FREE(&table->visible);
	ARRAY_FREE(&table->recent);
	ARRAY_FREE(&table->found);
	buffer_deinit(&table->names);
}

static uint64_t end_of(const struct span *span)
{
	return span->start + span->size;
}

/* Both are sorted and disjoint, and so is the result. */
static struct spans overlay(const struct spans *older, const struct spans *newer)
{
	struct spans result = {0};
	ARRAY_RESERVE(&result, older->count + newer->count);
	size_t next = 0;
	uint64_t covered = 0;
	ARRAY_EACH(span, older) {
		for (;;) {
			const struct span *cover = next < newer->count ? &newer->items[next] : NULL;
			const uint64_t start = MAX(span->start, covered);
			const uint64_t end = cover ? MIN(end_of(span), cover->start) : end_of(span);
			if (start < end)
				spans_add(&result, start, end - start, span->value);
			if (!cover || cover->start >= end_of(span))
				break;
			ARRAY_PUSH(&result, *cover);
			covered = end_of(cover);
			next++;
		}
	}
	while (next < newer->count)
		ARRAY_PUSH(&result, newer->items[next++]);
	return result;
}

/* Empties `newer`. */
static void merge_into(struct spans *older, struct spans *newer)
{
	const struct spans merged = overlay(older, newer);
	ARRAY_FREE(older);
	ARRAY_FREE(newer);
	*older = merged;
}

/* The parts of the entries from `first` to before `end` that no newer one of them covers. Most JITs
 * fill memory upwards, so long runs need no merging. */
static struct spans flatten(const struct span *entries, size_t first, size_t end)
{
	size_t rising = first + 1;
	while (rising < end && end_of(&entries[rising - 1]) <= entries[rising].start)
		rising++;
	if (rising == end) {
		struct spans run = {0};
		for (size_t index = first; index < end; index++)
			spans_add(&run, entries[index].start, entries[index].size, index);
		return run;
	}
	const size_t middle = first + (end - first) / 2;
	struct spans older = flatten(entries, first, middle);
	struct spans newer = flatten(entries, middle, end);
	merge_into(&older, &newer);
	return older;
}

bool jit_table_commit(struct jit_table *table)
{
	if (table->committed == table->entries.count)
		return false;
	struct spans added = flatten(table->entries.items, table->committed, table->entries.count);
	merge_into(&table->recent, &added);
	if (table->recent.count > MOST_RECENT)
		merge_into(&table->visible, &table->recent);
	table->committed = table->entries.count;
	return true;
}

static const char *name_of(const struct jit_table *table, const struct span *entry)
{
	return (const char *)table->names.items + entry->value;
}

static size_t entry_bytes(size_t entries, size_t name_bytes)
{
	return entries * (2 * sizeof(struct span) + sizeof(bool)) + name_bytes;
}

size_t jit_table_bytes(const struct jit_table *table)
{
	return entry_bytes(table->entries.count, table->names.count);
}

static size_t limit_of(const struct jit_table *table)
{
	return table->limit_bytes ? MIN(MAX(table->limit_bytes, LEAST_BYTES), MOST_BYTES)
				  : MOST_BYTES;
}

/* By entry, whether it stays: those that were asked for, and then the newest. */
static bool *choose_entries(struct jit_table *table)
{
	const size_t count = table->entries.count;
	AUTO_FREE bool *is_visible = memory_zeroed(count, sizeof *is_visible);
	bool *stays = memory_zeroed(count, sizeof *stays);
	ARRAY_EACH(span, &table->visible)
		is_visible[span->value] = true;
	size_t bytes = 0;
	for (int wanted = 1; wanted >= 0; wanted--)
		for (size_t index = count; index--;) {
			if (!is_visible[index] || table->found.items[index] != wanted)
				continue;
			bytes += entry_bytes(
				1, strlen(name_of(table, &table->entries.items[index])) + 1);
			stays[index] = bytes <= limit_of(table) * 3 / 4;
			table->dropped_entries |= !stays[index];
		}
	return stays;
}

/* A long-lived JIT writes without end, but most of what it wrote has been replaced. What stays
 * moves down in place, so that the table never takes twice its room. */
static void compact(struct jit_table *table)
{
	jit_table_commit(table);
	merge_into(&table->visible, &table->recent);
	AUTO_FREE bool *stays = choose_entries(table);
	const size_t count = table->entries.count;
	AUTO_FREE uint32_t *numbers = memory_zeroed(count, sizeof *numbers);
	table->entries.count = table->names.count = table->found.count = 0;
	for (size_t index = 0; index < count; index++) {
		const struct span entry = table->entries.items[index];
		if (!stays[index])
			continue;
		const size_t size = strlen(name_of(table, &entry)) + 1;
		memmove(table->names.items + table->names.count, name_of(table, &entry), size);
		numbers[index] = (uint32_t)table->entries.count;
		spans_add(&table->entries, entry.start, entry.size, table->names.count);
		table->names.count += size;
	}
	size_t shown = 0;
	ARRAY_EACH(span, &table->visible)
		if (stays[span->value])
			table->visible.items[shown++] =
				(struct span){span->start, span->size, numbers[span->value]};
	table->visible.count = shown;
	table->committed = table->entries.count;
	table->compacted_bytes = jit_table_bytes(table);
	ARRAY_EXTEND(&table->found, table->entries.count);
}

void jit_table_add_line(struct jit_table *table, struct cursor line)
{
	uint64_t start = 0;
	uint64_t size = 0;
	if (!text_lines_hex(&line, &start) || !text_lines_hex(&line, &size) || !size ||
	    size > UINT32_MAX || start + size < start)
		return;
	size_t length = strnlen((const char *)line.next, MIN(line.left, LONGEST_NAME_BYTES));
	length -= length && line.next[length - 1] == '\r';
	if (!length)
		return;
	if (jit_table_bytes(table) >=
	    MIN(2 * table->compacted_bytes + COMPACTION_SLACK_BYTES, limit_of(table)))
		compact(table);
	ARRAY_PUSH(&table->found, false);
	spans_add(&table->entries, start, size, table->names.count);
	buffer_append(&table->names, line.next, length);
	ARRAY_PUSH(&table->names, 0);
}

bool jit_table_find(struct jit_table *table, uint64_t address, struct symbol *symbol)
{
	const struct span *span = spans_find(&table->recent, address);
	if (!span)
		span = spans_find(&table->visible, address);
	if (!span)
		return false;
	const struct span *entry = &table->entries.items[span->value];
	table->found.items[span->value] = true;
	*symbol = (struct symbol){
		.start = entry->start, .size = entry->size, .name = name_of(table, entry)};
	return true;
}
