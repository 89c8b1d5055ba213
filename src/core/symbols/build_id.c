#include "core/symbols/build_id.h"

#include <elf.h>
#include <stdio.h>

#include "core/base/memory.h"

struct build_id build_id_of(const void *bytes, size_t size)
{
	struct build_id id = {.size = (uint8_t)MIN(size, BUILD_ID_BYTES)};
	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_in_notes(struct cursor notes)
{
	while (notes.left) {
		const uint64_t name_size = cursor_u32(&notes);
		const uint64_t size = cursor_u32(&notes);
		const uint32_t type = cursor_u32(&notes);
		const void *name = cursor_take(&notes, (name_size + 3) & ~UINT64_C(3));
		const void *bytes = cursor_take(&notes, size);
		if (name && bytes && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0)
			return build_id_of(bytes, size);
		cursor_take(&notes, -size & 3);
	}
	return (struct build_id){0};
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	const struct build_id padded_a = build_id_of(a->bytes, a->size);
	const struct build_id padded_b = build_id_of(b->bytes, b->size);
	return a->size && b->size && memcmp(padded_a.bytes, padded_b.bytes, BUILD_ID_BYTES) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text result = {0};
	for (size_t index = 0; index < MIN(id->size, BUILD_ID_BYTES); index++)
		snprintf(result.text + 2 * index, 3, "%02x", id->bytes[index]);
	return result;
}
