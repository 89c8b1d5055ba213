/* ptop's own records in a perf.data. They travel in records of a type that perf has retired and
 * still skips, so they stream and survive a kill like the rest. docs/recordings.md gives the
 * layout. The tables in record_fields.c are the format: add to them, and never reuse a number. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/formats/perf/format.h"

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

enum ptop_type {
	PTOP_NUMBER,  /* Missing means 0. Also for a bool or an enum. */
	PTOP_MEASURE, /* Missing means all ones: UNKNOWN, NO_ID or -1. */
	PTOP_TEXT,    /* Missing means "". */
	PTOP_BYTES,   /* A fixed run of bytes; a shorter one is padded with zeroes. */
	PTOP_LIST,    /* A pointer to items, with a uint32_t that counts them. */
};

struct ptop_field {
	uint32_t tag; /* 0 ends a table. */
	enum ptop_type type;
	size_t offset;
	size_t size;    /* Of the member, or of a list's item. */
	uint64_t limit; /* If not 0, a larger number reads as missing. */
	bool is_total;
	size_t count_offset;
	const struct ptop_field *item_fields; /* NULL if a list's items are plain words. */
};

struct ptop_kind {
	uint32_t number; /* 0 ends the table, and is padding in a file. */
	enum record_kind kind;
	const struct ptop_field *fields;
};

extern const struct ptop_field PTOP_NO_FIELDS[];
extern const struct ptop_field PTOP_COMMON_FIELDS[];
extern const struct ptop_kind PTOP_KINDS[];

/* The fields that a file holds of this kind. An empty table if it holds none. */
const struct ptop_field *ptop_fields_of(enum record_kind kind);

/* Appends the record as one item. False for a kind that has no table. Here and in ptop_decode,
 * `more_kinds` is NULL or a table that is searched before PTOP_KINDS. */
bool ptop_encode(struct buffer *out, const struct ptop_kind *more_kinds,
		 const struct record *record);

/* Holds the lists of the last item. */
struct ptop_reader {
	ARRAY(void *) lists;
};

/* Takes one item; false if its kind is unknown. The record points into it, and lasts until the next
 * call. */
bool ptop_decode(struct ptop_reader *reader, const struct ptop_kind *more_kinds,
		 struct cursor *items, struct record *record);
void ptop_reader_deinit(struct ptop_reader *reader);

/* What cursor_varint reads. */
void varint_append(struct buffer *out, uint64_t value);
