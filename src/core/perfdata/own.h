/* ptop's own records in a perf.data. They travel in records of a type that perf has retired and
 * still skips, so they stream and survive a kill like the rest. docs/recordings.md gives the
 * layout. The tables in own_fields.c are the format: add to them, and never reuse a number. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/perfdata/format.h"

enum {
	OWN_RECORD_TYPE = FILE_RECORD_EVENT_TYPE,
	/* The header's `misc` is this mark plus the version, which changes only if an older ptop
	 * would misread the file. */
	OWN_MARK = 0x7000,
	OWN_VERSION_MASK = 0xff,
	OWN_VERSION = 2,
	OWN_PLAIN_VERSION = 1, /* Its items are not compressed, and stand where they belong. */
	/* A sample's enum stack_end lies in bits of `misc` that the kernel does not use. */
	OWN_STACK_END_SHIFT = 8,
	OWN_STACK_END_MASK = 3 << OWN_STACK_END_SHIFT,
};

enum own_type {
	OWN_NUMBER,  /* Missing means 0. Also for a bool or an enum. */
	OWN_MEASURE, /* Missing means all ones: UNKNOWN, NO_ID or -1. */
	OWN_TEXT,    /* Missing means "". */
	OWN_BYTES,   /* A fixed run of bytes; a shorter one is padded with zeroes. */
	OWN_LIST,    /* A pointer to items, with a uint32_t that counts them. */
};

struct own_field {
	uint32_t tag; /* 0 ends a table. */
	enum own_type type;
	size_t offset;
	size_t size;    /* Of the member, or of a list's item. */
	uint64_t limit; /* If not 0, a larger number reads as missing. */
	size_t count_offset;
	const struct own_field *item_fields; /* NULL if a list's items are plain words. */
};

struct own_kind {
	uint32_t number; /* 0 ends the table, and is padding in a file. */
	enum record_kind kind;
	const struct own_field *fields;
};

extern const struct own_field OWN_NO_FIELDS[];
extern const struct own_field OWN_COMMON_FIELDS[];
extern const struct own_kind OWN_KINDS[];

/* Appends the record as one item. False for a kind that has no table. */
bool own_encode(struct buffer *out, const struct record *record);

/* Holds the lists of the last item. */
struct own_reader {
	ARRAY(void *) lists;
};

/* Takes one item; false if its kind is unknown. The record points into it, and lasts until the next
 * call. */
bool own_decode(struct own_reader *reader, struct cursor *items, struct record *record);
void own_reader_deinit(struct own_reader *reader);

/* Seven bits to a byte, lowest first, as in protobuf. */
uint64_t varint_take(struct cursor *cursor);
void varint_append(struct buffer *out, uint64_t value);
