/* An item is its kind's number, a length and fields. A field is its tag times two, then a number;
 * or its tag times two plus one, then a length and that many bytes. */
#include "core/perfdata/own.h"

enum {
	VARINT_BITS = 7,
	VARINT_MORE = 0x80
};

uint64_t varint_take(struct cursor *cursor)
{
	uint64_t value = 0;
	for (uint32_t shift = 0; shift < 64; shift += VARINT_BITS) {
		const uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & ~VARINT_MORE) << shift;
		if (!(byte & VARINT_MORE))
			break;
	}
	return value;
}

static void append_varint(struct buffer *out, uint64_t value)
{
	for (; value >= VARINT_MORE; value >>= VARINT_BITS)
		ARRAY_PUSH(out, (uint8_t)(value | VARINT_MORE));
	ARRAY_PUSH(out, (uint8_t)value);
}

static void append_run(struct buffer *out, uint64_t key, const void *bytes, size_t size)
{
	append_varint(out, key);
	append_varint(out, size);
	buffer_append(out, bytes, size);
}

static uint64_t missing_value(const struct own_field *field)
{
	return field->type == OWN_MEASURE ? UINT64_MAX >> (64 - 8 * field->size) : 0;
}

static uint64_t key_of(const struct own_field *field)
{
	return (uint64_t)field->tag << 1 |
	       (field->type != OWN_NUMBER && field->type != OWN_MEASURE);
}

static void encode_fields(struct buffer *out, const struct own_field *fields, const uint8_t *owner);

static void encode_list(struct buffer *out, const struct own_field *field, const uint8_t *owner)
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
	CLEANUP(buffer_deinit) struct buffer list = {0};
	CLEANUP(buffer_deinit) struct buffer item = {0};
	for (uint32_t index = 0; index < count; index++, item.count = 0) {
		encode_fields(&item, field->item_fields, items + index * field->size);
		append_varint(&list, item.count);
		buffer_append(&list, item.items, item.count);
	}
	append_run(out, key_of(field), list.items, list.count);
}

static void encode_fields(struct buffer *out, const struct own_field *fields, const uint8_t *owner)
{
	for (const struct own_field *field = fields; field->tag; field++) {
		const uint8_t *member = owner + field->offset;
		if (field->type == OWN_LIST) {
			encode_list(out, field, owner);
		} else if (field->type == OWN_BYTES) {
			size_t size = field->size;
			while (size && !member[size - 1])
				size--;
			append_run(out, key_of(field), member, size);
		} else if (field->type == OWN_TEXT) {
			const char *text;
			memcpy(&text, member, sizeof text);
			if (text && *text)
				append_run(out, key_of(field), text, strlen(text) + 1);
		} else {
			uint64_t value = 0;
			memcpy(&value, member, field->size);
			if (value == missing_value(field))
				continue;
			append_varint(out, key_of(field));
			append_varint(out, value);
		}
	}
}

bool own_encode(struct buffer *out, const struct record *record)
{
	const struct own_kind *kind = OWN_KINDS;
	while (kind->number && kind->kind != record->kind)
		kind++;
	if (!kind->number)
		return false;
	CLEANUP(buffer_deinit) struct buffer fields = {0};
	encode_fields(&fields, OWN_COMMON_FIELDS, (const uint8_t *)record);
	encode_fields(&fields, kind->fields, (const uint8_t *)record);
	append_run(out, kind->number, fields.items, fields.count);
	return true;
}

static void decode_fields(struct own_reader *reader, const struct own_field *fields,
			  struct cursor bytes, uint8_t *owner);

static void decode_list(struct own_reader *reader, const struct own_field *field,
			struct cursor bytes, uint8_t *owner)
{
	struct buffer items = {0};
	if (!field->item_fields)
		buffer_append(&items, bytes.next, bytes.left);
	while (field->item_fields && bytes.left) {
		ARRAY_EXTEND(&items, items.count + field->size);
		decode_fields(reader, field->item_fields, cursor_part(&bytes, varint_take(&bytes)),
			      items.items + items.count - field->size);
	}
	const uint32_t count = (uint32_t)(items.count / field->size);
	memcpy(owner + field->offset, &items.items, sizeof items.items);
	memcpy(owner + field->count_offset, &count, sizeof count);
	ARRAY_PUSH(&reader->lists, items.items);
}

static void set_field(struct own_reader *reader, const struct own_field *field, uint64_t value,
		      struct cursor run, uint8_t *owner)
{
	uint8_t *member = owner + field->offset;
	if (field->type == OWN_LIST) {
		if (run.left)
			decode_list(reader, field, run, owner);
	} else if (field->type == OWN_BYTES) {
		memset(member, 0, field->size);
		cursor_read(&run, member, MIN(run.left, field->size));
	} else if (field->type == OWN_TEXT) {
		const char *text = cursor_text(&run);
		memcpy(member, &text, sizeof text);
	} else if (!field->limit || value <= field->limit) {
		memcpy(member, &value, field->size);
	}
}

static void decode_fields(struct own_reader *reader, const struct own_field *fields,
			  struct cursor bytes, uint8_t *owner)
{
	for (const struct own_field *field = fields; field->tag; field++)
		set_field(reader, field, missing_value(field), (struct cursor){0}, owner);
	while (bytes.left) {
		const uint64_t key = varint_take(&bytes);
		const uint64_t value = varint_take(&bytes);
		const struct cursor run = cursor_part(&bytes, key & 1 ? value : 0);
		for (const struct own_field *field = fields; field->tag && !bytes.overrun; field++)
			if (key_of(field) == key)
				set_field(reader, field, value, run, owner);
	}
}

static void free_lists(struct own_reader *reader)
{
	while (reader->lists.count)
		free(reader->lists.items[--reader->lists.count]);
}

bool own_decode(struct own_reader *reader, struct record *record)
{
	free_lists(reader);
	while (reader->items.left) {
		const uint64_t number = varint_take(&reader->items);
		const struct cursor bytes =
			cursor_part(&reader->items, varint_take(&reader->items));
		const struct own_kind *kind = OWN_KINDS;
		while (kind->number && kind->number != number)
			kind++;
		if (!kind->number || bytes.overrun)
			continue;
		memset(record, 0, sizeof *record);
		record->kind = kind->kind;
		decode_fields(reader, OWN_COMMON_FIELDS, bytes, (uint8_t *)record);
		decode_fields(reader, kind->fields, bytes, (uint8_t *)record);
		return true;
	}
	return false;
}

void own_reader_deinit(struct own_reader *reader)
{
	free_lists(reader);
	ARRAY_FREE(&reader->lists);
}
