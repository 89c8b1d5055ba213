/* What --capture cpus is in a build without libbpf or clang. */
#include "pmu/capture/capture.h"

static bool check(const struct kernel *kernel, bool thorough, struct error *error)
{
	(void)kernel;
	(void)thorough;
	return error_set(error, "ptop was built without libbpf and clang.");
}

const struct capture_ops CPU_CAPTURE = {.name = "cpus", .check = check};
