/* An item is its kind's number, a length and fields. A field is its tag times two, then a number;
 * or its tag times two plus one, then a length and that many bytes. */
#include "core/formats/ptop/ptop_records.h"

#include <limits.h>

#include "core/record/fields.h"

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

static void append_number(struct buffer *out, uint64_t key, uint64_t value)
{
	ARRAY_RESERVE(out, out->count + 2 * VARINT_LIMIT_BYTES);
	uint8_t *const end = out->items + out->count;
	const size_t key_bytes = varint_store(end, key);
	out->count += key_bytes + varint_store(end + key_bytes, value);
}

static void append_run(struct buffer *out, uint64_t key, const void *bytes, size_t size)
{
	append_number(out, key, size);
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

static uint64_t missing_value(const struct record_field *field)
{
	if (field->type != FIELD_MEASURE)
		return 0;
	return field->size < sizeof(uint64_t) ? (UINT64_C(1) << CHAR_BIT * field->size) - 1
					      : UINT64_MAX;
}

static uint64_t key_of(const struct record_field *field)
{
	return (uint64_t)field->tag << 1 |
	       (field->type != FIELD_NUMBER && field->type != FIELD_MEASURE);
}

static void encode_fields(struct buffer *out, const struct record_field *fields,
			  const uint8_t *owner);

static void encode_text(struct buffer *out, const struct record_field *field, const char *text)
{
	if (!text || !*text)
		return;
	append_run(out, key_of(field), text,
		   (field->limit ? strnlen(text, field->limit) : strlen(text)) + 1);
	*ARRAY_LAST(out) = '\0';
}

static void encode_list(struct buffer *out, const struct record_field *field, const uint8_t *owner)
{
	const uint8_t *items = field_pointer(field, owner);
	const uint32_t count = field_count(field, owner);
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

static void encode_fields(struct buffer *out, const struct record_field *fields,
			  const uint8_t *owner)
{
	for (const struct record_field *field = fields; field->tag; field++) {
		const uint8_t *member = owner + field->offset;
		if (field->type == FIELD_LIST) {
			encode_list(out, field, owner);
		} else if (field->type == FIELD_BYTES) {
			size_t size = field->size;
			while (size && !member[size - 1])
				size--;
			append_run(out, key_of(field), member, size);
		} else if (field->type == FIELD_TEXT) {
			encode_text(out, field, field_pointer(field, owner));
		} else {
			const uint64_t value = load_number(member, field->size);
			if (value != missing_value(field))
				append_number(out, key_of(field), value);
		}
	}
}

static const struct record_field *fields_of(enum record_kind kind, enum ptop_encoding encoding)
{
	const struct record_fields *row = &RECORD_FIELDS[kind];
	if (encoding == PTOP_IN_MEMORY)
		return row->fields;
	return row->number ? row->file_fields ?: row->fields : NULL;
}

bool ptop_encode(struct buffer *out, enum ptop_encoding encoding, const struct record *record)
{
	const struct record_field *fields = fields_of(record->kind, encoding);
	if (!fields)
		return false;
	varint_append(out,
		      encoding == PTOP_IN_FILE ? RECORD_FIELDS[record->kind].number : record->kind);
	const size_t start = out->count;
	encode_fields(out, COMMON_FIELDS, (const uint8_t *)record);
	encode_fields(out, fields, (const uint8_t *)record);
	insert_length(out, start);
	return true;
}

static void decode_fields(struct ptop_reader *reader, const struct record_field *common,
			  const struct record_field *fields, struct cursor bytes, uint8_t *owner);

static void decode_list(struct ptop_reader *reader, const struct record_field *field,
			struct cursor bytes, uint8_t *owner)
{
	struct buffer items = {0};
	if (!field->item_fields)
		buffer_append(&items, bytes.next, bytes.left);
	while (field->item_fields && bytes.left) {
		ARRAY_EXTEND(&items, items.count + field->size);
		decode_fields(reader, &(const struct record_field){0}, field->item_fields,
			      cursor_part(&bytes, cursor_varint(&bytes)),
			      items.items + items.count - field->size);
	}
	const uint32_t count = (uint32_t)(items.count / field->size);
	memcpy(owner + field->offset, &items.items, sizeof items.items);
	if (!field->count)
		memcpy(owner + field->count_offset, &count, sizeof count);
	ARRAY_PUSH(&reader->lists, items.items);
}

static void set_field(struct ptop_reader *reader, const struct record_field *field, uint64_t value,
		      struct cursor run, uint8_t *owner)
{
	uint8_t *member = owner + field->offset;
	if (field->type == FIELD_LIST) {
		if (run.left)
			decode_list(reader, field, run, owner);
	} else if (field->type == FIELD_BYTES) {
		memset(member, 0, field->size);
		cursor_read(&run, member, MIN(run.left, field->size));
	} else if (field->type == FIELD_TEXT) {
		const char *text = cursor_text(&run);
		memcpy(member, &text, sizeof text);
	} else if (!field->limit || value <= field->limit) {
		memcpy(member, &value, field->size); /* Little-endian, as all of ptop is. */
	}
}

/* The owner starts as zeroes. */
static void set_missing(struct ptop_reader *reader, const struct record_field *fields,
			uint8_t *owner)
{
	for (const struct record_field *field = fields; field->tag; field++)
		if (field->type == FIELD_MEASURE || field->type == FIELD_TEXT)
			set_field(reader, field, UINT64_MAX, (struct cursor){0}, owner);
}

static const struct record_field *find_field(const struct record_field *fields, uint64_t key)
{
	while (fields->tag && fields->tag != key >> 1)
		fields++;
	return fields->tag && key_of(fields) == key ? fields : NULL;
}

static void decode_fields(struct ptop_reader *reader, const struct record_field *common,
			  const struct record_field *fields, struct cursor bytes, uint8_t *owner)
{
	set_missing(reader, common, owner);
	set_missing(reader, fields, owner);
	while (bytes.left) {
		const uint64_t key = cursor_varint(&bytes);
		const uint64_t value = cursor_varint(&bytes);
		const struct cursor run = key & 1 ? cursor_part(&bytes, value) : (struct cursor){0};
		const struct record_field *field =
			find_field(common, key) ?: find_field(fields, key);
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

/* RECORD_UNDECODED, which has no fields, if no kind has the number. */
static enum record_kind kind_of_number(uint64_t number)
{
	for (enum record_kind kind = 0; kind < (int)RECORD_KIND_COUNT; kind++)
		if (RECORD_FIELDS[kind].number == number)
			return kind;
	return RECORD_UNDECODED;
}

bool ptop_decode(struct ptop_reader *reader, enum ptop_encoding encoding, struct cursor *items,
		 struct record *record)
{
	free_lists(reader);
	const uint64_t number = cursor_varint(items);
	const struct cursor bytes = cursor_part(items, cursor_varint(items));
	const enum record_kind kind =
		encoding == PTOP_IN_FILE ? kind_of_number(number) : (enum record_kind)number;
	const struct record_field *fields = fields_of(kind, encoding);
	if (!fields || bytes.overrun)
		return false;
	memset(record, 0, sizeof *record);
	record->kind = kind;
	decode_fields(reader, COMMON_FIELDS, fields, bytes, (uint8_t *)record);
	if (record->kind == RECORD_EVENT && record->description.kind.role == ROLE_UNKNOWN)
		classify_event(&record->description);
	return true;
}

void ptop_reader_deinit(struct ptop_reader *reader)
{
	free_lists(reader);
	ARRAY_FREE(&reader->lists);
}
