/* Hands each question to the part that knows this kind of binary. */
#include "core/symbols/parts.h"
#include "core/symbols/presence.h"

enum binary_kind binary_kind(const struct binary *binary)
{
	return binary->kind;
}

const struct build_id *binary_build_id(const struct binary *binary)
{
	return &binary->build_id;
}

/* Modules and BPF programs come and go, so today's addresses say little about a recording's. */
static bool trusts_loaded_code(struct binary *binary)
{
	if (binary->owner->search.live)
		return true;
	if (binary->module.path && !binary->module_checked)
		binary->module_present =
			kallsyms_has_module(binary->owner->kallsyms, &binary->module);
	binary->module_checked = true;
	return binary->module_present;
}

const char *binary_problem(struct binary *binary)
{
	if (binary->jit)
		return jit_map_problem((binary->parent ? binary->parent : binary)->jit);
	if (binary->kind == BINARY_VDSO && !elf_file_image(binary->file))
		return "The vdso that ran is not the one that ptop has, so its functions have no "
		       "names.";
	if (binary->file)
		return binary->kind == BINARY_FILE && *binary->file->path != '/'
			       ? NULL
			       : elf_file_problem(binary->file);
	const bool moved = binary->module.path && !trusts_loaded_code(binary);
	const char *problem = kallsyms_problem(binary->owner->kallsyms);
	if (!problem && moved)
		return "Some kernel modules are no longer where the recording has them, so their "
		       "functions have no names. ptop record saves names with the samples.";
	return problem;
}

bool binary_is_doubtful(const struct binary *binary)
{
	if (binary->jit)
		return jit_map_is_incomplete(binary->jit);
	return binary->file && binary->file->result == SEARCH_ASSUMED;
}

bool binary_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol)
{
	if (binary->file)
		return elf_file_symbol(binary->file, offset, symbol);
	if (binary->jit)
		return jit_map_find(binary->jit, offset, symbol) ||
		       (binary->parent && jit_map_find(binary->parent->jit, offset, symbol));
	const bool trusted = trusts_loaded_code(binary);
	return (trusted || !binary->module.path) &&
	       kallsyms_find(binary->owner->kallsyms, offset, trusted, symbol);
}

bool binary_refresh(struct binary *binary)
{
	const uint32_t known = binary->changes;
	if (binary->jit)
		binary->changes = jit_map_refresh(binary->jit) +
				  (binary->parent ? jit_map_refresh(binary->parent->jit) : 0);
	else if (binary->kind == BINARY_KERNEL)
		binary->changes = kallsyms_refresh(binary->owner->kallsyms);
	return binary->changes != known;
}

size_t binary_places(struct binary *binary, uint64_t offset, struct source_place *places,
		     size_t capacity)
{
	return binary->file ? elf_file_places(binary->file, offset, places, capacity) : 0;
}

Elf *binary_elf(struct binary *binary)
{
	return binary->file ? elf_file_elf(binary->file) : NULL;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	return binary->file ? elf_file_dwarf(binary->file) : NULL;
}

Dwarf_CFI *binary_debug_frame(struct binary *binary)
{
	return binary->file ? elf_file_debug_frame(binary->file) : NULL;
}

static struct image *image_of(struct binary *binary)
{
	return binary->file ? elf_file_image(binary->file) : NULL;
}

const struct stat *binary_status(struct binary *binary)
{
	const struct image *image = image_of(binary);
	return image && image->path ? &image->status : NULL;
}

int binary_descriptor(struct binary *binary)
{
	struct image *image = image_of(binary);
	return image ? image_descriptor(image) : -1;
}

struct readers binary_readers(struct binary *binary)
{
	return image_of(binary) ? elf_file_readers(binary->file) : (struct readers){0};
}

bool binary_offset_to_address(struct binary *binary, uint64_t offset, uint64_t *address)
{
	const struct image *image = image_of(binary);
	return image && image_offset_to_address(image, offset, address);
}

bool binary_address_to_offset(struct binary *binary, uint64_t address, uint64_t *offset)
{
	const struct image *image = image_of(binary);
	return image && image_address_to_offset(image, address, offset);
}

size_t binary_read(struct binary *binary, uint64_t offset, void *bytes, size_t size)
{
	struct image *image = image_of(binary);
	if (!image || image->lacks_code || offset >= image->size)
		return 0;
	size = MIN(size, image->size - offset);
	const uint8_t *loaded = image_load(image, offset, size);
	if (loaded)
		memcpy(bytes, loaded, size);
	return loaded ? size : 0;
}

enum presence presence_beside(struct binary *binary, uint64_t offset, const char *name,
			      const char *source)
{
	struct symbol known;
	if (!binary->file || !elf_file_symbol(binary->file, offset, &known))
		return PRESENCE_UNKNOWN;
	if (symtab_has(&binary->file->symtab, name, source))
		return PRESENT;
	return binary->file->stripped ? PRESENCE_UNKNOWN : ABSENT;
}
