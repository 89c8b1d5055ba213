/* Any record as bytes in memory, and back. The encoding is that of ptop's own records in a file,
 * extended to the kernel's kinds, so a kind that a file can hold needs nothing here. */
#pragma once

#include "core/formats/ptop/ptop_records.h"
#include "core/record/wire.h"

/* All zeroes is a fresh one. */
struct packing_reader {
	struct ptop_reader reader;
	struct wire_details details;
};

/* False, with nothing appended, for a kind that no file would hold. */
bool packing_append(struct buffer *out, const struct record *record);

/* Takes the next record from `bytes`. It lasts as long as they do, and until the next call. */
struct record packing_take(struct packing_reader *unpacker, struct cursor *bytes);

void packing_reader_deinit(struct packing_reader *unpacker);
