/* Where the fields of a record lie. Private to the decoder and the encoder. */
#pragma once

#include "core/record/wire.h"

/* What sample_id_all appends to every record but a sample, a word each. */
#define LAYOUT_SAMPLE_ID                                                                           \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define SAMPLE_WEIGHTS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

static inline size_t layout_bytes(uint64_t fields)
{
	return (size_t)__builtin_popcountll(fields) * WIRE_WORD;
}

/* Takes a read_format from the cursor. */
struct cursor layout_take_read(struct cursor *cursor, uint64_t read_format);

bool layout_decode_sample(const struct perf_event_attr *attr, struct cursor body,
			  struct record *record, struct wire_details *details);
