/* The kernel's record format, as found in rings and in perf.data, to and from `struct record`. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/base/map.h"
#include "core/record/record.h"

/* Newer than the oldest kernel headers that ptop builds with. */
#define WIRE_RECORD_CALLCHAIN_DEFERRED 22
#define WIRE_CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define WIRE_BRANCH_COUNTERS (UINT64_C(1) << 19)

enum {
	WIRE_WORD = 8,
	WIRE_RECORD_LIMIT = 65528, /* The largest aligned size that a header can state. */
	WIRE_BRANCH_BYTES = 24,
};

/* The events of one stream, which decide its records' layouts. All zeroes is a format with none.
 * Events may differ in sample_type if all have PERF_SAMPLE_IDENTIFIER. Any number of threads may
 * decode at once while nothing is being added. */
struct wire_format {
	ARRAY(struct perf_event_attr) attrs;
	struct map event_of_id; /* The event's number plus one. */
};

/* What a record holds beyond `struct record`. Spans point into its bytes. */
struct wire_details {
	uint32_t type; /* PERF_RECORD_ */
	uint64_t id;   /* 0 if it has none. */
	uint64_t stream_id;
	struct cursor read; /* Of SAMPLE and READ, for wire_read_begin. */
	struct cursor raw; /* Tracepoint or IBS data; or all but the sample_id of another record. */
	struct cursor branches;        /* {from, to, flags}, newest first. */
	struct cursor branch_counters; /* A word for each branch. */
	struct cursor interrupt_registers;
	struct cursor chain; /* Of CALLCHAIN_DEFERRED, with its cookie. */
	uint64_t branch_index;
	uint64_t interrupt_abi;
	uint64_t cookie;
	uint64_t transaction;
	uint64_t physical_address;
	uint64_t cgroup;
};

void wire_format_deinit(struct wire_format *format);

/* Events are numbered from 0. Each of an event's descriptors has an id (PERF_EVENT_IOC_ID). */
uint32_t wire_add_event(struct wire_format *format, const struct perf_event_attr *attr);
void wire_add_id(struct wire_format *format, uint64_t id, uint32_t event);

/* On a hybrid CPU, the upper half of a generic event's config picks the kind of core. */
static inline bool wire_is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* 0 for a generic event that names no PMU. */
static inline uint32_t wire_pmu_type(const struct perf_event_attr *attr)
{
	return wire_is_generic(attr) ? (uint32_t)(attr->config >> 32) : attr->type;
}

static inline uint32_t wire_event_of_id(const struct wire_format *format, uint64_t id)
{
	return (uint32_t)map_get(&format->event_of_id, id) - 1;
}

/* Decodes one whole record, header included, which must be aligned to 8 bytes. Nothing is copied:
 * the results point into `bytes`. False if the record is malformed. `details` may be NULL.
 *
 * record->event is NO_ID if the id is of no known event. LOST becomes a LOSS_RING and
 * LOST_SAMPLES a LOSS_HARDWARE; both end at the record's time and have from_ns UNKNOWN, unless a
 * patched kernel timed them. READ gives its first value and an empty name. KSYMBOL becomes a
 * SYMBOL. Types that ptop has no use for become RECORD_UNDECODED, with their time. */
bool wire_decode(const struct wire_format *format, const void *bytes, size_t size,
		 struct record *record, struct wire_details *details);

/* The time that wire_decode would give, for less work. 0 if there is none. Any alignment. */
uint64_t wire_time(const struct wire_format *format, const void *bytes, size_t size);

/* The aligned record without the unused part of its stack copy, written into `room`; or the record
 * itself if it has no such part. Both decode alike. */
struct cursor wire_trim(const struct wire_format *format, struct cursor bytes, struct buffer *room);

/* Appends the record in the layout of `attr`. A mapping becomes MMAP2 unless `details` has the
 * older type. A read_format is written as details->read has it. `details` may be NULL for zeroes.
 * False, with nothing appended, if the kernel has no such record or it would exceed
 * WIRE_RECORD_LIMIT. */
bool wire_encode(struct buffer *out, const struct perf_event_attr *attr,
		 const struct record *record, const struct wire_details *details);

/* Frame any record: wire_begin returns what wire_end needs to pad it and fill in its size.
 * wire_end removes a record that is too long, and returns false. */
size_t wire_begin(struct buffer *out, uint32_t type, uint16_t misc);
bool wire_end(struct buffer *out, size_t start);

/* Takes a record of any type and alignment, and returns what follows its header. */
static inline struct cursor wire_take(struct cursor *records, struct perf_event_header *header)
{
	cursor_read(records, header, sizeof *header);
	return cursor_part(records, header->size - sizeof *header);
}

/* Walks the values of a read_format, as in a record or from read(2). */
struct wire_read {
	struct cursor rest;
	uint64_t format;
	uint64_t left;
	uint64_t enabled_ns; /* UNKNOWN where the format lacks them. */
	uint64_t running_ns;
	/* Set by wire_read_next. */
	uint64_t value;
	uint64_t id;   /* 0 where the format lacks it. */
	uint64_t lost; /* UNKNOWN where the format lacks it. */
};

struct wire_read wire_read_begin(struct cursor bytes, uint64_t read_format);
bool wire_read_next(struct wire_read *read);

static inline size_t wire_align(size_t size)
{
	return (size + WIRE_WORD - 1) & ~(size_t)(WIRE_WORD - 1);
}
