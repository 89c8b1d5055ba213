/* jit STEP...: a JIT with one piece of code, which it renames through its perf map.
 *   =NAME    announces the code under this name
 *   SECONDS  runs it for this much CPU time
 *   wait     runs it until a byte comes on standard input
 *   fork     leaves the remaining steps to a child, and waits for it */
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

/* Counts its argument down, under a frame pointer. */
#ifdef __aarch64__
static const uint32_t LOOP[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
				0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#else
static const uint8_t LOOP[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#endif

static void announce(const void *code, const char *name)
{
	static pid_t writer;
	char path[64];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, writer == getpid() ? "a" : "w");
	if (!map)
		exit(1);
	writer = getpid();
	fprintf(map, "%jx %zx %s\n", (uintmax_t)code, sizeof LOOP, name);
	fclose(map);
}

static int has_input(void)
{
	char byte = 0;
	return poll(&(struct pollfd){.events = POLLIN}, 1, 0) && read(0, &byte, 1) >= 0;
}

int main(int count, char **arguments)
{
	char *code = mmap(NULL, sizeof LOOP, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code == MAP_FAILED)
		return 1;
	memcpy(code, LOOP, sizeof LOOP);
	__builtin___clear_cache(code, code + sizeof LOOP);
	void (*loop)(uint64_t) = (void *)code;
	say_ready();
	for (int index = 1; index < count; index++) {
		const char *step = arguments[index];
		if (*step == '=') {
			announce(code, step + 1);
		} else if (strcmp(step, "wait") == 0) {
			while (!has_input())
				loop(1000000);
		} else if (strcmp(step, "fork") == 0) {
			if (fork() != 0)
				return wait(NULL) < 0;
		} else {
			for (const double end = cpu_seconds() + atof(step); cpu_seconds() < end;)
				loop(1000000);
		}
	}
	return 0;
}
