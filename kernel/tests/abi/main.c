/* Runs the ABI test that the argument names, or lists the names. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "abi.h"

void check_failed(const char *file, int line, const char *text)
{
	fprintf(stderr, "%s:%d: failed: %s (errno: %s)\n", file, line, text, strerror(errno));
	exit(1);
}

void compare_failed(const char *file, int line, const char *text, uint64_t left, uint64_t right)
{
	fprintf(stderr, "%s:%d: failed: %s (%" PRIu64 " against %" PRIu64 ")\n", file, line, text,
		left, right);
	exit(1);
}

int main(int argc, char **argv)
{
	const struct abi_case *const lists[] = {OVERHEAD_CASES, LOST_CASES, READ_CASES, BPF_CASES};
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (const struct abi_case *test = lists[i]; test->name; test++) {
			if (argc < 2) {
				puts(test->name);
			} else if (strcmp(argv[1], test->name) == 0) {
				/* Leaves no page faults but those that a test causes. */
				CHECK(mlockall(MCL_CURRENT) == 0);
				move_to_cpu(0);
				cause_faults(1);
				test->run();
				return 0;
			}
		}
	}
	return argc < 2 ? 0 : 2;
}
