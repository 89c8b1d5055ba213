#include "pmu/capture/ring.h"

#include <unistd.h>

enum {
	LARGE_RECORD_BYTES = 8192,
	START_BYTES = 768,
	PREFETCH_BYTES = 4096,
};

bool ring_open(struct ring *ring, const struct kernel *kernel, pid_t tid, int cpu, uint64_t size,
	       uint64_t wake_bytes)
{
	struct perf_event_attr attr = kernel_idle_event();
	attr.disabled = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)wake_bytes;
	*ring = (struct ring){.kernel = kernel, .cpu = cpu, .size = size};
	ring->descriptor = kernel_open(kernel, &attr, tid, cpu, -1, 0);
	if (ring->descriptor < 0)
		return false;
	const size_t page_bytes = (size_t)getpagesize();
	ring->page = kernel->map(ring->descriptor, page_bytes + size);
	if (!ring->page) {
		kernel->close(ring->descriptor);
		return false;
	}
	ring->data = (const uint8_t *)ring->page + page_bytes;
	return true;
}

void ring_close(struct ring *ring)
{
	ring->kernel->unmap(ring->page, (size_t)getpagesize() + ring->size);
	ring->kernel->close(ring->descriptor);
	buffer_deinit(&ring->joined);
}

void ring_add_writer(const struct ring *ring, int descriptor)
{
	ring->kernel->control(descriptor, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring->descriptor);
}

uint64_t ring_largest_size(const struct kernel *kernel, size_t count, uint64_t size)
{
	AUTO_FREE struct ring *rings = memory_zeroed(count, sizeof *rings);
	for (; size >= (uint64_t)getpagesize(); size /= 2) {
		size_t opened = 0;
		while (opened < count && ring_open(&rings[opened], kernel, 0, -1, size, size))
			opened++;
		for (size_t index = 0; index < opened; index++)
			ring_close(&rings[index]);
		if (opened == count)
			return size;
	}
	return 0;
}

static uint64_t load_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

uint64_t ring_refresh(struct ring *ring)
{
	ring->head = load_head(ring);
	return ring->head - ring->tail;
}

/* Another CPU wrote the records, on pages that this one has not seen for a while. Samples with the
 * kernel's stack copies are all of one size, and only their two ends are read. */
static void prefetch_next(struct ring *ring, uint64_t size)
{
	const uint64_t mask = ring->size - 1;
	const bool is_large = size >= LARGE_RECORD_BYTES;
	const uint64_t end =
		MIN(ring->tail + (is_large ? START_BYTES : PREFETCH_BYTES), ring->head);
	for (ring->prefetched = MAX(ring->prefetched, ring->tail); ring->prefetched < end;
	     ring->prefetched += CACHE_LINE_BYTES)
		__builtin_prefetch(ring->data + (ring->prefetched & mask));
	if (!is_large)
		return;
	__builtin_prefetch(ring->data + ((ring->tail + size - CACHE_LINE_BYTES) & mask));
	__builtin_prefetch(ring->data + ((ring->tail + size) & mask));
}

bool ring_next(struct ring *ring, struct cursor *record)
{
	const uint64_t waiting = ring->head - ring->tail;
	if (!waiting)
		return false;
	const uint64_t at = ring->tail & (ring->size - 1);
	struct cursor rest = cursor_over(ring->data + at, ring->size - at);
	struct perf_event_header header;
	cursor_read(&rest, &header, sizeof header);
	if (header.size < sizeof header || header.size % sizeof(uint64_t) ||
	    header.size > MIN(waiting, ring->size)) {
		/* There is no telling where the next record starts. */
		ring->tail = ring->head;
		*record = (struct cursor){.overrun = true};
		return true;
	}
	ring->tail += header.size;
	prefetch_next(ring, header.size);
	*record = cursor_over(ring->data + at, header.size);
	if (at + header.size > ring->size) {
		ring->joined.count = 0;
		buffer_append(&ring->joined, ring->data + at, ring->size - at);
		buffer_append(&ring->joined, ring->data, at + header.size - ring->size);
		record->next = ring->joined.items;
	}
	return true;
}

uint64_t ring_release(struct ring *ring)
{
	const uint64_t released =
		__atomic_exchange_n(&ring->page->data_tail, ring->tail, __ATOMIC_SEQ_CST);
	return MIN(load_head(ring) - released, ring->size);
}

bool ring_discard(struct ring *ring)
{
	if (!ring_refresh(ring))
		return false;
	ring->tail = ring->head;
	ring_release(ring);
	return true;
}
