/* Formats that other tools read. */
#pragma once

#include "core/query/queries.h"
#include "output/stream.h"

/* It can fail only before it has written anything. The stream tells of a write that failed. */
typedef bool export_writer(struct queries *queries, const struct selection *selection,
			   struct stream *stream, struct error *error);

/* `thread;root;...;leaf COUNT`. The count is samples if their periods are equal, and otherwise
 * the period. For the off-cpu event it is microseconds. */
export_writer folded_write;

/* A flame graph with zoom and search that needs no other file. */
export_writer flame_svg_write;

/* Gzipped pprof with lines and mappings. Only in a build with HAVE_PPROF. */
export_writer pprof_write;

/* A picture of the page sizes, and a linker's ordering file. Both fail if they would be empty. */
export_writer pages_svg_write;
export_writer order_write;
