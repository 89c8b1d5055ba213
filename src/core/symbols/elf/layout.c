/* The sections and segments of an image. */
#include "core/symbols/elf/image.h"

enum {
	/* A mapping starts on a page, so it can begin this far ahead of its segment. */
	LARGEST_PAGE_BYTES = 65536
};

/* elf_strptr would inflate a compressed name table, whatever its size. */
static const char *section_name(struct image *image, uint32_t offset)
{
	size_t index = 0;
	struct section table = {0};
	if (elf_getshdrstrndx(image->elf, &index) != 0 ||
	    !gelf_getshdr(elf_getscn(image->elf, index), &table.header))
		return "";
	struct cursor names = image_section_bytes(image, &table);
	cursor_take(&names, offset);
	return cursor_text(&names);
}

static bool describe(struct image *image, Elf_Scn *handle, struct section *section)
{
	section->handle = handle;
	if (!handle || !gelf_getshdr(handle, &section->header))
		return false;
	section->name = section_name(image, section->header.sh_name);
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
	const uint8_t *bytes = header->sh_type == SHT_NOBITS
				       ? NULL
				       : image_load(image, header->sh_offset, header->sh_size);
	return cursor_over(bytes, bytes ? header->sh_size : 0);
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

bool image_address_to_offset(const struct image *image, uint64_t address, uint64_t *offset)
{
	ARRAY_EACH(segment, &image->segments) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

const GElf_Phdr *image_code_segment(const struct image *image, uint64_t address)
{
	ARRAY_EACH(segment, &image->segments)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    address - segment->p_vaddr < segment->p_memsz)
			return segment;
	return NULL;
}

void image_append_section_header(struct buffer *out, bool wide, const GElf_Shdr *header)
{
	const Elf32_Shdr narrow = {.sh_name = header->sh_name,
				   .sh_type = header->sh_type,
				   .sh_flags = (uint32_t)header->sh_flags,
				   .sh_offset = (uint32_t)header->sh_offset,
				   .sh_size = (uint32_t)header->sh_size,
				   .sh_link = header->sh_link};
	if (wide)
		buffer_append(out, header, sizeof *header);
	else
		buffer_append(out, &narrow, sizeof narrow);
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
