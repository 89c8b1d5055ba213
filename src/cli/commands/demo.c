#include <libgen.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/message.h"
#include "config.h"

#define SECONDS_WITHOUT_TERMINAL 5

static char *find_workload(void)
{
	static const char *const BESIDE_PTOP[] = {"../demo/ptop-demo", DEMO_RELATIVE_PATH};
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *folder = self ? dirname(self) : NULL;
	for (size_t index = 0; folder && index < COUNT_OF(BESIDE_PTOP); index++) {
		AUTO_FREE char *path = memory_format("%s/%s", folder, BESIDE_PTOP[index]);
		char *found = realpath(path, NULL);
		if (found)
			return found;
	}
	return realpath(DEMO_INSTALLED_PATH, NULL);
}

int command_demo(const struct options *options)
{
	AUTO_FREE char *workload = find_workload();
	if (!workload) {
		message_print("the demo's workload is not at %s. Install ptop again.",
			      DEMO_INSTALLED_PATH);
		return STATUS_FAILED;
	}
	char *const command[] = {workload, NULL};
	struct options demo = *options;
	demo.recorder.target = (struct target){.kind = TARGET_COMMAND, .command = command};
	/* The workload never ends, and a report has no q key. */
	if (!demo.recorder.duration_ns && !isatty(STDOUT_FILENO))
		demo.recorder.duration_ns = SECONDS_WITHOUT_TERMINAL * NS_PER_S;
	return command_screens(&demo);
}
