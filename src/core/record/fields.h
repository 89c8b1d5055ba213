/* Describes the members of each kind of record. Whatever copies, stores or reads records in general
 * walks these tables: the queue between threads, the backlog and ptop's records in a file. */
#pragma once

#include "core/record/record.h"

enum field_type {
	FIELD_NUMBER,  /* Missing means 0. Also for a bool or an enum. */
	FIELD_MEASURE, /* Missing means all ones: UNKNOWN, NO_ID or -1. */
	FIELD_TEXT,    /* Missing means "". */
	FIELD_BYTES,   /* A fixed run of bytes; a shorter one is padded with zeroes. */
	FIELD_LIST,    /* A pointer to items. */
};

struct record_field {
	uint32_t tag; /* 0 ends a table. */
	enum field_type type;
	size_t offset;
	size_t size; /* Of the member, or of a list's item. */
	/* If not 0, a larger number reads as missing, and a longer text is stored cut short. */
	uint64_t limit;
	bool is_total; /* A 64-bit member that counts up from the start of sampling. */
	/* A list has a uint32_t that counts its items, or else a function that works that out. */
	size_t count_offset;
	uint32_t (*count)(const struct record *record);
	const struct record_field *item_fields; /* NULL if a list's items hold no pointers. */
};

struct record_fields {
	const struct record_field *fields; /* NULL for a kind that is never stored. */
	uint32_t number; /* As an item in a file. 0 if a file has the kernel's record, or none. */
	const struct record_field *file_fields; /* NULL unless an item in a file has other ones. */
};

enum {
	/* Of a symbol's source file and aliases. */
	FIELD_NOTE_LIMIT_BYTES = 4096,
	RECORD_KIND_COUNT = RECORD_END_OF_FILE + 1
};

extern const struct record_field COMMON_FIELDS[];
extern const struct record_fields RECORD_FIELDS[RECORD_KIND_COUNT];

/* What a text or a list points to. `owner` is the record, or the item of a list. */
static inline const void *field_pointer(const struct record_field *field, const uint8_t *owner)
{
	return *(const void *const *)(const void *)(owner + field->offset);
}

/* How many items a list has. */
static inline uint32_t field_count(const struct record_field *field, const uint8_t *owner)
{
	if (!field_pointer(field, owner))
		return 0;
	return field->count ? field->count((const void *)owner)
			    : *(const uint32_t *)(const void *)(owner + field->count_offset);
}
