/* GNU build-ids: finding, comparing and printing them. */
#pragma once

#include "core/base/cursor.h"
#include "core/record/record.h"

struct build_id_text {
	char text[2 * BUILD_ID_BYTES + 1];
};

/* Longer ids are cut, as the kernel and perf cut them. */
struct build_id build_id_of(const void *bytes, size_t size);

/* The id among ELF notes, or one of size 0. */
struct build_id build_id_in_notes(struct cursor notes);

/* False if either is unknown. Zeroes at the end do not count: old recordings pad short ids. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

struct build_id_text build_id_text(const struct build_id *id);
