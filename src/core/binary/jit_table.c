#include "core/binary/jit_table.h"

#include "core/binary/text_lines.h"

enum {
	MOST_ENTRIES = 1 << 20,
	MOST_NAME_BYTES = 64 << 20,
	LONGEST_NAME_BYTES = 1024,
	MOST_RECENT = 1024,
};

void jit_table_deinit(struct jit_table *table)
{
	ARRAY_FREE(&table->entries);
	ARRAY_FREE(&table->visible);
	ARRAY_FREE(&table->recent);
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

/* What shows of the entries from `first` to before `end`. Most JITs fill memory upwards, so long
 * runs need no merging. */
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

static bool has_room(const struct jit_table *table, size_t share)
{
	return table->entries.count < MOST_ENTRIES / share &&
	       table->names.count < MOST_NAME_BYTES / share;
}

/* A long-lived JIT writes without end, but most of what it wrote has been replaced. */
static void drop_replaced_entries(struct jit_table *table)
{
	jit_table_commit(table);
	merge_into(&table->visible, &table->recent);
	struct jit_table kept = {.visible = table->visible};
	AUTO_FREE uint32_t *numbers = memory_zeroed(table->entries.count, sizeof *numbers);
	ARRAY_EACH(span, &kept.visible) {
		const struct span *entry = &table->entries.items[span->value];
		if (!numbers[span->value]) {
			const char *name = name_of(table, entry);
			spans_add(&kept.entries, entry->start, entry->size, kept.names.count);
			buffer_append(&kept.names, name, strlen(name) + 1);
			numbers[span->value] = (uint32_t)kept.entries.count;
		}
		span->value = numbers[span->value] - 1;
	}
	ARRAY_FREE(&table->entries);
	buffer_deinit(&table->names);
	kept.committed = kept.entries.count;
	kept.full = !has_room(&kept, 2);
	*table = kept;
}

void jit_table_add_line(struct jit_table *table, struct cursor line)
{
	uint64_t start = 0;
	uint64_t size = 0;
	if (table->full || !text_lines_hex(&line, &start) || !text_lines_hex(&line, &size) ||
	    !size || size > UINT32_MAX || start + size < start)
		return;
	size_t length = strnlen((const char *)line.next, MIN(line.left, LONGEST_NAME_BYTES));
	length -= length && line.next[length - 1] == '\r';
	if (!length)
		return;
	if (!has_room(table, 1))
		drop_replaced_entries(table);
	spans_add(&table->entries, start, size, table->names.count);
	buffer_append(&table->names, line.next, length);
	ARRAY_PUSH(&table->names, 0);
}

bool jit_table_find(const struct jit_table *table, uint64_t address, struct symbol *symbol)
{
	const struct span *span = spans_find(&table->recent, address);
	if (!span)
		span = spans_find(&table->visible, address);
	if (!span)
		return false;
	const struct span *entry = &table->entries.items[span->value];
	*symbol = (struct symbol){
		.start = entry->start, .size = entry->size, .name = name_of(table, entry)};
	return true;
}
