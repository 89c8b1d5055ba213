#include "core/record/order.h"

enum {
	PREFETCH_BYTES = 3072 /* A sample's fields, and the part of its stack that is mostly new. */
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

static struct order_slot *slot_at(const struct order *order, size_t link)
{
	return &order->slots.items[link - 1];
}

static struct sorted_run run_from(const struct order *order, uint32_t link)
{
	const struct order_item *first = &slot_at(order, link)->item;
	return (struct sorted_run){first->time_ns, first->sequence, .next = link};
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
	if (order->last_added && slot_at(order, order->last_added)->item.time_ns <= item.time_ns)
		slot_at(order, order->last_added)->next = link;
	else
		merge_add(&order->heap, run_from(order, link));
	order->last_added = link;
}

void order_borrow(struct order *order, uint64_t time_ns, struct cursor bytes)
{
	insert(order, (struct order_item){time_ns, .bytes = bytes.next, .size = bytes.left});
}

void order_copy(struct order *order, uint64_t time_ns, struct cursor bytes)
{
	void *copy = memory_copy(bytes.next, bytes.left);
	order->owned_bytes += bytes.left;
	insert(order,
	       (struct order_item){time_ns, .bytes = copy, .size = bytes.left, .owned = copy});
}

void order_end_round(struct order *order)
{
	order->released_ns = order->round_newest_ns;
	order->round_newest_ns = order->newest_ns;
}

bool order_take(struct order *order, struct order_item *item)
{
	return order->count && order->heap.items[0].time_ns <= order->released_ns &&
	       order_take_oldest(order, item);
}

bool order_take_oldest(struct order *order, struct order_item *item)
{
	if (!order->count)
		return false;
	order->count--;
	const uint32_t link = (uint32_t)order->heap.items[0].next;
	struct order_slot *oldest = slot_at(order, link);
	*item = oldest->item;
	free(order->last_taken);
	order->last_taken = item->owned;
	if (item->owned)
		order->owned_bytes -= item->size;
	if (oldest->next) {
		order->heap.items[0] = run_from(order, oldest->next);
		merge_reorder(&order->heap);
	} else {
		merge_remove_first(&order->heap);
	}
	*oldest = (struct order_slot){.next = order->first_free};
	order->first_free = link;
	if (order->last_added == link)
		order->last_added = 0;

	/* The next record was last touched a whole round ago, so it has left the cache. */
	if (order->count) {
		const struct order_item *next = &slot_at(order, order->heap.items[0].next)->item;
		const uint8_t *bytes = next->bytes;
		__builtin_prefetch(bytes + next->size - 1);
		for (size_t ahead = 0; ahead < MIN(next->size, PREFETCH_BYTES);
		     ahead += CACHE_LINE_BYTES)
			__builtin_prefetch(bytes + ahead);
	}
	return true;
}
