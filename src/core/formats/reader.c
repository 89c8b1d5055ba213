/* Recognises an input's format, and says what it is if it is no recording. */
#include "core/formats/reader.h"

#include "core/formats/perf/features.h"
#include "core/formats/readers.h"

enum {
	MAGIC_BYTES = 8,
	SNIFF_BYTES = FOLDED_SNIFF_BYTES
};

#define MAGIC(offset, bytes) (offset), (bytes), sizeof(bytes) - 1

static const struct {
	size_t offset;
	const char *bytes;
	size_t size;
	const char *explanation;
} OTHER_FORMATS[] = {
	{MAGIC(0, "2ELIFREP"), "a perf.data in the other byte order (big-endian), which ptop does "
			       "not read. Export folded stacks on the machine that made it"},
	{MAGIC(0, "PERFFILE"), "a perf.data from before Linux 3.3, which ptop does not read. "
			       "Convert it with `perf inject`"},
	{MAGIC(0, "\177ELF"),
	 "an ELF program, not a recording. To profile it, run `ptop -- PROGRAM`"},
	{MAGIC(0, "PK\3\4"), "a zip archive. Unpack it and name the recording inside"},
	{MAGIC(257, "ustar"), "a tar archive. Unpack it and name the recording inside"},
	{MAGIC(0, "BZh"), "compressed twice, or with damaged bzip2. Try `bzcat FILE | ptop -i -`"},
	{MAGIC(0, "\4\"M\30"), "compressed with lz4. Pipe it in: `lz4cat FILE | ptop -i -`"},
	{MAGIC(0, "\37\213"), "compressed twice. Unpack it once"},
	{MAGIC(0, "\377\376"),
	 "UTF-16 text. Convert it: `iconv -f UTF-16 -t UTF-8 FILE | ptop -i -`"},
	{MAGIC(0, "\376\377"),
	 "UTF-16 text. Convert it: `iconv -f UTF-16 -t UTF-8 FILE | ptop -i -`"},
	{MAGIC(0, "SIMPLEPERF"),
	 "a simpleperf report, not a recording. Name the perf.data that it came from"},
	{MAGIC(0, "version https://git-lfs"),
	 "a Git LFS pointer, not the recording itself. Run `git lfs pull`"},
};

static void explain(const struct input *input, struct cursor start, struct error *error)
{
	for (size_t index = 0; index < COUNT_OF(OTHER_FORMATS); index++) {
		struct cursor rest = start;
		cursor_take(&rest, OTHER_FORMATS[index].offset);
		const void *bytes = cursor_take(&rest, OTHER_FORMATS[index].size);
		if (bytes &&
		    !memcmp(bytes, OTHER_FORMATS[index].bytes, OTHER_FORMATS[index].size)) {
			error_set(error, "%s is %s.", input->name,
				  OTHER_FORMATS[index].explanation);
			return;
		}
	}
	if (input->problem)
		error_set(error, "cannot read %s. %s Copy or record it again.", input->name,
			  input->problem);
	else if (!start.left)
		error_set(error, "%s is empty. Did the recorder fail?", input->name);
	else if (memchr(start.next, '\0', start.left))
		error_set(
			error,
			"%s is not a recording: it is neither a perf.data file nor folded stacks.",
			input->name);
	else
		error_set(error,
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
		*start = input_peek(input, LIMIT_LINE_BYTES);
		size = MIN(start->left, LIMIT_LINE_BYTES);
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
		start.left = MIN(start.left, SNIFF_BYTES);
		explain(&input, start, error);
	}
	input_deinit(&input);
	return NULL;
}
