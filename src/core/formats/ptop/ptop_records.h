/* ptop's own records in a perf.data. They travel in records of a type that perf has retired and
 * still skips, so they stream and survive a kill like the rest. docs/recordings.md gives the
 * layout, and core/record/fields.c the fields. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/formats/perf/format.h"

/* A name is tied to a mapping, whose process may be long gone when a run is saved. Such mappings go
 * under this pid, which no kernel gives out, and are hidden from other tools. */
#define PTOP_NAMES_PID INT32_MAX

enum {
	PTOP_RECORD_TYPE = FILE_RECORD_EVENT_TYPE,
	/* The header's `misc` is this mark plus the version, which changes only if an older ptop
	 * would misread the file. */
	PTOP_MARK = 0x7000,
	PTOP_VERSION_MASK = 0xff,
	PTOP_VERSION = 2,
	/* A sample's enum stack_end lies in bits of `misc` that the kernel does not use. */
	PTOP_STACK_END_SHIFT = 8,
	PTOP_STACK_END_MASK = 3 << PTOP_STACK_END_SHIFT,
};

enum ptop_encoding {
	PTOP_IN_FILE,
	PTOP_IN_MEMORY, /* It holds any record whole, and only this process can read it. */
};

/* Appends the record as one item. False for a kind that the encoding does not hold. */
bool ptop_encode(struct buffer *out, enum ptop_encoding encoding, const struct record *record);

/* Holds the lists of the last item. */
struct ptop_reader {
	ARRAY(void *) lists;
};

/* Takes one item; false if its kind is unknown. The record points into it, and lasts until the next
 * call. */
bool ptop_decode(struct ptop_reader *reader, enum ptop_encoding encoding, struct cursor *items,
		 struct record *record);
void ptop_reader_deinit(struct ptop_reader *reader);

/* What cursor_varint reads. */
void varint_append(struct buffer *out, uint64_t value);
