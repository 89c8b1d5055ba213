#include "core/unwind/exports.h"

#include <gelf.h>

#include "core/base/buffer.h"

/* No linker's table is larger, and a damaged one could be. */
#define LARGEST_TABLE_BYTES (256 * MIB)

void exports_deinit(struct exports *exports)
{
	map_deinit(&exports->read);
	map_deinit(&exports->addresses);
}

static uint64_t key_of(const struct binary *binary, const char *name, size_t length)
{
	return hash_bytes(name, length) + hash_number((uintptr_t)binary);
}

static void read_section(struct binary *binary, const GElf_Shdr *header, struct buffer *bytes)
{
	ARRAY_EXTEND(bytes, MIN(header->sh_size, LARGEST_TABLE_BYTES));
	bytes->count = binary_read(binary, header->sh_offset, bytes->items, bytes->count);
}

static void add_table(struct exports *exports, struct binary *binary, const GElf_Shdr *table)
{
	GElf_Shdr strings;
	if (!gelf_getshdr(elf_getscn(binary_elf(binary), table->sh_link), &strings))
		return;
	CLEANUP(buffer_deinit) struct buffer symbols = {0};
	CLEANUP(buffer_deinit) struct buffer names = {0};
	read_section(binary, table, &symbols);
	read_section(binary, &strings, &names);
	Elf64_Sym symbol;
	for (size_t at = 0; at + sizeof symbol <= symbols.count; at += sizeof symbol) {
		memcpy(&symbol, symbols.items + at, sizeof symbol);
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.count)
			continue;
		const char *name = (const char *)names.items + symbol.st_name;
		uint64_t *address =
			map_at(&exports->addresses,
			       key_of(binary, name, strnlen(name, names.count - symbol.st_name)));
		const bool certain = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
				     (!*address || *address == symbol.st_value);
		*address = certain ? symbol.st_value : UNKNOWN;
	}
}

static void add_binary(struct exports *exports, struct binary *binary)
{
	Elf *elf = binary_elf(binary);
	if (!elf || gelf_getclass(elf) != ELFCLASS64)
		return;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM) {
			add_table(exports, binary, &header);
			return;
		}
}

bool exports_find(struct exports *exports, struct binary *binary, const char *name, size_t length,
		  uint64_t *offset)
{
	if (!(*map_at(&exports->read, (uintptr_t)binary))++)
		add_binary(exports, binary);
	const uint64_t address = map_get(&exports->addresses, key_of(binary, name, length));
	return address && address != UNKNOWN && binary_address_to_offset(binary, address, offset);
}
