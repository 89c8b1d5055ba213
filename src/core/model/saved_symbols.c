#include "core/model/saved_symbols.h"

#include "core/base/array.h"
#include "core/base/map.h"

/* Additions and look-ups alternate, so a sorted array would be shifted all the time. Each symbol
 * is listed under every stretch that it touches; the few huge ones share one list. */
enum {
	STRETCH_SHIFT = 11,
	MOST_STRETCHES = 256
};
#define HUGE_LIST UINT64_MAX

struct link {
	uint32_t symbol;
	uint32_t next; /* Counted from 1. */
};

struct saved_symbols {
	ARRAY(struct symbol) symbols;
	ARRAY(struct link) links;
	struct map lists;
	bool newest_wins;
};

struct saved_symbols *saved_symbols_new(bool newest_wins)
{
	struct saved_symbols *saved = NEW(struct saved_symbols);
	saved->newest_wins = newest_wins;
	return saved;
}

void saved_symbols_free(struct saved_symbols *saved)
{
	if (!saved)
		return;
	ARRAY_FREE(&saved->symbols);
	ARRAY_FREE(&saved->links);
	map_deinit(&saved->lists);
	free(saved);
}

static void list_newest(struct saved_symbols *saved, uint64_t list)
{
	uint64_t *head = map_at(&saved->lists, list);
	ARRAY_PUSH(&saved->links,
		   (struct link){(uint32_t)saved->symbols.count - 1, (uint32_t)*head});
	*head = saved->links.count;
}

void saved_symbols_add(struct saved_symbols *saved, const struct symbol *symbol)
{
	ARRAY_PUSH(&saved->symbols, *symbol);
	const uint64_t size = ARRAY_LAST(&saved->symbols)->size = MAX(symbol->size, 1);
	if (size >> STRETCH_SHIFT >= MOST_STRETCHES) {
		list_newest(saved, HUGE_LIST);
		return;
	}
	const uint64_t last = (symbol->start + size - 1) >> STRETCH_SHIFT;
	for (uint64_t stretch = symbol->start >> STRETCH_SHIFT; stretch <= last; stretch++)
		list_newest(saved, stretch);
}

bool saved_symbols_find(const struct saved_symbols *saved, uint64_t offset, struct symbol *symbol)
{
	const uint64_t lists[] = {offset >> STRETCH_SHIFT, HUGE_LIST};
	const struct symbol *best = NULL;
	for (size_t list = 0; list < COUNT_OF(lists); list++) {
		for (uint64_t next = map_get(&saved->lists, lists[list]); next;) {
			const struct link *link = &saved->links.items[next - 1];
			const struct symbol *found = &saved->symbols.items[link->symbol];
			if (offset - found->start < found->size &&
			    (!best ||
			     (saved->newest_wins ? found > best : found->size < best->size)))
				best = found;
			next = link->next;
		}
	}
	if (best)
		*symbol = *best;
	return best != NULL;
}
