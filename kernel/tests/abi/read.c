/* READ records for inherited children. */
#include "abi.h"

#define CHILDREN 5
/* Far more than a child causes by being forked and exiting. */
#define FAULTS_STEP 300

struct read_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t value, lost;
	struct sample_id id;
};

static size_t child_faults;
static int child_exit_cpu;

static void fault_and_move(void)
{
	cause_faults(child_faults);
	move_to_cpu(child_exit_cpu);
}

static struct event open_inherited(bool inherit_stat)
{
	struct perf_event_attr attr = event_attr(PERF_COUNT_SW_PAGE_FAULTS, 0, 0);
	attr.inherit = 1;
	attr.inherit_stat = inherit_stat;
	attr.disabled = 0;
	return event_open(&attr, 0, 0, 8);
}

static void check_five_children(int exit_cpu)
{
	const struct event event = open_inherited(true);
	child_exit_cpu = exit_cpu;
	pid_t children[CHILDREN];
	for (size_t i = 0; i < CHILDREN; i++) {
		child_faults = (i + 1) * FAULTS_STEP;
		children[i] = child_start(fault_and_move);
	}

	for (size_t i = 0; i < CHILDREN; i++) {
		const uint64_t before_ns = now_ns();
		child_finish(children[i]);
		const uint64_t after_ns = now_ns();

		const struct read_record *record = (const struct read_record *)event_next(&event);
		CHECK(record != NULL);
		COMPARE(record->header.type, ==, PERF_RECORD_READ);
		COMPARE(record->header.size, ==, sizeof(*record));
		COMPARE(record->pid, ==, children[i]);
		COMPARE(record->id.tid, ==, children[i]);
		COMPARE(record->value / FAULTS_STEP, ==, i + 1);
		COMPARE(record->id.time_ns, >=, before_ns);
		COMPARE(record->id.time_ns, <=, after_ns);
		COMPARE(record->id.cpu, ==, 0);
		CHECK(event_next(&event) == NULL);
	}
}

/* On one CPU the kernel would swap the events of parent and child at each switch. */
static void test_five_children(void)
{
	check_five_children(0);
}

static void test_exit_on_other_cpu(void)
{
	check_five_children(1);
}

static void test_no_opt_in(void)
{
	const struct event event = open_inherited(false);
	child_faults = 1;
	child_finish(child_start(fault_and_move));
	CHECK(event_next(&event) == NULL);
}

const struct abi_case READ_CASES[] = {
	{"read_five_children", test_five_children},
	{"read_exit_on_other_cpu", test_exit_on_other_cpu},
	{"read_no_opt_in", test_no_opt_in},
	{NULL, NULL},
};
