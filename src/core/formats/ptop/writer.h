/* A sink that writes a recording: a perf.data, with ptop's own records among the kernel's. */
#pragma once

#include "core/record/source.h"

enum {
	WRITER_LEFT_OUT_BYTES = 512
};

struct writer_tally {
	uint64_t shortened_stacks;
	uint64_t uncounted_samples; /* In merged entries that other tools take for one sample. */
	uint64_t plain_bytes; /* In the kernel's records, which only `compress` makes smaller. */
	/* What the recording that was read holds and this copy does not, with "; " between. */
	char left_out[WRITER_LEFT_OUT_BYTES];
};

struct writer_options {
	const char *path;  /* "-" streams to standard output. An existing file becomes PATH.old. */
	bool needs_reader; /* A FIFO that nobody reads yet is an error, and not waited for. */
	bool compress;
	bool keep_stacks;
	bool switch_events; /* Write context switches where perf and samply see them. */
	/* For perf and samply, recursion is shortened in stacks deeper than this. 0 is the default.
	 */
	uint32_t chain_frames;
	struct writer_tally *tally; /* Kept up to date, unless it is NULL. */
};

/* A closed pipe and a size limit become errors only if SIGPIPE and SIGXFSZ do not end the process.
 */
struct sink *writer_open(const struct writer_options *options, struct error *error);
