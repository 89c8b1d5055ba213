/* Which threads get a guard, from made-up forks and exits. */
#include "pmu/capture/threads/swap_guards.h"
#include "support/scripted_kernel.h"
#include "unit.h"

static struct swap_guards guards;

static void start(void)
{
	struct event timer = {.encodings = {{.type = PERF_TYPE_SOFTWARE}},
			      .attr = {.inherit = 1, .freq = 1}};
	swap_guards_init(&guards, script_start((struct script){0}), &(event_list){&timer, 1, 1},
			 false, INT32_MAX);
}

static void finish(void)
{
	swap_guards_deinit(&guards);
	script_finish();
}

START_TEST(only_a_thread_whose_children_keep_exiting_is_guarded)
{
	enum {
		SPAWNER = 1 << 23,
		BYSTANDER,
		FIRST_CHILD
	};
	start();
	for (int32_t child = 0; child < 40; child++) {
		const uint64_t time_ns = NS_PER_S + (uint64_t)child * 2 * NS_PER_MS;
		struct record records[] = {record_of(RECORD_FORK, time_ns),
					   record_of(RECORD_EXIT, time_ns)};
		records[0].tid = records[1].tid = FIRST_CHILD + child;
		records[0].task.parent_tid = child < 20 ? BYSTANDER : SPAWNER;
		/* The bystander's stay. The others' exits may be read first, from another ring. */
		swap_guards_note(&guards, &records[child >= 20 && child % 2]);
		if (child >= 20)
			swap_guards_note(&guards, &records[!(child % 2)]);
		swap_guards_update(&guards, time_ns);
		const struct script_event *guard = script_tracker(-1);
		ck_assert_int_eq(guard ? guard->tid : 0, child >= 35 ? SPAWNER : 0);
	}
	swap_guards_update(&guards, 2 * NS_PER_S);
	ck_assert_ptr_null(script_tracker(-1));
	finish();
}
END_TEST

enum {
	LAUNCHER = 1 << 23
};

/* Lets `count` children of `parent` come and go, and returns the guard that is then open. */
static const struct script_event *churn(int32_t parent, int32_t count, uint64_t from_ms,
					uint64_t step_us)
{
	uint64_t time_ns = from_ms * NS_PER_MS;
	for (int32_t child = 1; child <= count; child++, time_ns += step_us * NS_PER_US) {
		struct record record = record_of(RECORD_FORK, time_ns);
		record.tid = parent + child;
		record.task.parent_tid = parent;
		swap_guards_note(&guards, &record);
		record.kind = RECORD_EXIT;
		swap_guards_note(&guards, &record);
	}
	swap_guards_update(&guards, time_ns);
	return script_tracker(-1);
}

START_TEST(one_burst_gets_no_guard_but_a_second_does)
{
	start();
	ck_assert_ptr_null(churn(LAUNCHER, 100, 1000, 100));
	ck_assert_ptr_nonnull(churn(LAUNCHER, 2, 1500, 100));
	finish();
}
END_TEST

START_TEST(a_program_does_not_keep_its_launchers_guard)
{
	start();
	ck_assert_ptr_nonnull(churn(LAUNCHER, 30, 1000, 1000));
	swap_guards_note(&guards, &(struct record){RECORD_COMM, .tid = LAUNCHER,
						   .time_ns = 1100 * NS_PER_MS});
	ck_assert_ptr_null(churn(LAUNCHER, 30, 1050, 1000));
	ck_assert_ptr_nonnull(churn(LAUNCHER, 30, 1200, 1000));
	finish();
}
END_TEST

UNIT_TESTS(one_burst_gets_no_guard_but_a_second_does, a_program_does_not_keep_its_launchers_guard,
	   only_a_thread_whose_children_keep_exiting_is_guarded)
