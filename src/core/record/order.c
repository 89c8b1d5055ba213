#include "core/record/order.h"

enum {
	PREFETCH_BYTES = 6 * CACHE_LINE_BYTES
};

/* Each ring's records are in order already. They are linked into runs, and the heap holds only the
 * first of each, so it stays as small as the number of rings. Links count from 1. */

void order_deinit(struct order *order)
{
	ARRAY_EACH(slot, &order->slots)
		free(slot->item.owned);
	ARRAY_FREE(&order->slots);
	ARRAY_FREE(&order->heap);
	free(order->last_taken);
	*order = (struct order){0};
}

static struct order_slot *slot_at(const struct order *order, uint32_t link)
{
	return &order->slots.items[link - 1];
}

static bool precedes(const struct order *order, uint32_t first, uint32_t second)
{
	const struct order_item *a = &slot_at(order, first)->item;
	const struct order_item *b = &slot_at(order, second)->item;
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->sequence < b->sequence;
}

static void insert(struct order *order, struct order_item item)
{
	item.sequence = order->sequence++;
	order->newest_ns = MAX(order->newest_ns, item.time_ns);
	order->count++;
	uint32_t link = order->first_free;
	if (link) {
		order->first_free = slot_at(order, link)->next;
	} else {
		link = (uint32_t)order->slots.count + 1;
		ARRAY_EXTEND(&order->slots, link);
	}
	*slot_at(order, link) = (struct order_slot){.item = item};
	const uint32_t before = order->last_added;
	order->last_added = link;
	if (before && slot_at(order, before)->item.time_ns <= item.time_ns) {
		slot_at(order, before)->next = link;
		return;
	}
	ARRAY_RESERVE(&order->heap, order->heap.count + 1);
	uint32_t *heap = order->heap.items;
	size_t hole = order->heap.count++;
	for (; hole && precedes(order, link, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = link;
}

void order_borrow(struct order *order, uint64_t time_ns, const void *bytes, size_t size,
		  uint64_t tag)
{
	insert(order,
	       (struct order_item){.time_ns = time_ns, .tag = tag, .bytes = bytes, .size = size});
}

void order_copy(struct order *order, uint64_t time_ns, const void *bytes, size_t size, uint64_t tag)
{
	void *copy = memory_copy(bytes, size);
	order->owned_bytes += size;
	insert(order,
	       (struct order_item){
		       .time_ns = time_ns, .tag = tag, .bytes = copy, .owned = copy, .size = size});
}

void order_end_round(struct order *order)
{
	order_release(order, order->round_newest_ns);
	order->round_newest_ns = order->newest_ns;
}

void order_release(struct order *order, uint64_t time_ns)
{
	order->released_ns = MAX(order->released_ns, time_ns);
}

bool order_take(struct order *order, struct order_item *item)
{
	return order->count &&
	       slot_at(order, order->heap.items[0])->item.time_ns <= order->released_ns &&
	       order_take_oldest(order, item);
}

bool order_take_oldest(struct order *order, struct order_item *item)
{
	if (!order->count)
		return false;
	order->count--;
	uint32_t *heap = order->heap.items;
	struct order_slot *oldest = slot_at(order, heap[0]);
	*item = oldest->item;
	free(order->last_taken);
	order->last_taken = item->owned;
	if (item->owned)
		order->owned_bytes -= item->size;
	const uint32_t moved = oldest->next ? oldest->next : heap[--order->heap.count];
	*oldest = (struct order_slot){.next = order->first_free};
	order->first_free = heap[0];
	if (order->last_added == heap[0])
		order->last_added = 0;

	const size_t count = order->heap.count;
	size_t hole = 0;
	for (size_t child = 1; child < count; child = 2 * hole + 1) {
		child += child + 1 < count && precedes(order, heap[child + 1], heap[child]);
		if (!precedes(order, heap[child], moved))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = moved;
	/* The next record was last touched a whole round ago, so it has left the cache. */
	if (count)
		for (size_t ahead = 0; ahead < PREFETCH_BYTES; ahead += CACHE_LINE_BYTES)
			__builtin_prefetch(
				(const void *)((uintptr_t)slot_at(order, heap[0])->item.bytes +
					       ahead));
	return true;
}
