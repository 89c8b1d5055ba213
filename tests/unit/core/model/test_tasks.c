#include "core/model/tasks.h"
#include "unit.h"

static uint64_t offset_at(struct tasks *tasks, int32_t pid, uint64_t address)
{
	const struct region *region = space_find(tasks_space(tasks, pid), address);
	return region ? tasks_mapping(tasks, region->mapping)->offset : 0;
}

START_TEST(the_latest_mapping_of_an_address_wins)
{
	enum {
		ADDRESSES = 200
	};
	struct tasks tasks = {0};
	uint64_t latest[ADDRESSES] = {0};
	uint64_t seed = 3;
	for (uint64_t number = 1; number < 300; number++) {
		const uint64_t start = unit_random(&seed) % (ADDRESSES - 30);
		const uint64_t end = start + unit_random(&seed) % 30;
		tasks_map(&tasks, tasks_space(&tasks, 1),
			  &(struct mapping){.start = start, .end = end, .offset = number});
		for (uint64_t address = 0; address < ADDRESSES; address++) {
			if (address >= start && address < end)
				latest[address] = number;
			ck_assert_uint_eq(offset_at(&tasks, 1, address), latest[address]);
		}
	}
	tasks_deinit(&tasks);
}
END_TEST

static struct record about(enum record_kind kind, int32_t pid)
{
	struct record record = record_of(kind, 1);
	record.pid = record.tid = pid;
	record.task = (struct task_record){1, 1};
	return record;
}

START_TEST(fork_copies_exec_empties_and_a_reused_pid_starts_afresh)
{
	struct text_pool texts = {0};
	struct tasks tasks = {.texts = &texts};
	tasks_thread(&tasks, 1, 1);
	tasks_map(&tasks, tasks_space(&tasks, 1),
		  &(struct mapping){.start = 10, .end = 20, .offset = 5});
	const struct record fork = about(RECORD_FORK, 2);
	tasks_fork(&tasks, &fork);
	ck_assert_uint_eq(offset_at(&tasks, 2, 15), 5);

	struct record exec = about(RECORD_COMM, 2);
	exec.comm = (struct comm_record){"other", true};
	tasks_comm(&tasks, &exec);
	ck_assert_uint_eq(offset_at(&tasks, 2, 15), 0);
	ck_assert_uint_eq(offset_at(&tasks, 1, 15), 5);

	const uint32_t first = tasks_thread(&tasks, 2, 2);
	tasks_end_thread(&tasks, first);
	tasks_fork(&tasks, &fork);
	const uint32_t second = tasks_thread(&tasks, 2, 2);
	ck_assert_uint_ne(tasks.threads.items[second].process, tasks.threads.items[first].process);
	ck_assert_str_eq(tasks.threads.items[first].name, "other");
	ck_assert_uint_eq(offset_at(&tasks, 2, 15), 5);
	tasks_deinit(&tasks);
	text_pool_deinit(&texts);
}
END_TEST

UNIT_TESTS(the_latest_mapping_of_an_address_wins,
	   fork_copies_exec_empties_and_a_reused_pid_starts_afresh)
