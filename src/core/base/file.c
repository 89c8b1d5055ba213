#include "core/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/text.h"

enum {
	READ_BYTES = 4096
};

void file_close(int *descriptor)
{
	const int cause = errno;
	if (*descriptor >= 0)
		close(*descriptor);
	*descriptor = -1;
	errno = cause;
}

bool file_read(struct buffer *out, const char *path_format, ...)
{
	char path[PATH_MAX];
	FORMAT_INTO(path, path_format);
	out->count = 0;
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	while (descriptor >= 0) {
		ARRAY_RESERVE(out, out->count + READ_BYTES);
		const ssize_t size =
			read(descriptor, out->items + out->count, out->capacity - out->count);
		if (size > 0)
			out->count += (size_t)size;
		else if (size == 0 || errno != EINTR)
			return size == 0;
	}
	return false;
}

bool file_read_number(int64_t *number, const char *path_format, ...)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	char path[PATH_MAX];
	FORMAT_INTO(path, path_format);
	if (!file_read(&contents, "%s", path))
		return false;
	const char *text = buffer_text(&contents);
	char *end = NULL;
	const int64_t value = strtoll(text, &end, 10);
	if (end == text) {
		errno = EINVAL;
		return false;
	}
	*number = value;
	return true;
}

struct label file_read_choice(const char *path)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	file_read(&text, "%s", path);
	const char *bracket = strchr(buffer_text(&text), '[') ?: "[]";
	return label_of("%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1);
}

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written =
			write(descriptor, (const uint8_t *)bytes + done, size - done);
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

int file_new_signal(struct error *error)
{
	const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (descriptor < 0)
		error_set(error, "cannot make an eventfd: %s. Raise `ulimit -n`.", strerror(errno));
	return descriptor;
}

void file_signal(int event_descriptor)
{
	eventfd_write(event_descriptor, 1);
}

void file_clear_signal(int event_descriptor)
{
	eventfd_t count = 0;
	eventfd_read(event_descriptor, &count);
}

bool file_names_descriptor(const char *path)
{
	return text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/") ||
	       text_starts_with(path, "/proc/self/fd/");
}

size_t file_raise_descriptor_limit(size_t wanted)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (wanted > limit.rlim_max &&
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, wanted}) == 0)
		return wanted;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max;
}
