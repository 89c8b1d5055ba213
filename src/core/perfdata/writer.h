#pragma once

#include "core/record/source.h"

struct writer_options {
	const char *path; /* "-" streams to standard output. An existing file becomes PATH.old. */
	bool compress;
	bool keep_stacks;
};

/* A closed pipe and a size limit become errors only if SIGPIPE and SIGXFSZ do not end the process.
 */
struct sink *writer_open(const struct writer_options *options, struct error *error);
