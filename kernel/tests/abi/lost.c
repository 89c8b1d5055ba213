/* Timed loss. Page faults make samples on demand, so each lost one has a known time. */
#include <unistd.h>

#include "abi.h"

struct span {
	uint64_t from_ns, to_ns;
};

struct loss {
	struct span first, last;
	uint64_t count;
};

static struct event open_small_ring(uint64_t patched_bits)
{
	const struct perf_event_attr attr = event_attr(PERF_COUNT_SW_PAGE_FAULTS, 1, patched_bits);
	return event_open(&attr, 0, -1, 1);
}

/* Samples one fault. The event stays enabled: a disable would write a record of its own. */
static struct span timed_fault(void)
{
	struct span span = {.from_ns = now_ns()};
	cause_faults(1);
	span.to_ns = now_ns();
	return span;
}

/* Faults in whatever memory the tests touch, lest that be sampled too. */
static void warm_up(const struct event *event)
{
	event_enable(event);
	timed_fault();
	usleep(1);
	event_lost(event);
	struct tally tally = {0};
	event_drain(event, &tally);
}

static struct loss force_loss(const struct event *event)
{
	const uint64_t lost_before = event_lost(event);
	struct loss loss = {0};
	while (event_lost(event) == lost_before)
		loss.first = timed_fault();
	for (int i = 0; i < 50; i++)
		loss.last = timed_fault();
	loss.count = event_lost(event) - lost_before;
	COMPARE(loss.count, ==, 51);
	usleep(10000);
	return loss;
}

/* Makes room and causes a sample, ahead of which the kernel writes its LOST record. */
static const struct patched_lost_record *await_lost_record(const struct event *ring)
{
	while (event_next(ring))
		continue;
	cause_faults(1);
	const struct perf_event_header *record = event_next(ring);
	CHECK(record != NULL);
	COMPARE(record->type, ==, PERF_RECORD_LOST);
	return (const struct patched_lost_record *)record;
}

static void check_interval(const struct loss *loss, uint64_t first_ns, uint64_t last_ns)
{
	COMPARE(first_ns, >=, loss->first.from_ns);
	COMPARE(first_ns, <=, loss->first.to_ns);
	COMPARE(last_ns, >=, loss->last.from_ns);
	COMPARE(last_ns, <=, loss->last.to_ns);
}

static void check_timed_record(const struct event *ring, const struct loss *loss)
{
	const struct patched_lost_record *record = await_lost_record(ring);
	COMPARE(record->header.misc, ==, PATCHED_MISC_LOST_TIMES);
	COMPARE(record->header.size, ==, sizeof(*record) + sizeof(struct sample_id));
	COMPARE(record->lost, ==, loss->count);
	check_interval(loss, record->first_ns, record->last_ns);
	COMPARE(record_id(&record->header).tid, ==, getpid());
	COMPARE(record_id(&record->header).time_ns, >, loss->last.to_ns);
}

static void test_interval(void)
{
	const struct event event = open_small_ring(PATCHED_ATTR_LOST_TIMES);
	warm_up(&event);
	/* A second loss must not start where the first did. */
	for (int round = 0; round < 2; round++) {
		const struct loss loss = force_loss(&event);
		check_timed_record(&event, &loss);
	}
}

static void test_paused_ring(void)
{
	const struct event event = open_small_ring(PATCHED_ATTR_LOST_TIMES);
	warm_up(&event);
	event_control(&event, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	const struct loss loss = force_loss(&event);
	event_control(&event, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	check_timed_record(&event, &loss);
}

/* The ioctl has the loss that no record has told, even another event's in the same ring. */
static void test_untold(void)
{
	const struct perf_event_attr attr = event_attr(PERF_COUNT_SW_DUMMY, 0, PATCHED_ATTR_ALL);
	const struct event observer = {.fd = event_open_fd(&attr, 0, -1, -1)};
	const struct event event = open_small_ring(0);
	event_control(&observer, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)event.fd);
	event_info(&observer);
	warm_up(&event);

	const struct loss loss = force_loss(&event);
	const struct patched_info info = event_info(&observer);
	COMPARE(info.lost, ==, loss.count);
	check_interval(&loss, info.lost_first_ns, info.lost_last_ns);

	await_lost_record(&event);
	COMPARE(event_info(&observer).lost, ==, 0);
}

static void test_no_opt_in(void)
{
	const struct event event = open_small_ring(0);
	warm_up(&event);
	const struct loss loss = force_loss(&event);
	const struct patched_lost_record *record = await_lost_record(&event);
	COMPARE(record->header.misc, ==, 0);
	COMPARE(record->header.size, ==,
		offsetof(struct patched_lost_record, first_ns) + sizeof(struct sample_id));
	COMPARE(record->lost, ==, loss.count);
}

const struct abi_case LOST_CASES[] = {
	{"lost_interval", test_interval},
	{"lost_paused_ring", test_paused_ring},
	{"lost_untold", test_untold},
	{"lost_no_opt_in", test_no_opt_in},
	{NULL, NULL},
};
