/* Queues the parts of a recording that only a copy of it needs, as VERBATIM records: its header's
 * sections and perf's own records. What no copy can keep is named instead. */
#pragma once

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/map.h"
#include "core/formats/perf/format.h"

struct verbatim_item {
	struct verbatim_record verbatim;
	void *owned;
};

/* All zeroes is an empty queue. */
struct verbatim_queue {
	ARRAY(struct verbatim_item) items;
	size_t next;
	size_t queued_bytes;
	struct map left_out;    /* The texts that have been reported. */
	bool has_extra_section; /* It has a section that ptop would not write anyway. */
};

void verbatim_deinit(struct verbatim_queue *queue);

/* `is_mapped` if the bytes outlive the queue. */
void verbatim_add_feature(struct verbatim_queue *queue, uint64_t feature, struct cursor bytes,
			  bool is_mapped);
void verbatim_add_record(struct verbatim_queue *queue, uint32_t type, struct cursor body);

/* `what` is a constant text, and is reported once. */
void verbatim_leave_out(struct verbatim_queue *queue, const char *what);

/* The next VERBATIM record. It lasts until the next call. */
bool verbatim_next(struct verbatim_queue *queue, struct record *record);
