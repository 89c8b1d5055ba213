#include "core/symbols/elf/plt.h"

#include "core/base/text.h"

enum {
	X86_ENDBR_START = 0x1e0ff3, /* The first three bytes of endbr64 and endbr32. */
	X86_BND = 0xf2,
	X86_JUMP_THROUGH_ADDRESS = 0x25ff, /* Relative to the next instruction on x86-64. */
	X86_JUMP_THROUGH_EBX = 0xa3ff,
	X86_MOVE_TO_R11 = 0xbb41,
};

struct stub {
	uint64_t start;
	uint64_t size;
	uint64_t slot;
};

static struct cursor code_at(struct image *image, const GElf_Shdr *section, uint64_t address,
			     uint64_t size)
{
	const uint64_t skipped = address - section->sh_addr;
	if (skipped >= section->sh_size)
		return cursor_over(NULL, 0);
	return image_load(image, section->sh_offset + skipped,
			  MIN(size, section->sh_size - skipped));
}

static bool decode_x86_stub(struct image *image, const GElf_Shdr *section, struct stub *stub)
{
	struct cursor code = code_at(image, section, stub->start, stub->size);
	const uint64_t end = stub->start + code.left;
	struct cursor ahead = code;
	if ((cursor_u32(&ahead) & 0xffffff) == X86_ENDBR_START)
		code = ahead;
	ahead = code;
	if (cursor_u8(&ahead) == X86_BND)
		code = ahead;
	uint16_t operation = cursor_u16(&code);
	if (operation == X86_MOVE_TO_R11) { /* mold */
		cursor_u32(&code);
		operation = cursor_u16(&code);
	}
	const uint64_t operand = (uint64_t)(int64_t)(int32_t)cursor_u32(&code);
	struct section table;
	if (operation == X86_JUMP_THROUGH_ADDRESS)
		stub->slot =
			image->machine == EM_386 ? (uint32_t)operand : end - code.left + operand;
	else if (operation == X86_JUMP_THROUGH_EBX &&
		 (image_find_section(image, ".got.plt", &table) ||
		  image_find_section(image, ".got", &table)))
		stub->slot = table.header.sh_addr + operand;
	else
		return false;
	return !code.overrun;
}

static bool find_x86_stub(struct image *image, const GElf_Shdr *section, uint64_t address,
			  struct stub *stub)
{
	/* Stubs take 16 bytes, or 8 if the section's second one starts there. */
	*stub = (struct stub){.start = section->sh_addr + 8, .size = 8};
	stub->size = section->sh_size == 8 || decode_x86_stub(image, section, stub) ? 8 : 16;
	stub->start = address - (address - section->sh_addr) % stub->size;
	return decode_x86_stub(image, section, stub);
}

/* A stub is `adrp x16, page; ldr x17, [x16, offset]; add; br x17`. */
static bool find_aarch64_stub(struct image *image, const GElf_Shdr *section, uint64_t address,
			      struct stub *stub)
{
	for (uint64_t back = 0; back < 16; back += 4) {
		const uint64_t start = (address & ~UINT64_C(3)) - back;
		struct cursor code = code_at(image, section, start, 8);
		const uint32_t adrp = cursor_u32(&code);
		const uint32_t ldr = cursor_u32(&code);
		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
		const uint64_t distance = ((pages ^ 0x100000) - 0x100000) << 12;
		*stub = (struct stub){.start = start,
				      .size = 16,
				      .slot = (start & ~UINT64_C(0xfff)) + distance +
					      (uint64_t)(ldr >> 10 & 0xfff) * 8};
		return true;
	}
	return false;
}

static void read_relocations(struct plt *plt, struct image *image, const struct symtab *symtab,
			     const char *section_name)
{
	struct section section;
	struct section symbols;
	struct symbol_section table = {0};
	if (!image_find_section(image, section_name, &section))
		return;
	const bool has_names = image_section_at(image, section.header.sh_link, &symbols) &&
			       symbol_section_load(&table, image, &symbols);
	const uint64_t indirect =
		image->machine == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE;
	for (struct cursor entries = image_section_bytes(image, &section); entries.left;) {
		const uint64_t slot = image_word(image, &entries);
		const uint64_t info = image_word(image, &entries);
		const uint64_t addend =
			section.header.sh_type == SHT_RELA ? image_word(image, &entries) : 0;
		const uint64_t index = image->wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
		GElf_Sym symbol;
		const char *name =
			index && has_names ? symbol_section_get(&table, index, &symbol) : NULL;
		/* The target is picked at run time, by the function at the addend. */
		if (info == indirect && addend)
			name = symtab_indirect_name(symtab, addend);
		if (name)
			*map_at(&plt->name_of_slot, slot) = (uintptr_t)name;
	}
}

static const char *slot_name(struct plt *plt, struct image *image, const struct symtab *symtab,
			     uint64_t slot)
{
	/* The last two are large and seldom needed. */
	static const char *const TABLES[] = {".rela.plt", ".rel.plt", ".rela.dyn", ".rel.dyn"};
	while (!map_get(&plt->name_of_slot, slot) && plt->tables_read < COUNT_OF(TABLES))
		read_relocations(plt, image, symtab, TABLES[plt->tables_read++]);
	return map_pointer(map_get(&plt->name_of_slot, slot));
}

static const GElf_Shdr *section_of(struct plt *plt, struct image *image, uint64_t address)
{
	for (struct section section = {0};
	     !plt->has_sections && image_next_section(image, &section);)
		if (text_starts_with(section.name, ".plt") || strcmp(section.name, ".iplt") == 0)
			ARRAY_PUSH(&plt->sections, section.header);
	plt->has_sections = true;
	ARRAY_EACH(section, &plt->sections)
		if (address - section->sh_addr < section->sh_size)
			return section;
	return NULL;
}

bool plt_find(struct plt *plt, struct image *image, const struct symtab *symtab, uint64_t address,
	      struct symbol *symbol)
{
	const GElf_Shdr *section = section_of(plt, image, address);
	if (!section)
		return false;
	struct stub stub;
	bool found = false;
	if (image->machine == EM_AARCH64)
		found = find_aarch64_stub(image, section, address, &stub);
	else if (image->machine == EM_X86_64 || image->machine == EM_386)
		found = find_x86_stub(image, section, address, &stub);
	const char *name = found ? slot_name(plt, image, symtab, stub.slot) : NULL;
	if (!name)
		return false;
	plt->name.count = 0;
	buffer_format(&plt->name, "%.*s@plt", (int)strcspn(name, "@"), name);
	*symbol = (struct symbol){
		.start = stub.start, .size = stub.size, .name = buffer_text(&plt->name)};
	return true;
}

void plt_deinit(struct plt *plt)
{
	ARRAY_FREE(&plt->sections);
	map_deinit(&plt->name_of_slot);
	buffer_deinit(&plt->name);
	*plt = (struct plt){0};
}
