/* What a perf.data says about itself, in its header and features or in the records that take
 * their place in a stream. */
#pragma once

#include "core/base/intern.h"
#include "core/perfdata/carried.h"
#include "core/perfdata/format.h"
#include "core/perfdata/scanner.h"
#include "core/perfdata/simpleperf.h"
#include "core/record/wire.h"

struct facts {
	struct wire_format format;
	struct run_record run;
	struct text_pool texts;
	ARRAY(const char *) event_names; /* NULL where the file has none. */
	size_t described; /* Events from this one on have changed since they were told. */
	ARRAY(struct build_id) build_ids;
	struct map build_id_of_path;
	ARRAY(const char *) notices;
	bool unfinished; /* Its writer never completed the header. */
	bool lacks_features;
	bool damaged_features;
	struct map pmu_of_type; /* Each a name among `texts`. */
	struct carried carried;
	struct simpleperf simpleperf;
};

void facts_init(struct facts *facts);
void facts_deinit(struct facts *facts);

/* Whether the input starts as a recording of ptop's own does, even if its first bytes are lost. */
bool facts_sees_seal(struct input *input);

/* Reads all that is not data, and leaves the scanner at the first record. */
bool facts_read_header(struct facts *facts, struct scanner *scanner, struct error *error);

/* Takes a record of perf's own. What is malformed or over a limit is left out. */
void facts_take_record(struct facts *facts, const struct raw_record *raw);
void facts_take_feature(struct facts *facts, uint64_t feature, struct cursor bytes);
bool facts_add_event(struct facts *facts, struct cursor attr, struct cursor ids);

/* Queues a notice, once. */
PRINTF_LIKE(2) void facts_notice(struct facts *facts, const char *format, ...);

/* Adds the build-id, and mends what old tools wrote for the kernel. False if it is of no use. */
bool facts_complete_mmap(struct facts *facts, struct record *record);

struct record facts_describe_run(const struct facts *facts);
struct record facts_describe_event(struct facts *facts, uint32_t event);
const char *facts_event_name(struct facts *facts, uint32_t event);
