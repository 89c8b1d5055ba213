/* The sections and segments of an image. */
#include "core/symbols/elf/image.h"

enum {
	/* A mapping starts on a page, so it can begin this far ahead of its segment. */
	LARGEST_PAGE_BYTES = 65536
};

static bool describe(struct image *image, Elf_Scn *handle, struct section *section)
{
	section->handle = handle;
	if (!handle || !gelf_getshdr(handle, &section->header))
		return false;
	/* elf_strptr would inflate a compressed name table, whatever its size. */
	struct cursor names = image->section_names;
	cursor_take(&names, section->header.sh_name);
	section->name = cursor_text(&names);
	return true;
}

bool image_next_section(struct image *image, struct section *section)
{
	return image && image_elf(image) &&
	       describe(image, elf_nextscn(image->elf, section->handle), section);
}

bool image_section_at(struct image *image, size_t index, struct section *section)
{
	return image_elf(image) && describe(image, elf_getscn(image->elf, index), section);
}

bool image_find_section(struct image *image, const char *name, struct section *section)
{
	for (section->handle = NULL; image_next_section(image, section);)
		if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
			return true;
	return false;
}

struct cursor image_section_bytes(struct image *image, const struct section *section)
{
	const GElf_Shdr *header = &section->header;
	return header->sh_type == SHT_NOBITS
		       ? cursor_over(NULL, 0)
		       : image_load(image, header->sh_offset, header->sh_size);
}

struct cursor image_named_bytes(struct image *image, const char *name)
{
	struct section section;
	return image_find_section(image, name, &section) ? image_section_bytes(image, &section)
							 : cursor_over(NULL, 0);
}

bool image_offset_to_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	const GElf_Phdr *found = NULL;
	ARRAY_EACH(segment, &image->segments) {
		if (segment->p_type != PT_LOAD)
			continue;
		if (offset - segment->p_offset < segment->p_filesz) {
			found = segment;
			break;
		}
		if (!found && segment->p_offset - offset < LARGEST_PAGE_BYTES)
			found = segment;
	}
	if (found)
		*address = offset - found->p_offset + found->p_vaddr;
	return found != NULL;
}

uint64_t image_find_address(const struct image *image, uint64_t address, uint64_t *offset)
{
	ARRAY_EACH(segment, &image->segments) {
		const uint64_t skipped = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && skipped < segment->p_filesz) {
			*offset = segment->p_offset + skipped;
			return segment->p_filesz - skipped;
		}
	}
	return 0;
}

const GElf_Phdr *image_code_segment(const struct image *image, uint64_t address)
{
	ARRAY_EACH(segment, &image->segments)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    address - segment->p_vaddr < segment->p_memsz)
			return segment;
	return NULL;
}

void image_point_at_sections(void *file, bool wide, uint64_t offset, uint16_t count)
{
	const uint16_t names = count ? (uint16_t)(count - 1) : 0;
	if (wide) {
		Elf64_Ehdr *header = file;
		header->e_shoff = offset;
		header->e_shnum = count;
		header->e_shstrndx = names;
	} else {
		Elf32_Ehdr *header = file;
		header->e_shoff = (uint32_t)offset;
		header->e_shnum = count;
		header->e_shstrndx = names;
	}
}
