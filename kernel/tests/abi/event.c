/* Events and their rings. This shares no code with ptop, so that a fault there hides none here. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"

struct perf_event_attr event_attr(uint64_t config, uint64_t period, uint64_t patched_bits)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.read_format = PERF_FORMAT_LOST,
		.disabled = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	patched_attr_set(&attr, patched_bits);
	return attr;
}

int event_open_fd(const struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	const int opened_fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, group, 0);
	CHECK(opened_fd >= 0);
	return opened_fd;
}

struct event event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, size_t ring_pages)
{
	const size_t page_bytes = (size_t)getpagesize();
	struct event event = {.fd = event_open_fd(attr, pid, cpu, -1)};
	event.page = mmap(NULL, (ring_pages + 1) * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			  event.fd, 0);
	CHECK(event.page != MAP_FAILED);

	/* Reading the ring must not itself cause the faults that the tests sample. */
	event.page->data_tail = 0;
	for (size_t i = 1; i <= ring_pages; i++)
		(void)((volatile char *)event.page)[i * page_bytes];
	return event;
}

void event_control(const struct event *event, unsigned long request, unsigned long argument)
{
	CHECK(ioctl(event->fd, request, argument) == 0);
}

void event_enable(const struct event *event)
{
	event_control(event, PERF_EVENT_IOC_ENABLE, 0);
}

void event_disable(const struct event *event)
{
	event_control(event, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t event_lost(const struct event *event)
{
	uint64_t value_and_lost[2];
	CHECK(read(event->fd, value_and_lost, sizeof(value_and_lost)) > 0);
	return value_and_lost[1];
}

struct patched_info event_info(const struct event *event)
{
	struct patched_info info;
	CHECK(ioctl(event->fd, PATCHED_IOC_OVERHEAD, &info) == 0);
	return info;
}

const struct perf_event_header *event_next(const struct event *event)
{
	static uint64_t copy[UINT16_MAX / sizeof(uint64_t) + 1];
	struct perf_event_mmap_page *page = event->page;
	const char *data = (const char *)page + page->data_offset;
	const uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const uint64_t tail = page->data_tail;
	if (head == tail)
		return NULL;

	struct perf_event_header header;
	memcpy(&header, data + tail % page->data_size, sizeof(header));
	COMPARE(header.size, >=, sizeof(header));
	COMPARE(header.size, <=, head - tail);
	for (size_t i = 0; i < header.size; i++)
		((char *)copy)[i] = data[(tail + i) % page->data_size];
	__atomic_store_n(&page->data_tail, tail + header.size, __ATOMIC_RELEASE);
	return (const struct perf_event_header *)copy;
}

struct sample_id record_id(const struct perf_event_header *record)
{
	struct sample_id id;
	memcpy(&id, (const char *)record + record->size - sizeof(id), sizeof(id));
	return id;
}

static void tally_overhead(struct tally *tally, const struct perf_event_header *record)
{
	COMPARE(record->size, ==, sizeof(tally->last_overhead) + sizeof(struct sample_id));
	memcpy(&tally->last_overhead, record, sizeof(tally->last_overhead));
	tally->last_overhead_id = record_id(record);
	tally->overhead_records++;
	for (size_t kind = 0; kind < PATCHED_COST_KINDS; kind++) {
		tally->logged[kind].count += tally->last_overhead.cost[kind].count;
		tally->logged[kind].time_ns += tally->last_overhead.cost[kind].time_ns;
	}
}

void event_drain(const struct event *event, struct tally *tally)
{
	for (const struct perf_event_header *record; (record = event_next(event));) {
		if (record->type == PERF_RECORD_SAMPLE)
			tally->samples++;
		else if (record->type == PERF_RECORD_LOST)
			tally->lost += ((const struct patched_lost_record *)record)->lost;
		else if (record->type == PATCHED_RECORD_OVERHEAD)
			tally_overhead(tally, record);
		else if (record->type != PERF_RECORD_THROTTLE &&
			 record->type != PERF_RECORD_UNTHROTTLE)
			tally->side_band++;
	}
}
