/* Samples that pass through a BPF overflow handler. */
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi.h"

#define FAULTS 20
#define RING_PAGES 32
#define SAMPLE_BYTES_MAX 2048

#define LOAD_CONSTANT(target, value)                                                               \
	{                                                                                          \
		.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = (target), .imm = (value)           \
	}
#define RETURN(value)                                                                              \
	LOAD_CONSTANT(BPF_REG_0, value),                                                           \
	{                                                                                          \
		.code = BPF_JMP | BPF_EXIT                                                         \
	}

static int bpf_call(enum bpf_cmd command, union bpf_attr *attr)
{
	const int bpf_result = (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
	CHECK(bpf_result >= 0);
	return bpf_result;
}

static void attach(const struct event *event, const struct bpf_insn *program, uint32_t length)
{
	union bpf_attr attr;
	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = length;
	attr.license = (uintptr_t) "GPL";
	event_control(event, PERF_EVENT_IOC_SET_BPF, (unsigned long)bpf_call(BPF_PROG_LOAD, &attr));
}

static void attach_filter(const struct event *event, bool keep)
{
	const struct bpf_insn program[] = {RETURN(keep)};
	attach(event, program, COUNT_OF(program));
}

/* Parts of every kind of size: fixed, set by the attr, and known only once the sample is made. */
static struct event open_large_samples(void)
{
	struct perf_event_attr attr = event_attr(PERF_COUNT_SW_PAGE_FAULTS, 1, 0);
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
			   PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			   PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CODE_PAGE_SIZE;
	attr.sample_regs_user = 1 << 7 | 1 << 8; /* On x86, sp and ip. */
	attr.sample_stack_user = 8;
	return event_open(&attr, 0, -1, RING_PAGES);
}

static __attribute__((noinline)) void sample_faults(const struct event *event)
{
	event_enable(event);
	cause_faults(FAULTS);
	event_disable(event);
}

static void test_same_samples(void)
{
	const struct event events[] = {open_large_samples(), open_large_samples(),
				       open_large_samples()};
	attach_filter(&events[2], true);
	/* One call site, so that the stacks are equal. The first run only warms up. */
	for (volatile size_t i = 0; i < COUNT_OF(events); i++)
		sample_faults(&events[i]);

	size_t count = 0;
	for (const struct perf_event_header *record; (record = event_next(&events[1])); count++) {
		char plain[SAMPLE_BYTES_MAX];
		const size_t bytes = record->size;
		COMPARE(bytes, <=, sizeof(plain));
		memcpy(plain, record, bytes);
		record = event_next(&events[2]);
		CHECK(record != NULL);
		CHECK(memcmp(plain, record, bytes) == 0);
	}
	COMPARE(count, ==, FAULTS);
	CHECK(event_next(&events[2]) == NULL);
}

/* Attaches a program that keeps every sample, and stores when it last ran in the map returned. */
static int attach_stopwatch(const struct event *event)
{
	union bpf_attr attr;
	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = sizeof(uint32_t);
	attr.value_size = sizeof(uint64_t);
	attr.max_entries = 1;
	const int map = bpf_call(BPF_MAP_CREATE, &attr);

	const struct bpf_insn program[] = {
		{.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ktime_get_ns},
		{.code = BPF_LD | BPF_DW,
		 .dst_reg = BPF_REG_1,
		 .src_reg = BPF_PSEUDO_MAP_VALUE,
		 .imm = map},
		{0},
		{.code = BPF_STX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_0},
		RETURN(1),
	};
	attach(event, program, COUNT_OF(program));
	return map;
}

/* Preparing a sample stamps its time. A stamp from before the program ran shows that the sample
 * was ready for the program, and that it was not prepared again for the ring. */
static void test_prepared_once(void)
{
	const struct perf_event_attr attr = event_attr(PERF_COUNT_SW_PAGE_FAULTS, 1, 0);
	const struct event event = event_open(&attr, 0, -1, RING_PAGES);
	const int map = attach_stopwatch(&event);
	sample_faults(&event);

	uint64_t sample_ns = 0;
	for (const struct perf_event_header *record; (record = event_next(&event));)
		sample_ns = record_id(record).time_ns;

	const uint32_t key = 0;
	uint64_t program_ns = 0;
	union bpf_attr lookup;
	memset(&lookup, 0, sizeof(lookup));
	lookup.map_fd = (uint32_t)map;
	lookup.key = (uintptr_t)&key;
	lookup.value = (uintptr_t)&program_ns;
	bpf_call(BPF_MAP_LOOKUP_ELEM, &lookup);
	COMPARE(sample_ns, >, 0);
	COMPARE(sample_ns, <=, program_ns);
}

/* The kernel hands one fault's data to each event in turn. No size may pass from one to the next.
 */
static void test_shared_data(void)
{
	struct perf_event_attr attr = event_attr(PERF_COUNT_SW_PAGE_FAULTS, 1, 0);
	struct event events[4];
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		attr.sample_type ^= PERF_SAMPLE_IP;
		events[i] = event_open(&attr, 0, -1, RING_PAGES);
	}
	attach_filter(&events[1], false);
	attach_filter(&events[2], true);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		event_enable(&events[i]);
	cause_faults(FAULTS);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		event_disable(&events[i]);

	for (size_t i = 0; i < COUNT_OF(events); i++) {
		const size_t ip_bytes = i % 2 ? 0 : sizeof(uint64_t);
		size_t count = 0;
		for (const struct perf_event_header *record; (record = event_next(&events[i]));
		     count++) {
			COMPARE(record->size, ==,
				sizeof(*record) + ip_bytes + sizeof(struct sample_id));
			COMPARE(record_id(record).tid, ==, getpid());
		}
		CHECK(i == 1 ? count == 0 : count >= FAULTS);
	}
}

/* A sample that the program turns down costs time, and is not counted as delivered. */
static void test_overhead_of_filter(void)
{
	const struct perf_event_attr attr =
		event_attr(PERF_COUNT_SW_PAGE_FAULTS, 1, PATCHED_ATTR_OVERHEAD);
	const struct event event = event_open(&attr, 0, -1, RING_PAGES);
	attach_filter(&event, false);
	sample_faults(&event);
	COMPARE(event_info(&event).total[PATCHED_COST_SAMPLING].count, ==, 0);
	COMPARE(event_info(&event).total[PATCHED_COST_SAMPLING].time_ns, >, 0);
}

const struct abi_case BPF_CASES[] = {
	{"bpf_same_samples", test_same_samples},
	{"bpf_prepared_once", test_prepared_once},
	{"bpf_shared_data", test_shared_data},
	{"bpf_overhead_of_filter", test_overhead_of_filter},
	{NULL, NULL},
};
