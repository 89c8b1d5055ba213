#include "core/record/layout.h"

/* The types that are left out are RECORD_UNDECODED. */
static const enum record_kind KIND_OF_TYPE[] = {
	[PERF_RECORD_MMAP] = RECORD_MMAP,
	[PERF_RECORD_LOST] = RECORD_LOSS,
	[PERF_RECORD_COMM] = RECORD_COMM,
	[PERF_RECORD_EXIT] = RECORD_EXIT,
	[PERF_RECORD_THROTTLE] = RECORD_THROTTLE,
	[PERF_RECORD_UNTHROTTLE] = RECORD_UNTHROTTLE,
	[PERF_RECORD_FORK] = RECORD_FORK,
	[PERF_RECORD_READ] = RECORD_READ,
	[PERF_RECORD_SAMPLE] = RECORD_SAMPLE,
	[PERF_RECORD_MMAP2] = RECORD_MMAP,
	[PERF_RECORD_LOST_SAMPLES] = RECORD_LOSS,
	[PERF_RECORD_SWITCH] = RECORD_SWITCH,
	[PERF_RECORD_SWITCH_CPU_WIDE] = RECORD_SWITCH,
};

void wire_format_deinit(struct wire_format *format)
{
	ARRAY_FREE(&format->attrs);
	map_deinit(&format->event_of_id);
}

uint32_t wire_add_event(struct wire_format *format, const struct perf_event_attr *attr)
{
	ARRAY_PUSH(&format->attrs, *attr);
	return (uint32_t)format->attrs.count - 1;
}

void wire_add_id(struct wire_format *format, uint64_t id, uint32_t event)
{
	*map_at(&format->event_of_id, id) = (uint64_t)event + 1;
}

static uint64_t word_at(struct cursor body, size_t offset)
{
	body = cursor_from(body, offset);
	return cursor_u64(&body);
}

/* All events keep their id in the same place, so the first one's layout finds it. */
static uint64_t find_id(const struct perf_event_attr *attr, uint32_t type, struct cursor body)
{
	const uint64_t fields = attr->sample_type;
	const bool at_edge = fields & PERF_SAMPLE_IDENTIFIER;
	if (!at_edge && !(fields & PERF_SAMPLE_ID))
		return 0;
	if (type == PERF_RECORD_SAMPLE) {
		const uint64_t before =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
		return word_at(body, at_edge ? 0 : layout_bytes(fields & before));
	}
	const uint64_t after = at_edge ? 0 : fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	return attr->sample_id_all ? word_at(body, body.left - layout_bytes(after) - WIRE_WORD) : 0;
}

/* Records that perf synthesises have the id 0 and the first event's layout. */
static const struct perf_event_attr *find_event(const struct wire_format *format, uint32_t type,
						struct cursor body, uint32_t *event)
{
	static const struct perf_event_attr NO_EVENT;
	*event = format->attrs.count ? 0 : NO_ID;
	if (format->attrs.count > 1) {
		const uint64_t id = find_id(format->attrs.items, type, body);
		if (id)
			*event = wire_event_of_id(format, id);
	}
	return format->attrs.count ? &format->attrs.items[*event == NO_ID ? 0 : *event] : &NO_EVENT;
}

uint64_t wire_time(const struct wire_format *format, const void *bytes, size_t size)
{
	struct cursor body = cursor_over(bytes, size);
	struct perf_event_header header;
	cursor_read(&body, &header, sizeof header);
	uint32_t event;
	const struct perf_event_attr *attr = find_event(format, header.type, body, &event);
	const uint64_t fields = attr->sample_type;
	if (!(fields & PERF_SAMPLE_TIME))
		return 0;
	if (header.type == PERF_RECORD_SAMPLE) {
		const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
		return word_at(body, layout_bytes(fields & before));
	}
	const size_t from_end =
		layout_bytes(fields & LAYOUT_SAMPLE_ID & ~(uint64_t)PERF_SAMPLE_TID);
	return attr->sample_id_all ? word_at(body, body.left - from_end) : 0;
}

bool wire_decode(const struct wire_format *format, const void *bytes, size_t size,
		 struct record *record, struct wire_details *details)
{
	struct wire_details discarded;
	if (!details)
		details = &discarded;
	struct cursor body = cursor_over(bytes, size);
	struct perf_event_header header;
	cursor_read(&body, &header, sizeof header);
	*record = record_of(RECORD_UNDECODED, 0);
	*details = (struct wire_details){.type = header.type};
	if (body.overrun || header.size != size)
		return false;
	record->misc = header.misc;
	if (header.type < COUNT_OF(KIND_OF_TYPE))
		record->kind = KIND_OF_TYPE[header.type];
	const struct perf_event_attr *attr = find_event(format, header.type, body, &record->event);
	return layout_decode(attr, body, record, details);
}

struct cursor wire_trim(const struct wire_format *format, struct cursor bytes, struct buffer *room)
{
	struct record record;
	struct wire_details details;
	room->count = 0;
	if (wire_decode(format, bytes.next, bytes.left, &record, &details) &&
	    record.kind == RECORD_SAMPLE && record.event != NO_ID &&
	    record.sample.stack_bytes < record.sample.stack_limit_bytes &&
	    wire_encode(room, &format->attrs.items[record.event], &record, &details) &&
	    room->count < bytes.left)
		return cursor_over(room->items, room->count);
	return bytes;
}

size_t wire_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = {.type = type, .misc = misc};
	buffer_append(out, &header, sizeof header);
	return out->count - sizeof header;
}

bool wire_end(struct buffer *out, size_t start)
{
	const size_t size = wire_align(out->count - start);
	if (size > WIRE_RECORD_LIMIT) {
		out->count = start;
		return false;
	}
	ARRAY_EXTEND(out, start + size);
	const uint16_t stated = (uint16_t)size;
	memcpy(out->items + start + offsetof(struct perf_event_header, size), &stated,
	       sizeof stated);
	return true;
}

/* 0 if the kernel has no such record. */
static uint32_t type_of(const struct record *record, uint32_t wanted)
{
	if (record->kind == RECORD_VERBATIM)
		return record->verbatim.number;
	if (record->kind == RECORD_MMAP && wanted != PERF_RECORD_MMAP)
		return PERF_RECORD_MMAP2;
	if (record->kind == RECORD_LOSS && record->loss.cause != LOSS_RING)
		return PERF_RECORD_LOST_SAMPLES;
	for (uint32_t type = 0; type < COUNT_OF(KIND_OF_TYPE); type++)
		if (KIND_OF_TYPE[type] == record->kind)
			return type;
	return 0;
}

bool wire_encode(struct buffer *out, const struct perf_event_attr *attr,
		 const struct record *record, const struct wire_details *details)
{
	struct record copy = *record;
	struct wire_details rest = details ? *details : (struct wire_details){0};
	rest.type = type_of(record, rest.type);
	if (!rest.type && record->kind != RECORD_VERBATIM)
		return false;
	const size_t start = wire_begin(out, rest.type, 0);
	layout_encode(attr, out, &copy, &rest);
	memcpy(out->items + start + offsetof(struct perf_event_header, misc), &copy.misc,
	       sizeof copy.misc);
	return wire_end(out, start);
}

static uint64_t word_if(struct cursor *cursor, uint64_t present, uint64_t otherwise)
{
	return present ? cursor_u64(cursor) : otherwise;
}

struct wire_read wire_read_begin(struct cursor bytes, uint64_t read_format)
{
	struct wire_read read = {.rest = bytes, .format = read_format};
	/* A lone value comes before the times; in a group its place holds the number of values. */
	read.value = cursor_u64(&read.rest);
	read.left = read_format & PERF_FORMAT_GROUP ? read.value : 1;
	read.enabled_ns =
		word_if(&read.rest, read_format & PERF_FORMAT_TOTAL_TIME_ENABLED, UNKNOWN);
	read.running_ns =
		word_if(&read.rest, read_format & PERF_FORMAT_TOTAL_TIME_RUNNING, UNKNOWN);
	return read;
}

bool wire_read_next(struct wire_read *read)
{
	if (!read->left)
		return false;
	read->left--;
	read->value = word_if(&read->rest, read->format & PERF_FORMAT_GROUP, read->value);
	read->id = word_if(&read->rest, read->format & PERF_FORMAT_ID, 0);
	read->lost = word_if(&read->rest, read->format & PERF_FORMAT_LOST, UNKNOWN);
	return !read->rest.overrun;
}
