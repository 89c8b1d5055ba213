/* What perf and other readers need to know of a recording that ptop writes. */
#pragma once

#include "core/base/buffer.h"
#include "core/perfdata/format.h"

struct preface_event {
	struct perf_event_attr attr; /* As written. Its id is its number plus one. */
	char *name;
};

struct preface {
	ARRAY(struct preface_event) events;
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

void preface_deinit(struct preface *preface);
void preface_set_run(struct preface *preface, const struct run_record *run);
void preface_add_event(struct preface *preface, const struct event_record *event);

/* All of a stream that comes before its data. */
void preface_append_stream(const struct preface *preface, struct buffer *out);

/* All of a file that comes before its data, and its header as it is with no data and no features.
 */
struct file_header preface_append_file(const struct preface *preface, struct buffer *out);

/* What follows the data, which ends where `header` says. Sets the header's feature bits. */
void preface_append_features(const struct preface *preface, struct file_header *header,
			     struct buffer *out);
