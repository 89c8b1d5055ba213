/* What every unit test program shares. It lists its tests once, with UNIT_TESTS(a, b, ...). */
#pragma once

#include <check.h>
#include <stdint.h>

void unit_add_tests(TCase *tests);

#define UNIT_TESTS(...)                                                                            \
	void unit_add_tests(TCase *tests)                                                          \
	{                                                                                          \
		const TTest *all[] = {__VA_ARGS__};                                                \
		for (size_t index = 0; index < sizeof all / sizeof(void *); index++)               \
			tcase_add_test(tests, all[index]);                                         \
	}

/* A repeatable stream of numbers from a seed. */
uint64_t unit_random(uint64_t *state);

/* The path of a built workload. It lasts until the next call. */
const char *unit_workload(const char *name);

/* Skips the whole program with a reason, or fails it where CI=true. Call it from unit_add_tests. */
_Noreturn void unit_skip(const char *reason);
