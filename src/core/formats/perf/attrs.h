/* Writes what surrounds the data of a perf.data: the header, the attrs and the features. */
#pragma once

#include "core/base/buffer.h"
#include "core/formats/perf/format.h"

/* The fields of a sample that ptop has no use for, and that a copy of a recording keeps. */
#define VERBATIM_FIELDS                                                                            \
	(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK |                      \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR |                 \
	 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP)

struct attrs_event {
	struct perf_event_attr attr; /* As written. Its id is its number plus one. */
	char *name;
};

/* A section of the recording that this one is a copy of. */
struct attrs_section {
	bool present;
	struct buffer bytes;
};

struct attr_table {
	ARRAY(struct attrs_event) events;
	struct attrs_section sections[FEATURE_COUNT];
	size_t section_bytes;
	char *host;
	char *kernel_release;
	enum architecture architecture;
	uint32_t cpu_count;
	bool compressed;
	bool keep_stacks;
	bool switch_events; /* As the kernel's records. */
};

enum {
	COMPRESSION_LEVEL = 3,
	/* What one compressed record holds at most. Even noise fits a record once it is packed. */
	COMPRESSION_CHUNK_BYTES = 60000,
};

void attrs_deinit(struct attr_table *attrs);
void attrs_set_run(struct attr_table *attrs, const struct run_record *run);
void attrs_add_event(struct attr_table *attrs, const struct event_record *event);

/* False if it is for a stream, which cannot hold it. */
bool attrs_add_section(struct attr_table *attrs, const struct verbatim_record *section,
		       bool streams);

/* Settles what depends on all the events and sections. */
void attrs_fix(struct attr_table *attrs);

/* The header of a file with no data and no features, whose ids and attrs take `event_bytes`. */
struct file_header attrs_file_header(uint64_t event_bytes);

/* All of a stream that comes before its data. */
void attrs_append_stream(const struct attr_table *attrs, struct buffer *out);

/* All of a file that comes before its data. Returns its header, with no data or features yet. */
struct file_header attrs_append_file(const struct attr_table *attrs, struct buffer *out);

/* What follows the data, which ends where `header` says. Sets the header's feature bits. Large
 * sections are written only if it is the `last` time. */
void attrs_append_features(const struct attr_table *attrs, struct file_header *header, bool last,
			   struct buffer *out);
