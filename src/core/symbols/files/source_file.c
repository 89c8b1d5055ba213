#include "core/symbols/files/source_file.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/units.h"

#define LARGEST_FILE_BYTES (32 * MIB)

enum {
	LONGEST_LINE_BYTES = 400,
	TAB_COLUMNS = 4
};

static void find_lines(struct source_file *file)
{
	const uint8_t *text = file->text.items;
	for (size_t start = 0; start < file->text.count;) {
		ARRAY_PUSH(&file->line_starts, (uint32_t)start);
		const uint8_t *end = memchr(text + start, '\n', file->text.count - start);
		start = end ? (size_t)(end - text) + 1 : file->text.count;
	}
}

static bool explain_failure(const struct readers *readers, struct error *error)
{
	const int cause = errno;
	if (readers->refused)
		return error_set(error, "%s", access_refusal(readers).text);
	if (cause == ENOENT || cause == EINVAL)
		return error_set(error,
				 cause == ENOENT ? "was not found" : "is not a regular file");
	return error_set(error, "cannot be read (%s)", strerror(cause));
}

bool source_file_read(struct source_file *file, const char *root, const char *path,
		      struct readers *readers, struct error *error)
{
	struct stat status;
	AUTO_CLOSE int descriptor = access_open(root, path, readers, &status);
	if (descriptor < 0)
		return explain_failure(readers, error);
	const size_t wanted = (size_t)status.st_size;
	if (wanted > LARGEST_FILE_BYTES)
		return error_set(error, "is larger than %s", units_bytes(LARGEST_FILE_BYTES).text);

	ARRAY_RESERVE(&file->text, wanted);
	const ssize_t size = read(descriptor, file->text.items, wanted);
	if (size < 0)
		return explain_failure(readers, error);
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
