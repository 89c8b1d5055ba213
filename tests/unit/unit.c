#include "unit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	SKIPPED_STATUS = 77,
	PATIENCE_SECONDS = 300
};

uint64_t unit_random(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	const uint64_t mixed = (*state ^ (*state >> 32)) * 0x9e3779b97f4a7c15ULL;
	return mixed ^ (mixed >> 29);
}

const char *unit_workload(const char *name)
{
	static char path[PATH_MAX];
	const char *folder = getenv("PTOP_WORKLOADS");
	snprintf(path, sizeof path, "%s/%s", folder ? folder : "build/tests/workloads", name);
	return path;
}

void unit_skip(const char *reason)
{
	const char *ci = getenv("CI");
	fprintf(stderr, "cannot run: %s\n", reason);
	exit(ci && strcmp(ci, "true") == 0 ? EXIT_FAILURE : SKIPPED_STATUS);
}

int main(void)
{
	Suite *suite = suite_create("ptop");
	TCase *tests = tcase_create("unit");
	tcase_set_timeout(tests, PATIENCE_SECONDS);
	suite_add_tcase(suite, tests);
	SRunner *runner = srunner_create(suite);
	unit_add_tests(tests);
	srunner_run_all(runner, CK_ENV);
	const int failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
