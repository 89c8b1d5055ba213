/* What a recording holds beside its samples that ptop has no use for, and a copy of it should keep:
 * the sections of its header and perf's own records. What no copy can keep is named instead. */
#pragma once

#include "core/base/intern.h"
#include "core/formats/perf/scanner.h"

struct carried_item {
	struct verbatim_record verbatim;
	void *owned;
};

/* All zeroes is an empty queue. */
struct carried {
	ARRAY(struct carried_item) items;
	size_t next;
	size_t queued_bytes;
	struct map named; /* What has been left out. */
	bool has_more;    /* Than the sections that ptop would write anyway. */
};

void carried_deinit(struct carried *carried);

/* `lasting` if the bytes outlive the queue. */
void carried_add_feature(struct carried *carried, uint64_t feature, struct cursor bytes,
			 bool lasting);

/* Takes any record that is perf's and not the kernel's. */
void carried_add_record(struct carried *carried, const struct raw_record *raw);

/* `what` is a constant text, and is told once. */
void carried_leave_out(struct carried *carried, const char *what);

/* The next VERBATIM record. It lasts until the next call. */
bool carried_next(struct carried *carried, struct record *record);

static inline bool carried_is_due(const struct carried *carried)
{
	return carried->items.count;
}
