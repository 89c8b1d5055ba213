/* The handshake, against kernels that only look patched. kernel/tests has the real ones. */
#include <errno.h>

#include "pmu/capture/tables/lost_counters.h"
#include "pmu/cost/patches.h"
#include "unit.h"

static const struct patched_info GENUINE = {
	.magic = PATCHED_MAGIC,
	.version = PATCHED_VERSION,
	.features = PATCHED_HAS_TOTALS | PATCHED_HAS_LOST_TIMES,
};

static const struct patched_info *answer; /* NULL if the ioctl is unknown. */
static int open_count;

static int accept_any(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader,
		      unsigned long flags)
{
	(void)attr, (void)tid, (void)cpu, (void)leader, (void)flags;
	return ++open_count;
}

static int give_answer(int descriptor, unsigned long request, uintptr_t argument)
{
	(void)descriptor;
	errno = ENOTTY;
	if (!answer || request != PATCHED_IOC_OVERHEAD)
		return -1;
	*(struct patched_info *)argument = *answer;
	return 0;
}

static int count_close(int descriptor)
{
	(void)descriptor;
	open_count--;
	return 0;
}

static bool detects(const struct patched_info *info)
{
	const struct kernel kernel = {
		.open = accept_any, .control = give_answer, .close = count_close};
	answer = info;
	const bool found = patches_detect(&kernel);
	ck_assert_int_eq(open_count, 0);
	return found;
}

START_TEST(only_the_whole_handshake_counts)
{
	ck_assert(detects(&GENUINE));
	ck_assert(!detects(NULL));
	struct patched_info near_misses[] = {GENUINE, GENUINE, GENUINE};
	near_misses[0].magic++;
	near_misses[1].version++;
	near_misses[2].features = PATCHED_HAS_TOTALS;
	for (size_t index = 0; index < COUNT_OF(near_misses); index++)
		ck_assert(!detects(&near_misses[index]));
}
END_TEST

START_TEST(a_shared_rotation_is_counted_once)
{
	const struct cost_record one = {.count = {10, 2, 5}, .ns = {100, 20, 50}};
	struct cost_record sum = one;
	patches_add_cost(&sum, &one, true);
	ck_assert_uint_eq(sum.count[COST_SAMPLING], 20);
	ck_assert_uint_eq(sum.count[COST_MULTIPLEXING], 5);
	ck_assert_uint_eq(sum.ns[COST_MULTIPLEXING], 100);
	patches_add_cost(&sum, &one, false);
	ck_assert_uint_eq(sum.count[COST_MULTIPLEXING], 10);
}
END_TEST

static ssize_t read_seven_lost(int descriptor, void *values, size_t size)
{
	(void)descriptor, (void)size;
	const uint64_t words[] = {0, 7};
	memcpy(values, words, sizeof words);
	return sizeof words;
}

START_TEST(the_times_of_a_pending_loss_move_to_the_clock_of_a_time_namespace)
{
	const struct kernel kernel = {.control = give_answer, .read = read_seven_lost};
	answer = &(struct patched_info){.lost = 7, .lost_first_ns = 100, .lost_last_ns = 200};
	struct loss_ledger ledger;
	loss_init(&ledger, NULL, 1);
	struct ring ring = {.page = &(struct perf_event_mmap_page){0},
			    .losses = loss_add_buffer(&ledger, 0, MIB)};
	struct ring_set rings = {.ledger = &ledger, .cpus = {&ring, 1, 1}, .clock_shift_ns = 5000};
	struct event_table samplers = {
		.kernel = &kernel,
		.rings = &rings,
		.patched = true,
		.columns = {&(struct event_column){.attr.read_format = PERF_FORMAT_LOST}, 1, 1},
		.rows = {&(pid_t){1}, 1, 1},
		.cells = {&(struct event_cell){.descriptor = 1}, 1, 1}};
	lost_counters_count(&samplers, &(struct event_table){.rings = &rings}, NULL, ring.losses,
			    false);
	ck_assert_uint_eq(ring.losses->unreported[0].lost, 7);
	ck_assert_uint_eq(ring.losses->timed.from_ns, 5100);
	ck_assert_uint_eq(ring.losses->timed.to_ns, 5200);
	loss_deinit(&ledger);
}
END_TEST

UNIT_TESTS(the_times_of_a_pending_loss_move_to_the_clock_of_a_time_namespace,
	   only_the_whole_handshake_counts, a_shared_rotation_is_counted_once)
