#include "core/symbols/files/debuginfod.h"

#include <dlfcn.h>

#include "config.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/symbols/build_id.h"

typedef int find_function(void *client, const unsigned char *id, int id_size, char **path);

struct debuginfod {
	void *client;
	void (*end)(void *client);
	find_function *find[2];
	const char *advice;
};

/* Returns the advice for a file that cannot be fetched. */
static const char *start_client(struct debuginfod *debuginfod)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!HAVE_DEBUGINFOD)
		return "This ptop was built without debuginfod.";
	if (!servers || !*servers)
		return "--debuginfod needs a server in DEBUGINFOD_URLS.";
	/* Never closed: libcurl leaves handlers behind. */
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library)
		return "--debuginfod needs libdebuginfod.so.1 (package libdebuginfod1).";
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	debuginfod->end = dlsym(library, "debuginfod_end");
	debuginfod->find[DEBUGINFOD_DEBUG_INFO] = dlsym(library, "debuginfod_find_debuginfo");
	debuginfod->find[DEBUGINFOD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	if (begin && debuginfod->end && debuginfod->find[0] && debuginfod->find[1])
		debuginfod->client = begin();
	return debuginfod->client ? "No server in DEBUGINFOD_URLS supplied it."
				  : "libdebuginfod did not start.";
}

struct debuginfod *debuginfod_new(void)
{
	struct debuginfod *debuginfod = NEW(struct debuginfod);
	debuginfod->advice = start_client(debuginfod);
	return debuginfod;
}

void debuginfod_free(struct debuginfod *debuginfod)
{
	if (debuginfod && debuginfod->client)
		debuginfod->end(debuginfod->client);
	free(debuginfod);
}

char *debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
		       enum debuginfod_file file)
{
	if (!debuginfod || !debuginfod->client || !id->size)
		return NULL;
	char *path = NULL;
	AUTO_CLOSE int descriptor =
		debuginfod->find[file](debuginfod->client, id->bytes, id->size, &path);
	log_line("symbols: debuginfod %s: %s", build_id_text(id).text,
		 descriptor < 0 ? strerror(-descriptor) : path);
	return descriptor < 0 ? NULL : path;
}

const char *debuginfod_advice(const struct debuginfod *debuginfod)
{
	if (debuginfod)
		return debuginfod->advice;
	return HAVE_DEBUGINFOD ? "--debuginfod asks a server for it." : "";
}
