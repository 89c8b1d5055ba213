/* Recognises an input's format, and says what it is if it is no recording. */
#include "core/formats/reader.h"

#include "core/formats/perf/features.h"
#include "core/formats/readers.h"

enum {
	MAGIC_BYTES = 8,
	SNIFF_BYTES = 64 << 10
};

static const struct {
	size_t offset;
	const char *magic;
	const char *explanation;
} OTHER_FORMATS[] = {
	{0, "2ELIFREP",
	 "a perf.data in the other byte order (big-endian), which ptop does "
	 "not read. Export folded stacks on the machine that made it"},
	{0, "PERFFILE",
	 "a perf.data from before Linux 3.3, which ptop does not read. "
	 "Convert it with `perf inject`"},
	{0, "\177ELF", "an ELF program, not a recording. To profile it, run `ptop -- PROGRAM`"},
	{0, "PK\3\4", "a zip archive. Unpack it and name the recording inside"},
	{257, "ustar", "a tar archive. Unpack it and name the recording inside"},
	{0, "BZh", "compressed twice, or with damaged bzip2. Try `bzcat FILE | ptop -i -`"},
	{0, "\4\"M\30", "compressed with lz4. Pipe it in: `lz4cat FILE | ptop -i -`"},
	{0, "\37\213", "compressed twice. Unpack it once"},
	{0, "\377\376", "UTF-16 text. Convert it: `iconv -f UTF-16 -t UTF-8 FILE | ptop -i -`"},
	{0, "\376\377", "UTF-16 text. Convert it: `iconv -f UTF-16 -t UTF-8 FILE | ptop -i -`"},
	{0, "SIMPLEPERF",
	 "a simpleperf report, not a recording. Name the perf.data that it came from"},
	{0, "version https://git-lfs",
	 "a Git LFS pointer, not the recording itself. Run `git lfs pull`"},
};

static bool explain(const struct input *input, struct cursor start, struct error *error)
{
	for (size_t index = 0; index < COUNT_OF(OTHER_FORMATS); index++)
		if (cursor_starts_with(cursor_from(start, OTHER_FORMATS[index].offset),
				       OTHER_FORMATS[index].magic))
			return error_set(error, "%s is %s.", input->name,
					 OTHER_FORMATS[index].explanation);
	if (input->problem)
		return error_set(error, "cannot read %s. %s Copy or record it again.", input->name,
				 input->problem);
	if (!start.left)
		return error_set(error, "%s is empty. Did the recorder fail?", input->name);
	if (memchr(start.next, '\0', MIN(start.left, SNIFF_BYTES)))
		return error_set(
			error,
			"%s is not a recording: it is neither a perf.data file nor folded stacks.",
			input->name);
	return error_set(error,
			 "%s is not a recording: it is text, but neither a perf.data file nor "
			 "folded stacks, whose lines read `thread;main;leaf COUNT`. In place of "
			 "perf's text output, name the perf.data itself.",
			 input->name);
}

static bool looks_folded(struct input *input, struct cursor *start)
{
	*start = input_peek(input, SNIFF_BYTES);
	size_t size = MIN(start->left, SNIFF_BYTES);
	if (memchr(start->next, '\0', size))
		return false;
	if (!memchr(start->next, '\n', size)) {
		*start = input_peek(input, FOLDED_LINE_LIMIT_BYTES);
		size = MIN(start->left, FOLDED_LINE_LIMIT_BYTES);
	}
	return folded_recognise(cursor_over(start->next, size),
				input->ended && size == start->left);
}

struct source *reader_open(const char *path, struct error *error)
{
	struct input input;
	if (input_open(&input, path, error)) {
		struct cursor start = input_peek(&input, MAGIC_BYTES);
		if ((start.left && !memcmp(start.next, FILE_MAGIC, MIN(start.left, MAGIC_BYTES))) ||
		    features_starts_with_checksum(&input))
			return perf_source_open(&input, error);
		if (looks_folded(&input, &start))
			return folded_source_open(&input);
		explain(&input, start, error);
	}
	input_deinit(&input);
	return NULL;
}
