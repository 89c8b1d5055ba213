#include "cli/result.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "core/base/file.h"

enum {
	DEFAULT_ROW_LIMIT = 30
};

size_t result_row_limit(const struct options *options)
{
	if (options->row_limit == UNKNOWN)
		return DEFAULT_ROW_LIMIT;
	return options->row_limit ? options->row_limit : SIZE_MAX;
}

bool result_format(const struct options *options, enum report_format *format, struct error *error)
{
	static const char *const FORMATS[] = {
		[REPORT_TEXT] = "text", [REPORT_JSON] = "json", [REPORT_CSV] = "csv", NULL};
	size_t chosen = 0;
	const bool known = options_choose("--format", options->format, FORMATS, &chosen, error);
	*format = (enum report_format)chosen;
	return known;
}

static bool cannot_write(const char *path, struct error *error)
{
	return error_set(error, "cannot write %s: %s. %s", path, strerror(errno),
			 errno == EFBIG ? "Raise the file size limit (ulimit -f)."
					: "Choose another place.");
}

static bool is_same_file(const struct stat *file, const char *path)
{
	struct stat other;
	const bool found = path && (is_standard_stream(path) ? fstat(STDIN_FILENO, &other)
							     : stat(path, &other)) == 0;
	return found && S_ISREG(file->st_mode) && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

bool result_check_path(const struct options *options, const char *path, struct error *error)
{
	if (!names_file(path))
		return true;
	struct stat file;
	AUTO_FREE char *copy = memory_copy_text(path);
	if (stat(path, &file) != 0)
		return (errno == ENOENT && access(dirname(copy), W_OK | X_OK) == 0) ||
		       cannot_write(path, error);
	if (is_same_file(&file, options->input) || is_same_file(&file, options->operands[0]) ||
	    is_same_file(&file, options->operands[1]))
		return error_usage(error, "%s is the input. Choose another name.", path);
	errno = EISDIR;
	return (!S_ISDIR(file.st_mode) && access(path, W_OK) == 0) || cannot_write(path, error);
}

bool result_check(const struct options *options, struct error *error)
{
	const char *path = options->output;
	if (!result_check_path(options, path, error))
		return false;
	struct stat file;
	char start[8] = "";
	if (!names_file(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
		return true;
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (read(descriptor, start, sizeof start) != sizeof start ||
	    memcmp(start, "PERFILE2", sizeof start) != 0)
		return true;
	return error_usage(error,
			   "%s is a recording, and this would write over it. Read it with -i, or "
			   "give -o another name.",
			   path);
}

/* The file that is being written, until it is whole: half a result would pass for a whole one. */
static char *unfinished;

static void remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
}

static int open_in_place(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

static int mark_unfinished(int descriptor, const char *path)
{
	if (descriptor >= 0) {
		at_quick_exit(remove_unfinished);
		unfinished = memory_copy_text(path);
	}
	return descriptor;
}

static int open_file(struct result *result, const char *path)
{
	struct stat earlier;
	if (lstat(path, &earlier) != 0)
		return mark_unfinished(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
				       path);
	if (S_ISLNK(earlier.st_mode) && !file_names_descriptor(path)) {
		AUTO_FREE char *target = realpath(path, NULL);
		if (target)
			return open_file(result, target);
	}
	if (!S_ISREG(earlier.st_mode))
		return open_in_place(path);
	result->replaced = memory_copy_text(path);
	AUTO_FREE char *temporary = memory_format("%s.XXXXXX", path);
	int descriptor = mark_unfinished(mkostemp(temporary, O_CLOEXEC), temporary);
	/* If the file is writable and its folder is not, the result is copied in at the end. */
	if (descriptor < 0 && errno == EACCES)
		return memfd_create("result", MFD_CLOEXEC);
	if (descriptor >= 0 && fchmod(descriptor, earlier.st_mode & 0777) != 0)
		file_close(&descriptor);
	return descriptor;
}

static bool write_piece(void *context, const void *bytes, size_t size)
{
	struct result *result = context;
	if (result->descriptor < 0)
		result->descriptor = open_file(result, result->path);
	if (result->descriptor < 0 || !file_write_all(result->descriptor, bytes, size))
		result->failure = errno;
	return !result->failure;
}

void result_start(struct result *result, const char *path)
{
	const bool to_file = names_file(path);
	*result = (struct result){.stream = {.write = write_piece, .context = result},
				  .path = to_file ? path : NULL,
				  .descriptor = to_file ? -1 : STDOUT_FILENO};
}

static bool replace_file(const struct result *result)
{
	if (unfinished)
		return rename(unfinished, result->replaced) == 0;
	AUTO_CLOSE int file = open_in_place(result->replaced);
	ssize_t sent = file < 0 ? -1 : 1;
	for (off_t offset = 0; sent > 0;)
		sent = sendfile(file, result->descriptor, &offset, MIB);
	return sent == 0;
}

bool result_finish(struct result *result, struct error *error)
{
	if (stream_finish(&result->stream) && result->replaced && !replace_file(result))
		result->failure = errno;
	if (result->failure)
		remove_unfinished();
	free(unfinished);
	unfinished = NULL;
	free(result->replaced);
	if (result->path)
		file_close(&result->descriptor);
	errno = result->failure;
	if (result->path)
		return !result->failure || cannot_write(result->path, error);
	/* A reader such as head has had all that it wants. */
	return !result->failure || errno == EPIPE ||
	       error_set(error, "cannot write the output: %s.", strerror(errno));
}

int result_print(const struct buffer *text)
{
	struct result result;
	struct error error;
	result_start(&result, NULL);
	result.stream.failed = !write_piece(&result, text->items, text->count);
	return result_finish(&result, &error) ? STATUS_DONE : message_fail(&error);
}
