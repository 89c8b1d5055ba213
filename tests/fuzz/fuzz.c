#include "fuzz.h"

#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"

enum {
	/* A few compressed bytes can stand for any number. */
	MOST_RECORDS = 2000
};

void fuzz_touch(const void *bytes, size_t size)
{
	const volatile uint64_t hash = hash_bytes(bytes, size);
	(void)hash;
}

struct source *fuzz_open(const uint8_t *bytes, size_t size)
{
	int ends[2] = {-1, -1};
	if (size % 2 && size <= PIPE_BUF)
		REQUIRE(pipe(ends) == 0);
	else
		ends[0] = dup(ends[1] = memfd_create("recording", 0));
	REQUIRE(file_write_all(ends[1], bytes, size));
	file_close(&ends[1]);
	AUTO_FREE char *path = memory_format("/proc/self/fd/%d", ends[0]);
	struct error error = {0};
	struct source *source = reader_open(path, &error);
	REQUIRE(source || *error.message);
	file_close(&ends[0]);
	return source;
}

void fuzz_drain(struct source *source)
{
	if (!source)
		return;
	struct error error;
	struct sink *sink = writer_open(
		&(struct writer_options){.path = "/dev/null", .keep_stacks = true}, &error);
	REQUIRE(sink);
	struct record record;
	uint32_t events = 0;
	for (size_t count = 0;
	     count < MOST_RECORDS && source->next(source, &record, &error) == SOURCE_RECORD;
	     count++) {
		REQUIRE((record.kind == RECORD_RUN) == (count == 0));
		if (record.kind == RECORD_EVENT) {
			REQUIRE(record.event <= events);
			events += record.event == events;
		}
		if (record.kind == RECORD_SAMPLE) {
			REQUIRE(record.event < events && record.sample.end < STACK_END_COUNT);
			/* The writer would repeat it that often. */
			record.sample.count %= 4;
		}
		sink->write(sink, &record, &error);
	}
	sink->close(sink, &error);
	source->close(source);
}
