/* The metadata of a perf.data that is being read: events, build-ids and the machine. A file has it
 * in its header and feature sections, and a stream in records. */
#pragma once

#include "core/base/intern.h"
#include "core/formats/perf/format.h"
#include "core/formats/perf/scanner.h"
#include "core/formats/perf/simpleperf.h"
#include "core/formats/perf/verbatim.h"
#include "core/record/wire.h"

struct perf_features {
	struct wire_format format;
	struct run_record run;
	struct text_pool texts;
	ARRAY(const char *) event_names; /* NULL where the file has none. */
	size_t emitted_events; /* Events from this one on have changed since they were emitted. */
	ARRAY(struct build_id) build_ids;
	struct map build_id_of_path;
	struct text_pool notices; /* Each once, in order. */
	bool unfinished;          /* Its writer never completed the header. */
	bool lacks_features;
	bool damaged_features;
	struct map pmu_of_type; /* Each a name among `texts`. */
	struct verbatim_queue verbatim;
	struct simpleperf simpleperf;
};

void features_init(struct perf_features *features);
void features_deinit(struct perf_features *features);

/* Whether the input starts as a recording of ptop's own does, even if its first bytes are lost. */
bool features_starts_with_checksum(struct input *input);

/* Reads all that is not data, and leaves the scanner at the first record. */
bool features_read_header(struct perf_features *features, struct scanner *scanner,
			  struct error *error);

/* Takes a record of perf's own. What is malformed or over a limit is left out. */
void features_take_record(struct perf_features *features, const struct raw_record *raw);
bool features_add_event(struct perf_features *features, struct cursor attr, struct cursor ids);

/* `is_mapped` if it is a section of a file, whose bytes stay where they are. */
void features_take_feature(struct perf_features *features, uint64_t feature, struct cursor bytes,
			   bool is_mapped);

/* Queues a notice, once. */
PRINTF_LIKE(2) void features_notice(struct perf_features *features, const char *format, ...);

/* Adds the build-id, and mends what old tools wrote for the kernel. False if it is of no use. */
bool features_complete_mmap(struct perf_features *features, struct record *record);

struct record features_describe_run(const struct perf_features *features);
struct record features_describe_event(struct perf_features *features, uint32_t event);
const char *features_event_name(struct perf_features *features, uint32_t event);
