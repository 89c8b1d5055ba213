/* unpack CPU_SECONDS LIBRARY HOW: loads a copy of the library and calls its `run`. HOW is `open` or
 * `closed` for a memfd, `mapped` for one that is closed but mapped whole, and `deleted` for a file
 * that goes once it is loaded. */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "workload.h"

int main(int count, char **arguments)
{
	if (count != 4)
		return 1;
	char path[64] = "./unpacked-XXXXXX";
	const int on_disk = !strcmp(arguments[3], "deleted");
	const int copy = on_disk ? mkstemp(path) : memfd_create("unpacked", 0);
	const int original = open(arguments[2], O_RDONLY);
	while (sendfile(copy, original, NULL, 1 << 24) > 0)
		continue;
	close(original);
	const size_t size = (size_t)lseek(copy, 0, SEEK_END);
	if (!strcmp(arguments[3], "mapped") &&
	    mmap(NULL, size, PROT_READ, MAP_SHARED, copy, 0) == MAP_FAILED)
		return 1;
	if (!on_disk)
		snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
	void *library = dlopen(path, RTLD_NOW);
	void (*run)(double) = library ? dlsym(library, "run") : NULL;
	if (!run || (on_disk && unlink(path)))
		return 1;
	if (strcmp(arguments[3], "open") != 0)
		close(copy);
	say_ready();
	run(seconds_argument(count, arguments, 0));
	return 0;
}
