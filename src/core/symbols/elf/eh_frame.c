#include "core/symbols/elf/eh_frame.h"

#include <dwarf.h>

#include "core/base/map.h"

static uint64_t read_encoded(const struct image *image, struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return image_word(image, cursor);
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor->overrun = true;
		return 0;
	}
}

/* `here` is the address of the field itself. */
static uint64_t read_pointer(const struct image *image, struct cursor *cursor, uint8_t encoding,
			     uint64_t here)
{
	const uint64_t value = read_encoded(image, cursor, encoding);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return here + value;
	cursor->overrun |= (encoding & 0xf0) != DW_EH_PE_absptr;
	return value;
}

/* The rest of the segment from an address on. */
static struct cursor load_from(struct image *image, uint64_t address)
{
	uint64_t offset = 0;
	const uint64_t size = image_find_address(image, address, &offset);
	return image_load(image, offset, size);
}

struct cursor eh_frame_load(struct image *image, uint64_t *address)
{
	struct section section;
	if (image_find_section(image, ".eh_frame", &section)) {
		image_named_bytes(image, ".eh_frame_hdr");
		*address = section.header.sh_addr;
		return image_section_bytes(image, &section);
	}
	ARRAY_EACH(segment, &image->segments) {
		if (segment->p_type != PT_GNU_EH_FRAME)
			continue;
		struct cursor header = load_from(image, segment->p_vaddr);
		const uint8_t encoding = (uint8_t)(cursor_u32(&header) >> 8);
		*address = read_pointer(image, &header, encoding, segment->p_vaddr + 4);
		if (!header.overrun)
			return load_from(image, *address);
	}
	return cursor_over(NULL, 0);
}

/* How the entries that share this CIE store their addresses. */
static uint8_t address_encoding(const struct image *image, struct cursor cie)
{
	const uint8_t version = cursor_u8(&cie);
	const char *augmentation = cursor_text(&cie);
	cursor_varint(&cie); /* The alignments of code and of data. */
	cursor_varint(&cie);
	if (version == 1) /* The return address's register. */
		cursor_u8(&cie);
	else
		cursor_varint(&cie);
	for (const char *letter = augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&cie);
		if (*letter == 'z')
			cursor_varint(&cie);
		else if (*letter == 'L')
			cursor_u8(&cie);
		else if (*letter == 'P')
			read_encoded(image, &cie, cursor_u8(&cie));
	}
	return DW_EH_PE_absptr;
}

void eh_frame_functions(struct image *image, struct spans *functions)
{
	uint64_t address = 0;
	struct cursor table = eh_frame_load(image, &address);
	const uint64_t table_bytes = table.left;
	CLEANUP(map_deinit) struct map encodings = {0}; /* By the CIE's position, plus one. */
	for (;;) {
		const uint64_t position = table_bytes - table.left;
		struct cursor entry = cursor_part(&table, cursor_u32(&table));
		const uint32_t cie_distance = cursor_u32(&entry);
		if (entry.overrun)
			break;
		if (!cie_distance) {
			*map_at(&encodings, position) = address_encoding(image, entry) + 1U;
			continue;
		}
		const uint8_t encoding =
			(uint8_t)(map_get(&encodings, position + 4 - cie_distance) - 1);
		const uint64_t start =
			read_pointer(image, &entry, encoding, address + position + 8);
		const uint64_t size = read_encoded(image, &entry, encoding);
		if (!entry.overrun && size)
			spans_add(functions, start, size, position);
	}
	spans_sort(functions);
	spans_index(functions);
}
