/* Overhead accounting: the counts equal what the ring delivered, however the event ends. */
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi.h"

#define RING_PAGES 128
#define FAULTS 100
#define CLOCK_PERIOD_NS 1000000

static struct perf_event_attr clock_attr(void)
{
	return event_attr(PERF_COUNT_SW_CPU_CLOCK, CLOCK_PERIOD_NS, PATCHED_ATTR_OVERHEAD);
}

static struct perf_event_attr fault_attr(void)
{
	return event_attr(PERF_COUNT_SW_PAGE_FAULTS, 1, PATCHED_ATTR_OVERHEAD);
}

/* For a stopped event: the ring, the overhead records and the ioctl all agree. */
static void check_agreement(const struct event *event, struct tally *tally)
{
	event_drain(event, tally);
	const struct patched_info info = event_info(event);
	COMPARE(event_lost(event), ==, 0);
	COMPARE(tally->samples, >, 0);
	COMPARE(info.total[PATCHED_COST_SAMPLING].count, ==, tally->samples);
	COMPARE(info.total[PATCHED_COST_SAMPLING].time_ns, >, 0);
	COMPARE(info.total[PATCHED_COST_SIDE_BAND].count, ==, tally->side_band);
	CHECK(memcmp(info.total, tally->logged, sizeof(info.total)) == 0);
}

static void test_handshake(void)
{
	const struct perf_event_attr attr = clock_attr();
	const struct event event = event_open(&attr, 0, -1, 1);
	const struct patched_info expected = {
		.magic = PATCHED_MAGIC,
		.version = PATCHED_VERSION,
		.features = PATCHED_HAS_TOTALS | PATCHED_HAS_LOST_TIMES | PATCHED_HAS_EXIT_READ,
	};
	const struct patched_info info = event_info(&event);
	CHECK(memcmp(&info, &expected, sizeof(info)) == 0);
	CHECK(ioctl(event.fd, PATCHED_IOC_OVERHEAD, NULL) < 0 && errno == EFAULT);
}

static void test_disable_and_enable(void)
{
	const struct perf_event_attr attr = clock_attr();
	const struct event event = event_open(&attr, 0, -1, RING_PAGES);
	uint64_t id = 0;
	CHECK(ioctl(event.fd, PERF_EVENT_IOC_ID, &id) == 0);

	struct tally tally = {0};
	for (uint64_t round = 1; round <= 3; round++) {
		const uint64_t enabled_ns = now_ns();
		event_enable(&event);
		spin_for_samples(&event, 10);
		usleep(1000); /* Leaving the CPU is no reason for a record. */
		event_drain(&event, &tally);
		COMPARE(tally.overhead_records, ==, round - 1);

		const uint64_t before_ns = now_ns();
		event_disable(&event);
		const uint64_t after_ns = now_ns();
		event_disable(&event);

		check_agreement(&event, &tally);
		const struct patched_overhead_record *record = &tally.last_overhead;
		COMPARE(tally.overhead_records, ==, round);
		COMPARE(record->id, ==, id);
		COMPARE(record->time_ns, >=, before_ns);
		COMPARE(record->time_ns, <=, after_ns);
		COMPARE(record->cost[PATCHED_COST_SAMPLING].time_ns, <, after_ns - enabled_ns);
		/* The clock's driver reports once for each PERF_EF_LOG. */
		COMPARE(record->cost[PATCHED_COST_DRIVER].count, ==, 1);
	}
}

static void fault_on_cpu_1_then_stop(void)
{
	move_to_cpu(1);
	cause_faults(FAULTS);
	raise(SIGSTOP);
}

/* The event is off the PMU, and its ring belongs to a CPU other than the caller's. */
static void test_inactive(void)
{
	const pid_t child = child_start(fault_on_cpu_1_then_stop);
	const struct perf_event_attr attr = fault_attr();
	const struct event event = event_open(&attr, child, 1, RING_PAGES);
	event_enable(&event);
	child_step(child);
	event_disable(&event);

	struct tally tally = {0};
	check_agreement(&event, &tally);
	COMPARE(tally.last_overhead_id.cpu, ==, 1);
	child_finish(child);
	event_drain(&event, &tally);
	COMPARE(tally.overhead_records, ==, 1);
}

static void fault_and_exit(void)
{
	cause_faults(FAULTS);
}

static void test_exit(void)
{
	const pid_t child = child_start(fault_and_exit);
	const struct perf_event_attr faults_attr = fault_attr();
	const struct perf_event_attr timer_attr = clock_attr();
	const struct event faults = event_open(&faults_attr, child, -1, RING_PAGES);
	const struct event timer = event_open(&timer_attr, child, -1, RING_PAGES);
	event_enable(&faults);
	event_enable(&timer);
	child_finish(child);

	struct tally tally = {0};
	check_agreement(&faults, &tally);
	COMPARE(tally.samples, >=, FAULTS);
	COMPARE(tally.overhead_records, ==, 1);
	COMPARE(tally.last_overhead_id.tid, ==, child);
	COMPARE(event_info(&timer).total[PATCHED_COST_DRIVER].count, ==, 1);
}

static void fault_on_both_cpus(void)
{
	move_to_cpu(0);
	cause_faults(FAULTS);
	fault_on_cpu_1_then_stop();
}

static void test_inherit(void)
{
	struct perf_event_attr attr = fault_attr();
	attr.inherit = 1;
	attr.task = 1;
	const struct event events[] = {event_open(&attr, 0, 0, RING_PAGES),
				       event_open(&attr, 0, 1, RING_PAGES)};
	for (size_t cpu = 0; cpu < COUNT_OF(events); cpu++)
		event_enable(&events[cpu]);

	pid_t children[4];
	for (size_t i = 0; i < COUNT_OF(children); i++) {
		children[i] = child_start(fault_on_both_cpus);
		child_step(children[i]);
	}
	/* Only children have run on CPU 1, and all of them are still alive. */
	COMPARE(event_info(&events[1]).total[PATCHED_COST_SAMPLING].count, >=, 4 * FAULTS);

	child_finish(children[0]);
	child_finish(children[1]);
	for (size_t cpu = 0; cpu < COUNT_OF(events); cpu++) {
		event_disable(&events[cpu]);
		struct tally tally = {0};
		check_agreement(&events[cpu], &tally);
		COMPARE(tally.samples, >=, 4 * FAULTS);
		COMPARE(tally.last_overhead_id.cpu, ==, cpu);
	}
	child_finish(children[2]);
	child_finish(children[3]);
}

static void test_cpu_wide(void)
{
	struct perf_event_attr attr = clock_attr();
	attr.context_switch = 1;
	const struct event event = event_open(&attr, -1, 1, RING_PAGES);
	event_enable(&event);
	move_to_cpu(1);
	spin_for_samples(&event, 10);
	move_to_cpu(0);
	event_disable(&event);

	struct tally tally = {0};
	check_agreement(&event, &tally);
	COMPARE(tally.side_band, >, 0);
	COMPARE(tally.overhead_records, ==, 1);
	COMPARE(tally.last_overhead_id.cpu, ==, 1);
}

static void test_side_band(void)
{
	struct perf_event_attr attr = fault_attr();
	const struct event uninterested = event_open(&attr, 0, -1, RING_PAGES);
	attr.mmap = 1;
	const struct event event = event_open(&attr, 0, -1, RING_PAGES);
	event_enable(&uninterested);
	event_enable(&event);
	cause_faults(1);
	for (int i = 0; i < 20; i++)
		CHECK(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	event_disable(&event);

	struct tally tally = {0};
	check_agreement(&event, &tally);
	COMPARE(tally.side_band, ==, 20);
	COMPARE(tally.logged[PATCHED_COST_SIDE_BAND].time_ns, >, 0);
	COMPARE(event_info(&uninterested).total[PATCHED_COST_SIDE_BAND].count, ==, 0);
	COMPARE(event_info(&uninterested).total[PATCHED_COST_SIDE_BAND].time_ns, ==, 0);
}

/* The event disables itself, from an interrupt. */
static void test_sample_limit(void)
{
	const struct perf_event_attr attr = clock_attr();
	const struct event event = event_open(&attr, 0, -1, RING_PAGES);
	event_control(&event, PERF_EVENT_IOC_REFRESH, 5);
	struct tally tally = {0};
	while (tally.overhead_records == 0)
		event_drain(&event, &tally);
	check_agreement(&event, &tally);
	COMPARE(tally.samples, ==, 5);
}

static void test_full_ring(void)
{
	const struct perf_event_attr attr = fault_attr();
	const struct event event = event_open(&attr, 0, -1, 1);
	event_enable(&event);
	cause_faults(4096);
	event_disable(&event);

	struct tally tally = {0};
	event_drain(&event, &tally);
	const uint64_t lost_samples = event_lost(&event);
	COMPARE(tally.overhead_records, ==, 0);
	COMPARE(event_info(&event).total[PATCHED_COST_SAMPLING].count, ==,
		tally.samples + lost_samples);

	/* The next record makes up for the one that did not fit. */
	event_enable(&event);
	event_disable(&event);
	event_drain(&event, &tally);
	COMPARE(tally.logged[PATCHED_COST_SAMPLING].count, ==, tally.samples + lost_samples);
}

/* Needs a PMU with fewer counters than this. */
#define HARDWARE_EVENTS 12

static void test_multiplexing(void)
{
	struct perf_event_attr attr = event_attr(PERF_COUNT_HW_INSTRUCTIONS, 0, PATCHED_ATTR_ALL);
	attr.type = PERF_TYPE_HARDWARE;
	attr.pinned = 1;
	const struct event pinned = event_open(&attr, 0, -1, 1);
	event_enable(&pinned);
	attr.pinned = 0;
	struct event events[HARDWARE_EVENTS];
	for (size_t i = 0; i < HARDWARE_EVENTS; i++) {
		events[i] = event_open(&attr, 0, -1, 1);
		event_enable(&events[i]);
	}
	while (event_info(&events[HARDWARE_EVENTS - 1]).total[PATCHED_COST_MULTIPLEXING].count < 5)
		continue;

	for (size_t i = 0; i < HARDWARE_EVENTS; i++) {
		event_disable(&events[i]);
		struct tally tally = {0};
		event_drain(&events[i], &tally);
		COMPARE(tally.overhead_records, ==, 1);
		COMPARE(tally.logged[PATCHED_COST_MULTIPLEXING].count, >=, 5);
		COMPARE(tally.logged[PATCHED_COST_MULTIPLEXING].time_ns, >, 0);
	}
	COMPARE(event_info(&pinned).total[PATCHED_COST_MULTIPLEXING].count, ==, 0);
}

static void test_no_opt_in(void)
{
	const struct perf_event_attr attr = event_attr(PERF_COUNT_SW_PAGE_FAULTS, 1, 0);
	const struct event event = event_open(&attr, 0, -1, RING_PAGES);
	event_enable(&event);
	cause_faults(FAULTS);
	event_disable(&event);

	struct tally tally = {0};
	struct patched_info info;
	event_drain(&event, &tally);
	COMPARE(tally.samples, >=, FAULTS);
	COMPARE(tally.overhead_records + tally.side_band, ==, 0);
	CHECK(ioctl(event.fd, PATCHED_IOC_OVERHEAD, &info) < 0 && errno == ENOTTY);
}

const struct abi_case OVERHEAD_CASES[] = {
	{"handshake", test_handshake},
	{"overhead_disable_and_enable", test_disable_and_enable},
	{"overhead_inactive", test_inactive},
	{"overhead_exit", test_exit},
	{"overhead_inherit", test_inherit},
	{"overhead_cpu_wide", test_cpu_wide},
	{"overhead_side_band", test_side_band},
	{"overhead_sample_limit", test_sample_limit},
	{"overhead_full_ring", test_full_ring},
	{"overhead_multiplexing", test_multiplexing},
	{"overhead_no_opt_in", test_no_opt_in},
	{NULL, NULL},
};
