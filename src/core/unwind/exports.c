#include "core/unwind/exports.h"

#include "core/symbols/elf/symtab.h"

void exports_deinit(struct exports *exports)
{
	map_deinit(&exports->read);
	map_deinit(&exports->addresses);
}

static uint64_t key_of(const struct binary *binary, const char *name, size_t length)
{
	return hash_bytes(name, length) + hash_number((uintptr_t)binary);
}

static void add_binary(struct exports *exports, struct binary *binary)
{
	struct symbol_section table;
	if (!symbol_section_find(&table, binary_image(binary), SHT_DYNSYM))
		return;
	for (size_t index = 1; index < table.count; index++) {
		GElf_Sym symbol;
		const char *name = symbol_section_get(&table, index, &symbol);
		if (!name || symbol.st_shndx == SHN_UNDEF)
			continue;
		uint64_t *address = map_at(&exports->addresses, key_of(binary, name, strlen(name)));
		const bool certain = GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
				     (!*address || *address == symbol.st_value);
		*address = certain ? symbol.st_value : UNKNOWN;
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
