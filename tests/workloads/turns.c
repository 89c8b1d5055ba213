/* turns CPU_SECONDS LIBRARY...: loads each library, calls its `run` and unloads it, so that they
 * take turns at one address. Prints that address for each. */
#include <dlfcn.h>

#include "workload.h"

int main(int count, char **arguments)
{
	for (int index = 2; index < count; index++) {
		void *library = dlopen(arguments[index], RTLD_NOW);
		void (*run)(double) = library ? dlsym(library, "run") : NULL;
		if (!run)
			return 1;
		say_ready();
		fprintf(stderr, "run at %p\n", (void *)run);
		run(seconds_argument(count, arguments, 0));
		dlclose(library);
	}
	return 0;
}
