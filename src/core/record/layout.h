/* Where the fields of the kernel's records lie. Private to wire.c. */
#pragma once

#include "core/record/wire.h"

/* What sample_id_all appends to every record but a sample, a word each. */
#define LAYOUT_SAMPLE_ID                                                                           \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static inline size_t layout_bytes(uint64_t fields)
{
	return (size_t)__builtin_popcountll(fields) * WIRE_WORD;
}

/* Both take all that follows the header, of which they need details->type and record->misc.
 * layout_encode sets the flags in record->misc, and may change the rest of both structs. */
bool layout_decode(const struct perf_event_attr *attr, struct cursor body, struct record *record,
		   struct wire_details *details);
void layout_encode(const struct perf_event_attr *attr, struct buffer *out, struct record *record,
		   struct wire_details *details);
