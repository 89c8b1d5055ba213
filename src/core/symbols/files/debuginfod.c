#include "core/symbols/files/debuginfod.h"

#include <dlfcn.h>

#include "config.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/thread.h"
#include "core/symbols/build_id.h"

typedef int find_function(void *client, const unsigned char *id, int id_size, char **path);
typedef int progress_function(void *client, long done, long total);

struct download {
	struct build_id id;
	struct build_id binary;
	enum debuginfod_file file;
	char *path;  /* NULL unless it has succeeded. */
	bool missed; /* A caller has gone on without it. */
};

struct debuginfod {
	void *client;
	void (*end)(void *client);
	find_function *find[2];
	const char *problem; /* Why nothing can be downloaded, or NULL if the thread runs. */
	pthread_t thread;
	pthread_mutex_t lock; /* For all below. */
	pthread_cond_t changed;
	ARRAY(struct download) downloads; /* In the order in which they are made. */
	size_t finished_count;
	long received_bytes;
	uint64_t progress_ns; /* When a download last began or received something. */
	uint64_t timeout_ns;
	enum debuginfod_waiting waiting;
	bool closing;
};

/* For the library's callback, which takes no context. */
static _Thread_local struct debuginfod *current;

/* After debuginfod_free this never returns. Cancelling would make libdebuginfod 0.188 remember that
 * the file does not exist, and going on would run libcurl while the process exits. */
static int note_progress(void *client, long done, long total)
{
	(void)client;
	(void)total;
	pthread_mutex_lock(&current->lock);
	/* Until a server answers, `done` counts the calls and not bytes. */
	if (done > current->received_bytes + 1)
		current->progress_ns = clock_now_ns();
	current->received_bytes = done;
	while (current->closing)
		pthread_cond_wait(&current->changed, &current->lock);
	pthread_mutex_unlock(&current->lock);
	return 0;
}

static char *download(struct debuginfod *debuginfod, const struct download *wanted)
{
	char *path = NULL;
	AUTO_CLOSE int descriptor = debuginfod->find[wanted->file](
		debuginfod->client, wanted->id.bytes, wanted->id.size, &path);
	log_line("symbols: debuginfod %s: %s", build_id_text(&wanted->id).text,
		 descriptor < 0 ? strerror(-descriptor) : path);
	return descriptor < 0 ? NULL : path;
}

static bool is_busy(const struct debuginfod *debuginfod)
{
	return debuginfod->finished_count < debuginfod->downloads.count;
}

static void *run_downloads(void *context)
{
	struct debuginfod *debuginfod = current = context;
	pthread_mutex_lock(&debuginfod->lock);
	while (!debuginfod->closing) {
		if (!is_busy(debuginfod)) {
			pthread_cond_wait(&debuginfod->changed, &debuginfod->lock);
			continue;
		}
		const struct download wanted =
			debuginfod->downloads.items[debuginfod->finished_count];
		pthread_mutex_unlock(&debuginfod->lock);
		char *path = download(debuginfod, &wanted);
		pthread_mutex_lock(&debuginfod->lock);
		debuginfod->downloads.items[debuginfod->finished_count++].path = path;
		debuginfod->progress_ns = clock_now_ns();
		pthread_cond_broadcast(&debuginfod->changed);
	}
	pthread_mutex_unlock(&debuginfod->lock);
	return NULL;
}

/* Returns the problem, or NULL. */
static const char *start(struct debuginfod *debuginfod)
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
	void (*set_progress)(void *, progress_function *) =
		dlsym(library, "debuginfod_set_progressfn");
	debuginfod->end = dlsym(library, "debuginfod_end");
	debuginfod->find[DEBUGINFOD_DEBUG_INFO] = dlsym(library, "debuginfod_find_debuginfo");
	debuginfod->find[DEBUGINFOD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	if (begin && set_progress && debuginfod->end && debuginfod->find[0] && debuginfod->find[1])
		debuginfod->client = begin();
	if (debuginfod->client)
		set_progress(debuginfod->client, note_progress);
	struct error error;
	return debuginfod->client && thread_start(&debuginfod->thread, "ptop-download",
						  run_downloads, debuginfod, &error)
		       ? NULL
		       : "libdebuginfod did not start.";
}

struct debuginfod *debuginfod_new(void)
{
	struct debuginfod *debuginfod = NEW(struct debuginfod);
	*debuginfod = (struct debuginfod){.lock = PTHREAD_MUTEX_INITIALIZER,
					  .changed = PTHREAD_COND_INITIALIZER,
					  .timeout_ns = UINT64_MAX};
	debuginfod->problem = start(debuginfod);
	return debuginfod;
}

void debuginfod_free(struct debuginfod *debuginfod)
{
	/* A thread that is left behind still uses all of it. */
	static struct debuginfod *volatile abandoned;
	if (!debuginfod)
		return;
	pthread_mutex_lock(&debuginfod->lock);
	const bool busy = is_busy(debuginfod);
	debuginfod->closing = true;
	pthread_cond_broadcast(&debuginfod->changed);
	pthread_mutex_unlock(&debuginfod->lock);
	if (busy) {
		abandoned = debuginfod;
		pthread_detach(abandoned->thread);
		return;
	}
	if (!debuginfod->problem)
		pthread_join(debuginfod->thread, NULL);
	if (debuginfod->client)
		debuginfod->end(debuginfod->client);
	ARRAY_EACH(made, &debuginfod->downloads)
		free(made->path);
	ARRAY_FREE(&debuginfod->downloads);
	free(debuginfod);
}

void debuginfod_set_waiting(struct debuginfod *debuginfod, enum debuginfod_waiting waiting)
{
	if (!debuginfod)
		return;
	pthread_mutex_lock(&debuginfod->lock);
	debuginfod->waiting = waiting;
	pthread_mutex_unlock(&debuginfod->lock);
}

void debuginfod_set_timeout(struct debuginfod *debuginfod, uint64_t timeout_ns)
{
	if (!debuginfod)
		return;
	pthread_mutex_lock(&debuginfod->lock);
	debuginfod->timeout_ns = timeout_ns;
	pthread_cond_broadcast(&debuginfod->changed);
	pthread_mutex_unlock(&debuginfod->lock);
}

static bool has_timed_out(const struct debuginfod *debuginfod)
{
	return clock_now_ns() - debuginfod->progress_ns >= debuginfod->timeout_ns;
}

/* Waits, with the lock held, until this many downloads have finished or the time is out. */
static void wait_for(struct debuginfod *debuginfod, size_t count)
{
	while (debuginfod->finished_count < count && !has_timed_out(debuginfod)) {
		struct timespec next_check;
		clock_gettime(CLOCK_REALTIME, &next_check);
		next_check.tv_sec++;
		pthread_cond_timedwait(&debuginfod->changed, &debuginfod->lock, &next_check);
	}
}

/* Returns its index. */
static size_t request(struct debuginfod *debuginfod, const struct download *wanted)
{
	for (size_t index = 0; index < debuginfod->downloads.count; index++) {
		const struct download *known = &debuginfod->downloads.items[index];
		if (known->file == wanted->file && build_id_equal(&known->id, &wanted->id) &&
		    build_id_equal(&known->binary, &wanted->binary))
			return index;
	}
	if (!is_busy(debuginfod))
		debuginfod->progress_ns = clock_now_ns();
	ARRAY_PUSH(&debuginfod->downloads, *wanted);
	pthread_cond_broadcast(&debuginfod->changed);
	return debuginfod->downloads.count - 1;
}

const char *debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
			     enum debuginfod_file file, const struct build_id *binary)
{
	if (!debuginfod || debuginfod->problem || !id->size)
		return NULL;
	pthread_mutex_lock(&debuginfod->lock);
	const size_t index =
		request(debuginfod, &(struct download){*id, *binary, file, NULL, false});
	if (debuginfod->waiting == DEBUGINFOD_WAIT_ALWAYS ||
	    (debuginfod->waiting == DEBUGINFOD_WAIT_FOR_EXECUTABLES &&
	     file == DEBUGINFOD_EXECUTABLE))
		wait_for(debuginfod, index + 1);
	const char *path = debuginfod->downloads.items[index].path;
	debuginfod->downloads.items[index].missed |= !path;
	pthread_mutex_unlock(&debuginfod->lock);
	return path;
}

bool debuginfod_is_worth_waiting(struct debuginfod *debuginfod)
{
	if (!debuginfod)
		return false;
	pthread_mutex_lock(&debuginfod->lock);
	const bool is_worth = is_busy(debuginfod) && !has_timed_out(debuginfod);
	pthread_mutex_unlock(&debuginfod->lock);
	return is_worth;
}

bool debuginfod_next_arrival(struct debuginfod *debuginfod, size_t *position,
			     struct build_id *binary)
{
	bool found = false;
	if (!debuginfod)
		return false;
	pthread_mutex_lock(&debuginfod->lock);
	while (!found && *position < debuginfod->finished_count) {
		const struct download *made = &debuginfod->downloads.items[(*position)++];
		found = made->path && made->missed;
		*binary = made->binary;
	}
	pthread_mutex_unlock(&debuginfod->lock);
	return found;
}

const char *debuginfod_advice(struct debuginfod *debuginfod)
{
	if (!debuginfod)
		return HAVE_DEBUGINFOD ? "--debuginfod asks a server for it." : "";
	pthread_mutex_lock(&debuginfod->lock);
	const char *advice = is_busy(debuginfod)
				     ? "A download from DEBUGINFOD_URLS has not finished."
				     : "No server in DEBUGINFOD_URLS supplied it.";
	pthread_mutex_unlock(&debuginfod->lock);
	return debuginfod->problem ?: advice;
}
