#include "core/record/order.h"

void order_deinit(struct order *order)
{
	ARRAY_EACH(item, &order->heap)
		free(item->owned);
	ARRAY_FREE(&order->heap);
	free(order->last_taken);
	*order = (struct order){0};
}

static bool precedes(const struct order_item *a, const struct order_item *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->sequence < b->sequence;
}

static void insert(struct order *order, struct order_item item)
{
	item.sequence = order->sequence++;
	order->newest_ns = MAX(order->newest_ns, item.time_ns);
	ARRAY_RESERVE(&order->heap, order->heap.count + 1);
	struct order_item *heap = order->heap.items;
	size_t hole = order->heap.count++;
	for (; hole && precedes(&item, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = item;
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
	return order->heap.count && order->heap.items[0].time_ns <= order->released_ns &&
	       order_take_oldest(order, item);
}

bool order_take_oldest(struct order *order, struct order_item *item)
{
	if (!order->heap.count)
		return false;
	struct order_item *heap = order->heap.items;
	*item = heap[0];
	free(order->last_taken);
	order->last_taken = item->owned;
	if (item->owned)
		order->owned_bytes -= item->size;

	const size_t count = --order->heap.count;
	size_t hole = 0;
	for (size_t child = 1; child < count; child = 2 * hole + 1) {
		child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &heap[count]))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = heap[count];
	return true;
}
