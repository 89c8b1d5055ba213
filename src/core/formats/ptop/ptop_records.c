/* An item is its kind's number, a length and fields. A field is its tag times two, then a number;
 * or its tag times two plus one, then a length and that many bytes. */
#include "core/formats/ptop/ptop_records.h"

#include <limits.h>

enum {
	VARINT_BITS = 7,
	VARINT_MORE = 0x80,
	VARINT_LIMIT_BYTES = 10,
};

static size_t varint_store(uint8_t *place, uint64_t value)
{
	size_t size = 0;
	for (; value >= VARINT_MORE; value >>= VARINT_BITS)
		place[size++] = (uint8_t)(value | VARINT_MORE);
	place[size++] = (uint8_t)value;
	return size;
}

void varint_append(struct buffer *out, uint64_t value)
{
	ARRAY_RESERVE(out, out->count + VARINT_LIMIT_BYTES);
	out->count += varint_store(out->items + out->count, value);
}

/* Puts the length of what has been appended since `start` in front of it. */
static void insert_length(struct buffer *out, size_t start)
{
	uint8_t length[VARINT_LIMIT_BYTES];
	const size_t size = out->count - start;
	const size_t length_bytes = varint_store(length, size);
	ARRAY_RESERVE(out, out->count + length_bytes);
	memmove(out->items + start + length_bytes, out->items + start, size);
	memcpy(out->items + start, length, length_bytes);
	out->count += length_bytes;
}

static void append_run(struct buffer *out, uint64_t key, const void *bytes, size_t size)
{
	varint_append(out, key);
	varint_append(out, size);
	buffer_append(out, bytes, size);
}

/* With a constant size, memcpy is one load. A call would cost more than the rest of a switch. */
static uint64_t load_number(const uint8_t *member, size_t size)
{
	uint64_t value = 0;
	if (size == sizeof(uint64_t))
		memcpy(&value, member, sizeof(uint64_t));
	else if (size == sizeof(uint32_t))
		memcpy(&value, member, sizeof(uint32_t));
	else
		while (size--)
			value = value << CHAR_BIT | member[size];
	return value;
}

static void append_number(struct buffer *out, uint64_t key, uint64_t value)
{
	ARRAY_RESERVE(out, out->count + 2 * VARINT_LIMIT_BYTES);
	uint8_t *const end = out->items + out->count;
	const size_t key_bytes = varint_store(end, key);
	out->count += key_bytes + varint_store(end + key_bytes, value);
}

static void store_number(uint8_t *member, size_t size, uint64_t value)
{
	for (size_t index = 0; index < size; index++, value >>= CHAR_BIT)
		member[index] = (uint8_t)value;
}

static uint64_t missing_value(const struct ptop_field *field)
{
	if (field->type != PTOP_MEASURE)
		return 0;
	return field->size < sizeof(uint64_t) ? (UINT64_C(1) << CHAR_BIT * field->size) - 1
					      : UINT64_MAX;
}

static uint64_t key_of(const struct ptop_field *field)
{
	return (uint64_t)field->tag << 1 |
	       (field->type != PTOP_NUMBER && field->type != PTOP_MEASURE);
}

static void encode_fields(struct buffer *out, const struct ptop_field *fields,
			  const uint8_t *owner);

static void encode_list(struct buffer *out, const struct ptop_field *field, const uint8_t *owner)
{
	const uint8_t *items;
	uint32_t count;
	memcpy(&items, owner + field->offset, sizeof items);
	memcpy(&count, owner + field->count_offset, sizeof count);
	if (!count)
		return;
	if (!field->item_fields) {
		append_run(out, key_of(field), items, count * field->size);
		return;
	}
	varint_append(out, key_of(field));
	const size_t list_start = out->count;
	for (uint32_t index = 0; index < count; index++) {
		const size_t item_start = out->count;
		encode_fields(out, field->item_fields, items + index * field->size);
		insert_length(out, item_start);
	}
	insert_length(out, list_start);
}

static void encode_fields(struct buffer *out, const struct ptop_field *fields, const uint8_t *owner)
{
	for (const struct ptop_field *field = fields; field->tag; field++) {
		const uint8_t *member = owner + field->offset;
		if (field->type == PTOP_LIST) {
			encode_list(out, field, owner);
		} else if (field->type == PTOP_BYTES) {
			size_t size = field->size;
			while (size && !member[size - 1])
				size--;
			append_run(out, key_of(field), member, size);
		} else if (field->type == PTOP_TEXT) {
			const char *text;
			memcpy(&text, member, sizeof text);
			if (text && *text)
				append_run(out, key_of(field), text, strlen(text) + 1);
		} else {
			const uint64_t value = load_number(member, field->size);
			if (value != missing_value(field))
				append_number(out, key_of(field), value);
		}
	}
}

static const struct ptop_kind *find_kind(const struct ptop_kind *kinds, enum record_kind wanted)
{
	for (; kinds && kinds->number; kinds++)
		if (kinds->kind == wanted)
			return kinds;
	return NULL;
}

static const struct ptop_kind *find_number(const struct ptop_kind *kinds, uint64_t wanted)
{
	for (; kinds && kinds->number; kinds++)
		if (kinds->number == wanted)
			return kinds;
	return NULL;
}

const struct ptop_field *ptop_fields_of(enum record_kind kind)
{
	const struct ptop_kind *found = find_kind(PTOP_KINDS, kind);
	return found ? found->fields : PTOP_NO_FIELDS;
}

bool ptop_encode(struct buffer *out, const struct ptop_kind *more_kinds,
		 const struct record *record)
{
	const struct ptop_kind *kind = find_kind(more_kinds, record->kind);
	kind = kind ? kind : find_kind(PTOP_KINDS, record->kind);
	if (!kind)
		return false;
	varint_append(out, kind->number);
	const size_t start = out->count;
	encode_fields(out, PTOP_COMMON_FIELDS, (const uint8_t *)record);
	encode_fields(out, kind->fields, (const uint8_t *)record);
	insert_length(out, start);
	return true;
}

static void decode_fields(struct ptop_reader *reader, const struct ptop_field *common,
			  const struct ptop_field *fields, struct cursor bytes, uint8_t *owner);

static void decode_list(struct ptop_reader *reader, const struct ptop_field *field,
			struct cursor bytes, uint8_t *owner)
{
	struct buffer items = {0};
	if (!field->item_fields)
		buffer_append(&items, bytes.next, bytes.left);
	while (field->item_fields && bytes.left) {
		ARRAY_EXTEND(&items, items.count + field->size);
		decode_fields(reader, PTOP_NO_FIELDS, field->item_fields,
			      cursor_part(&bytes, cursor_varint(&bytes)),
			      items.items + items.count - field->size);
	}
	const uint32_t count = (uint32_t)(items.count / field->size);
	memcpy(owner + field->offset, &items.items, sizeof items.items);
	memcpy(owner + field->count_offset, &count, sizeof count);
	ARRAY_PUSH(&reader->lists, items.items);
}

static void set_field(struct ptop_reader *reader, const struct ptop_field *field, uint64_t value,
		      struct cursor run, uint8_t *owner)
{
	uint8_t *member = owner + field->offset;
	if (field->type == PTOP_LIST) {
		if (run.left)
			decode_list(reader, field, run, owner);
	} else if (field->type == PTOP_BYTES) {
		memset(member, 0, field->size);
		cursor_read(&run, member, MIN(run.left, field->size));
	} else if (field->type == PTOP_TEXT) {
		const char *text = cursor_text(&run);
		memcpy(member, &text, sizeof text);
	} else if (!field->limit || value <= field->limit) {
		store_number(member, field->size, value);
	}
}

/* The owner starts as zeroes. */
static void set_missing(struct ptop_reader *reader, const struct ptop_field *fields, uint8_t *owner)
{
	for (const struct ptop_field *field = fields; field->tag; field++)
		if (field->type == PTOP_MEASURE || field->type == PTOP_TEXT)
			set_field(reader, field, UINT64_MAX, (struct cursor){0}, owner);
}

static const struct ptop_field *find_field(const struct ptop_field *fields, uint64_t key)
{
	while (fields->tag && fields->tag != key >> 1)
		fields++;
	return fields->tag && key_of(fields) == key ? fields : NULL;
}

static void decode_fields(struct ptop_reader *reader, const struct ptop_field *common,
			  const struct ptop_field *fields, struct cursor bytes, uint8_t *owner)
{
	set_missing(reader, common, owner);
	set_missing(reader, fields, owner);
	while (bytes.left) {
		const uint64_t key = cursor_varint(&bytes);
		const uint64_t value = cursor_varint(&bytes);
		const struct cursor run = key & 1 ? cursor_part(&bytes, value) : (struct cursor){0};
		const struct ptop_field *field = find_field(common, key);
		field = field ? field : find_field(fields, key);
		if (field && !bytes.overrun)
			set_field(reader, field, value, run, owner);
	}
}

static void free_lists(struct ptop_reader *reader)
{
	while (reader->lists.count)
		free(reader->lists.items[--reader->lists.count]);
}

/* The first release wrote no role or unit. It marked waits by their name, and folded stacks by an
 * attr that no recorder would open, with their decimals as its config. */
static void classify_event(struct event_record *event)
{
	const struct perf_event_attr *attr = &event->attr;
	if (!strcmp(event->name, "off-cpu")) {
		event->kind = (struct event_kind){ROLE_WAIT, UNIT_NS};
	} else if (attr->type == PERF_TYPE_RAW &&
		   attr->sample_type == (PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN)) {
		event->kind = (struct event_kind){ROLE_IMPORTED, UNIT_UNKNOWN};
		event->decimals = (uint32_t)MIN(attr->config, EVENT_DECIMALS_LIMIT);
	} else {
		event->kind = event_kind_of(attr, event->name);
	}
}

bool ptop_decode(struct ptop_reader *reader, const struct ptop_kind *more_kinds,
		 struct cursor *items, struct record *record)
{
	free_lists(reader);
	const uint64_t number = cursor_varint(items);
	const struct cursor bytes = cursor_part(items, cursor_varint(items));
	const struct ptop_kind *kind = find_number(more_kinds, number);
	kind = kind ? kind : find_number(PTOP_KINDS, number);
	if (!kind || bytes.overrun)
		return false;
	memset(record, 0, sizeof *record);
	record->kind = kind->kind;
	decode_fields(reader, PTOP_COMMON_FIELDS, kind->fields, bytes, (uint8_t *)record);
	if (record->kind == RECORD_EVENT && record->description.kind.role == ROLE_UNKNOWN)
		classify_event(&record->description);
	return true;
}

void ptop_reader_deinit(struct ptop_reader *reader)
{
	free_lists(reader);
	ARRAY_FREE(&reader->lists);
}
