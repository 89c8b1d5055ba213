/* The files that a live process has mapped. */
#pragma once

#include "core/base/buffer.h"
#include "core/record/record.h"

struct process_maps {
	ARRAY(struct mmap_record) files; /* In order of address. */
	struct buffer text;
};

/* Empty if the process cannot be read. */
struct process_maps process_maps_read(int32_t pid);
/* The same with anonymous memory too, through any thread of the process. */
struct process_maps process_maps_read_all(int32_t tid);
void process_maps_deinit(struct process_maps *maps);
