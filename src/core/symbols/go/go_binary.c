/* Names the functions of a stripped Go program from the table that Go's runtime needs, and that
 * `-ldflags=-s` therefore leaves in. */
#include "core/symbols/elf/elf_file.h"

#define MAGIC_GO_1_18 0xfffffff0U
#define MAGIC_GO_1_20 0xfffffff1U

struct go_binary {
	struct binary binary;
	struct image *image; /* The host's. */
	struct symtab symtab;
};

static struct cursor from_offset(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

/* False if the image has no table of Go 1.18 or later. */
static bool add_functions(struct symtab *symtab, struct image *image)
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
		return false;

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
	return symtab->entries.count > 0;
}

static struct binary *go_for_host(struct binary *host)
{
	struct go_binary go = {.binary = {.kind = &GO_BINARY, .owner = host->owner},
			       .image = binary_image(host)};
	if (!elf_file_is_stripped(host) || !add_functions(&go.symtab, go.image))
		return NULL;
	symtab_sort(&go.symtab);
	return memory_copy(&go, sizeof go);
}

static bool go_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol)
{
	struct go_binary *go = (struct go_binary *)binary;
	uint64_t address = 0;
	if (!image_offset_to_address(go->image, offset, &address) ||
	    !symtab_find(&go->symtab, address, symbol) || address - symbol->start > offset)
		return false;
	symbol->start = offset - (address - symbol->start);
	return true;
}

static enum symbol_presence go_has_function(struct binary *binary, const char *name,
					    const char *source)
{
	return symtab_has(&((struct go_binary *)binary)->symtab, name, source) ? PRESENT : ABSENT;
}

static size_t go_loaded_bytes(const struct binary *binary)
{
	const struct symtab *symtab = &((const struct go_binary *)binary)->symtab;
	return ARRAY_BYTES(&symtab->entries) + ARRAY_BYTES(&symtab->sized);
}

static void go_deinit(struct binary *binary)
{
	symtab_deinit(&((struct go_binary *)binary)->symtab);
}

const struct binary_kind GO_BINARY = {
	.for_host = go_for_host,
	.symbol = go_symbol,
	.has_function = go_has_function,
	.loaded_bytes = go_loaded_bytes,
	.deinit = go_deinit,
};
