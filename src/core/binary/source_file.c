#include "core/binary/source_file.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/units.h"

#define LARGEST_FILE_BYTES (32 * MIB)

enum {
	LONGEST_LINE_BYTES = 400,
	TAB_COLUMNS = 4
};

/* Groups are not considered, so this errs towards refusing. */
static bool grants(const struct stat *status, uid_t user, mode_t for_others)
{
	return status->st_uid == user || status->st_mode & for_others;
}

/* `link` is the descriptor's, and leads to where the file really is. */
static bool may_read(const char *link, const struct stat *file, uid_t user)
{
	if (user == 0 || user == geteuid())
		return true;
	char path[PATH_MAX] = "";
	if (!grants(file, user, S_IROTH) || readlink(link, path, sizeof path - 1) <= 0)
		return false;
	for (char *slash = NULL; (slash = strrchr(path, '/')) && slash > path;) {
		*slash = '\0';
		struct stat folder;
		if (lstat(path, &folder) || !S_ISDIR(folder.st_mode) ||
		    !grants(&folder, user, S_IXOTH))
			return false;
	}
	return true;
}

/* Reading these can block or set something off. */
static bool is_kernel_interface(int descriptor)
{
	struct statfs system;
	return fstatfs(descriptor, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

static void find_lines(struct source_file *file)
{
	const uint8_t *text = file->text.items;
	for (size_t start = 0; start < file->text.count;) {
		ARRAY_PUSH(&file->line_starts, (uint32_t)start);
		const uint8_t *end = memchr(text + start, '\n', file->text.count - start);
		start = end ? (size_t)(end - text) + 1 : file->text.count;
	}
}

bool source_file_read(struct source_file *file, const char *path,
		      const struct source_readers *readers, struct error *error)
{
	AUTO_CLOSE int handle = files_resolve("", path);
	struct stat status;
	if (handle < 0 || fstat(handle, &status))
		return errno == ENOENT ? error_set(error, "was not found")
				       : error_set(error, "cannot be read (%s)", strerror(errno));
	if (!S_ISREG(status.st_mode) || is_kernel_interface(handle))
		return error_set(error, "is not a regular file");
	AUTO_FREE char *link = memory_format("/proc/self/fd/%d", handle);
	for (size_t index = 0; index < COUNT_OF(readers->users); index++)
		if (!may_read(link, &status, readers->users[index]))
			return error_set(error, "is closed to user %u, who owns the target",
					 readers->users[index]);
	const size_t wanted = (size_t)status.st_size;
	if (wanted > LARGEST_FILE_BYTES)
		return error_set(error, "is larger than %s", units_bytes(LARGEST_FILE_BYTES).text);

	AUTO_CLOSE int descriptor = files_open_resolved(handle, &status);
	ARRAY_RESERVE(&file->text, wanted);
	const ssize_t size = descriptor < 0 ? -1 : read(descriptor, file->text.items, wanted);
	if (size < 0)
		return error_set(error, "cannot be read (%s)", strerror(errno));
	file->text.count = (size_t)size;
	file->modified_ns = files_time_ns(status.st_mtim);
	find_lines(file);
	return true;
}

void source_file_deinit(struct source_file *file)
{
	buffer_deinit(&file->text);
	ARRAY_FREE(&file->line_starts);
}

bool source_file_line(const struct source_file *file, uint32_t line, struct buffer *out)
{
	if (!line || line > file->line_starts.count)
		return false;
	const uint8_t *next = file->text.items + file->line_starts.items[line - 1];
	const uint8_t *end =
		file->text.items +
		(line < file->line_starts.count ? file->line_starts.items[line] : file->text.count);
	while (end > next && strchr(" \t\r\n", end[-1]))
		end--;
	const size_t start = out->count;
	for (; next < end && out->count - start < LONGEST_LINE_BYTES; next++)
		if (*next == '\t')
			buffer_append(out, "    ",
				      TAB_COLUMNS - (out->count - start) % TAB_COLUMNS);
		else
			buffer_append(out, next, 1);
	return true;
}
