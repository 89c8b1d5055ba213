/* The files that a live process has mapped. */
#pragma once

#include "core/base/buffer.h"
#include "core/record/record.h"

struct process_maps {
	ARRAY(struct mmap_record) files; /* In order of address. */
	struct buffer text;
};

/* Parses a line of /proc/PID/maps. The path may point into it. */
bool process_maps_parse(const char *line, struct mmap_record *mapping);

/* Empty if the process cannot be read. */
struct process_maps process_maps_read(int32_t pid);
void process_maps_deinit(struct process_maps *maps);
