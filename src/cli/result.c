#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/run.h"
#include "core/base/file.h"

enum {
	DEFAULT_ROW_LIMIT = 30
};

size_t run_row_limit(const struct options *options)
{
	if (options->row_limit == UNKNOWN)
		return DEFAULT_ROW_LIMIT;
	return options->row_limit ? options->row_limit : SIZE_MAX;
}

bool run_report_format(const struct options *options, enum report_format *format,
		       struct error *error)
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
					: "Choose another place with -o.");
}

static bool is_same_file(const struct stat *file, const char *path)
{
	struct stat other;
	const bool found = path && (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &other)
							   : stat(path, &other)) == 0;
	return found && S_ISREG(file->st_mode) && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

bool run_check_output(const struct options *options, const char *path, struct error *error)
{
	if (!path || strcmp(path, "-") == 0)
		return true;
	struct stat file;
	AUTO_FREE char *copy = memory_copy_text(path);
	if (stat(path, &file) != 0)
		return (errno == ENOENT && access(dirname(copy), W_OK | X_OK) == 0) ||
		       cannot_write(path, error);
	const bool reads_default = !options->input &&
				   options->recorder.target.kind == TARGET_NONE &&
				   options->command != COMMAND_DIFF;
	if (is_same_file(&file, reads_default ? "perf.data" : options->input) ||
	    is_same_file(&file, options->operands[0]) || is_same_file(&file, options->operands[1]))
		return error_usage(error, "%s is the input. Give -o another name.", path);
	errno = EISDIR;
	return (!S_ISDIR(file.st_mode) && access(path, W_OK) == 0) || cannot_write(path, error);
}

bool run_check_result(const struct options *options, struct error *error)
{
	const char *path = options->output;
	if (!run_check_output(options, path, error))
		return false;
	struct stat file;
	char start[8] = "";
	if (!path || !strcmp(path, "-") || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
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

static bool write_in_place(const char *path, const struct buffer *result)
{
	AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	return descriptor >= 0 && file_write_all(descriptor, result->items, result->count);
}

/* Half a result would pass for a whole one. Returns false, and keeps errno. */
static bool discard(const char *path)
{
	const int cause = errno;
	unlink(path);
	errno = cause;
	return false;
}

static bool write_file(const char *path, const struct buffer *result)
{
	struct stat earlier;
	if (lstat(path, &earlier) != 0) {
		AUTO_CLOSE int fresh = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		return fresh >= 0 &&
		       (file_write_all(fresh, result->items, result->count) || discard(path));
	}
	if (S_ISLNK(earlier.st_mode) && !file_names_descriptor(path)) {
		AUTO_FREE char *target = realpath(path, NULL);
		if (target)
			return write_file(target, result);
	}
	if (!S_ISREG(earlier.st_mode))
		return write_in_place(path, result);
	AUTO_FREE char *temporary = memory_format("%s.XXXXXX", path);
	AUTO_CLOSE int descriptor = mkostemp(temporary, O_CLOEXEC);
	if (descriptor < 0)
		return errno == EACCES && write_in_place(path, result);
	if (fchmod(descriptor, earlier.st_mode & 0777) == 0 &&
	    file_write_all(descriptor, result->items, result->count) &&
	    rename(temporary, path) == 0)
		return true;
	return discard(temporary);
}

bool run_write_result(const struct options *options, const struct buffer *result,
		      struct error *error)
{
	if (options->output && strcmp(options->output, "-") != 0)
		return write_file(options->output, result) || cannot_write(options->output, error);
	/* A reader such as head has had all that it wants. */
	if (file_write_all(STDOUT_FILENO, result->items, result->count) || errno == EPIPE)
		return true;
	return error_set(error, "cannot write the output: %s.", strerror(errno));
}
