#include "core/model/code/saved_symbols.h"

#include "core/base/array.h"
#include "core/base/map.h"

/* Additions and look-ups alternate, so a sorted array would be shifted all the time. Each symbol
 * is listed under every bucket of addresses that it touches; the few huge ones share one list. */
enum {
	BUCKET_SHIFT = 11,
	MOST_BUCKETS = 256
};
#define HUGE_LIST UINT64_MAX

struct symbol_link {
	uint32_t symbol;
	uint32_t next; /* Counted from 1. */
};

struct saved_symbols {
	ARRAY(struct symbol) symbols;
	ARRAY(struct symbol_link) links;
	struct map lists;
	bool newest_wins;
};

struct saved_symbols *saved_symbols_new(bool newest_wins)
{
	struct saved_symbols *saved = NEW(struct saved_symbols);
	saved->newest_wins = newest_wins;
	return saved;
}

static void empty(struct saved_symbols *saved)
{
	ARRAY_FREE(&saved->symbols);
	ARRAY_FREE(&saved->links);
	map_deinit(&saved->lists);
}

void saved_symbols_free(struct saved_symbols *saved)
{
	if (saved)
		empty(saved);
	free(saved);
}

static void list_newest(struct saved_symbols *saved, uint64_t list)
{
	uint64_t *head = map_at(&saved->lists, list);
	ARRAY_PUSH(&saved->links,
		   (struct symbol_link){(uint32_t)saved->symbols.count - 1, (uint32_t)*head});
	*head = saved->links.count;
	/* A JIT reuses its addresses, so symbols that the new one covers leave the list. */
	const struct symbol *newest = ARRAY_LAST(&saved->symbols);
	for (struct symbol_link *link = ARRAY_LAST(&saved->links);
	     saved->newest_wins && link->next;) {
		struct symbol_link *next = &saved->links.items[link->next - 1];
		const struct symbol *older = &saved->symbols.items[next->symbol];
		if (older->size <= newest->size &&
		    older->start - newest->start <= newest->size - older->size)
			link->next = next->next;
		else
			link = next;
	}
}

static struct symbol *find(const struct saved_symbols *saved, uint64_t offset)
{
	const uint64_t lists[] = {offset >> BUCKET_SHIFT, HUGE_LIST};
	struct symbol *best = NULL;
	for (size_t list = 0; list < COUNT_OF(lists); list++) {
		for (uint64_t next = map_get(&saved->lists, lists[list]); next;) {
			const struct symbol_link *link = &saved->links.items[next - 1];
			struct symbol *found = &saved->symbols.items[link->symbol];
			if (offset - found->start < found->size &&
			    (!best ||
			     (saved->newest_wins ? found > best : found->size < best->size)))
				best = found;
			next = link->next;
		}
	}
	return best;
}

bool saved_symbols_add(struct saved_symbols *saved, const struct symbol *symbol)
{
	struct symbol *known = saved->newest_wins ? NULL : find(saved, symbol->start);
	const bool same_start = known && known->start == symbol->start;
	const bool names = same_start && !known->name && symbol->name;
	if (names)
		*known = (struct symbol){known->start, known->size, symbol->name, symbol->source,
					 symbol->aliases};
	if (same_start && known->size == symbol->size)
		return names;
	ARRAY_PUSH(&saved->symbols, *symbol);
	const uint64_t size = ARRAY_LAST(&saved->symbols)->size = MAX(symbol->size, 1);
	if (size >> BUCKET_SHIFT >= MOST_BUCKETS) {
		list_newest(saved, HUGE_LIST);
		return names;
	}
	const uint64_t last = (symbol->start + size - 1) >> BUCKET_SHIFT;
	for (uint64_t bucket = symbol->start >> BUCKET_SHIFT; bucket <= last; bucket++)
		list_newest(saved, bucket);
	return names;
}

bool saved_symbols_find(const struct saved_symbols *saved, uint64_t offset, struct symbol *symbol)
{
	const struct symbol *found = find(saved, offset);
	if (found)
		*symbol = *found;
	return found != NULL;
}

void saved_symbols_trim(struct saved_symbols *saved, size_t most, const struct map *spared)
{
	const size_t count = saved->symbols.count;
	AUTO_FREE bool *listed = memory_zeroed(count, sizeof *listed);
	struct map_slot list;
	for (size_t position = 0; map_next(&saved->lists, &position, &list);)
		for (uint64_t next = list.value; next; next = saved->links.items[next - 1].next)
			listed[saved->links.items[next - 1].symbol] = true;
	struct saved_symbols kept = {.newest_wins = saved->newest_wins};
	for (size_t index = 0; index < count; index++) {
		const struct symbol *symbol = &saved->symbols.items[index];
		if (listed[index] &&
		    (count - index <= most || map_get(spared, (uintptr_t)symbol->name)))
			saved_symbols_add(&kept, symbol);
	}
	empty(saved);
	*saved = kept;
}

size_t saved_symbols_bytes(const struct saved_symbols *saved)
{
	return saved ? ARRAY_BYTES(&saved->symbols) + ARRAY_BYTES(&saved->links) +
			       map_bytes(&saved->lists)
		     : 0;
}

void saved_symbols_mark_texts(const struct saved_symbols *saved, struct map *used)
{
	for (size_t index = 0; saved && index < saved->symbols.count; index++) {
		text_mark(used, saved->symbols.items[index].name);
		text_mark(used, saved->symbols.items[index].source);
		text_mark(used, saved->symbols.items[index].aliases);
	}
}
