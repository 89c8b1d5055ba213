/* Names the functions of a stripped Go program from the table that Go's runtime needs, and that
 * `-ldflags=-s` therefore leaves in. */
#include "core/symbols/elf/symtab.h"

#define MAGIC_GO_1_18 0xfffffff0U
#define MAGIC_GO_1_20 0xfffffff1U

static struct cursor from_offset(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

void symtab_add_go(struct symtab *symtab, struct image *image)
{
	struct cursor table = image_named_bytes(image, ".gopclntab");
	if (!table.left)
		table = image_named_bytes(image, ".data.rel.ro.gopclntab");
	struct cursor header = table;
	const uint32_t magic = cursor_u32(&header);
	cursor_u32(&header); /* Padding, and the sizes of an instruction and a pointer. */
	const uint64_t count = image_word(image, &header);
	image_word(image, &header); /* The number of files. */
	const uint64_t text = image_word(image, &header);
	const struct cursor names = from_offset(table, image_word(image, &header));
	cursor_take_items(&header, 3, image->wide ? 8 : 4); /* Units, files and lines. */
	const struct cursor functions = from_offset(table, image_word(image, &header));
	/* Where the linker left the start of the text to a relocation, the offsets have no base. */
	if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || !text ||
	    !image_code_segment(image, text))
		return;

	struct cursor index = functions;
	uint32_t start = cursor_u32(&index);
	for (uint64_t number = 0; number < count; number++) {
		struct cursor function = from_offset(functions, cursor_u32(&index));
		const uint32_t end = cursor_u32(&index);
		if (cursor_u32(&function) != start || end < start || index.overrun)
			break;
		struct cursor name = from_offset(names, cursor_u32(&function));
		const struct symtab_entry entry = {.name = cursor_text(&name),
						   .binding = STB_GLOBAL};
		if (!*entry.name)
			break;
		spans_add(&symtab->sized, text + start, end - start, symtab->entries.count);
		ARRAY_PUSH(&symtab->entries, entry);
		start = end;
	}
}
