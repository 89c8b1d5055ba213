/* libdw inflates every debug section of a file when it opens it, knows zstd only in new versions,
 * and opens whatever path .gnu_debugaltlink names. So it gets a small ELF file built in memory,
 * with just the sections that ptop needs, already inflated. */
#include "core/symbols/debug/debug_info.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "core/base/text.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif
#define LARGEST_DEBUG_INFO_BYTES (4 * KIB * MIB)
#define LARGEST_MINI_BYTES (128 * MIB)

/* Locations, macros and name indexes are left out: they are half of the bytes. */
static const char *const PARTS[] = {"frame",    "info",        "abbrev", "str",    "line",
				    "line_str", "str_offsets", "addr",   "ranges", "rnglists"};

static bool find_part(struct image *image, const char *part, struct section *section)
{
	AUTO_FREE char *name = memory_format(".debug_%s", part);
	AUTO_FREE char *old_name = memory_format(".zdebug_%s", part);
	return image_find_section(image, name, section) ||
	       image_find_section(image, old_name, section);
}

bool debug_info_has(struct image *image, const char *part)
{
	struct section section;
	return find_part(image, part, &section);
}

static bool read_stored(struct image *image, const GElf_Shdr *header, struct buffer *out)
{
	if (!image_has_part(image, header->sh_offset, header->sh_size) ||
	    out->count + header->sh_size > LARGEST_DEBUG_INFO_BYTES)
		return false;
	ARRAY_RESERVE(out, out->count + header->sh_size);
	if (!image_copy(image, out->items + out->count, header->sh_size, header->sh_offset))
		return false;
	out->count += header->sh_size;
	return true;
}

static bool inflate_into(struct buffer *out, uint32_t method, struct cursor packed, uint64_t size)
{
	/* Debug info shrinks about five times; a thousand is the most that zlib can do. */
	if (size / 1024 > packed.left || out->count + size > LARGEST_DEBUG_INFO_BYTES)
		return false;
	ARRAY_RESERVE(out, out->count + size);
	uLongf made = size;
	if (method == ELFCOMPRESS_ZSTD)
		made = ZSTD_decompress(out->items + out->count, size, packed.next, packed.left);
	else if (method != ELFCOMPRESS_ZLIB ||
		 uncompress(out->items + out->count, &made, packed.next, packed.left) != Z_OK)
		return false;
	out->count += made == size ? size : 0;
	return made == size;
}

static bool append_part(struct buffer *out, struct image *image, const struct section *section)
{
	const bool old_style = text_starts_with(section->name, ".zdebug");
	if (!old_style && !(section->header.sh_flags & SHF_COMPRESSED))
		return read_stored(image, &section->header, out);
	CLEANUP(buffer_deinit) struct buffer stored = {0};
	if (!read_stored(image, &section->header, &stored))
		return false;
	struct cursor packed = cursor_over(stored.items, stored.count);
	if (old_style) {
		cursor_u32(&packed); /* "ZLIB" */
		const uint64_t size = __builtin_bswap64(cursor_u64(&packed));
		return inflate_into(out, ELFCOMPRESS_ZLIB, packed, size);
	}
	const uint32_t method = (uint32_t)image_word(image, &packed);
	const uint64_t size = image_word(image, &packed);
	image_word(image, &packed); /* The alignment. */
	return inflate_into(out, method, packed, size);
}

static void align(struct buffer *bytes)
{
	ARRAY_EXTEND(bytes, (bytes->count + 8) & ~(size_t)7);
}

static void append_narrow_header(struct buffer *out, const GElf_Shdr *header)
{
	const Elf32_Shdr narrow = {.sh_name = header->sh_name,
				   .sh_type = header->sh_type,
				   .sh_offset = (uint32_t)header->sh_offset,
				   .sh_size = (uint32_t)header->sh_size};
	buffer_append(out, &narrow, sizeof narrow);
}

static bool build_file(struct buffer *out, struct image *image, size_t part_count)
{
	GElf_Shdr headers[COUNT_OF(PARTS) + 2] = {0};
	uint16_t count = 1;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	ARRAY_PUSH(&names, 0);
	buffer_append(out, image->bytes, sizeof(Elf64_Ehdr));
	for (size_t part = 0; part < part_count; part++) {
		struct section section;
		const size_t offset = out->count;
		if (!find_part(image, PARTS[part], &section))
			continue;
		if (!append_part(out, image, &section))
			return false;
		headers[count++] = (GElf_Shdr){.sh_name = (uint32_t)names.count,
					       .sh_type = SHT_PROGBITS,
					       .sh_offset = offset,
					       .sh_size = out->count - offset};
		buffer_format(&names, ".debug_%s", PARTS[part]);
		ARRAY_PUSH(&names, 0);
		align(out); /* Also ends a last string that has no end. */
	}
	headers[count++] =
		(GElf_Shdr){.sh_type = SHT_STRTAB, .sh_offset = out->count, .sh_size = names.count};
	buffer_append(out, names.items, names.count);
	align(out);
	/* The segments are left behind. */
	if (image->wide)
		((Elf64_Ehdr *)(void *)out->items)->e_phnum = 0;
	else
		((Elf32_Ehdr *)(void *)out->items)->e_phnum = 0;
	image_point_at_sections(out->items, image->wide, out->count, count);
	for (size_t index = 0; index < count; index++)
		if (image->wide)
			buffer_append(out, &headers[index], sizeof *headers);
		else
			append_narrow_header(out, &headers[index]);
	return true;
}

void debug_info_init(struct debug_info *info, struct image *image, bool frames_only)
{
	*info = (struct debug_info){0};
	if (image && image_elf(image) &&
	    build_file(&info->bytes, image, frames_only ? 1 : COUNT_OF(PARTS)))
		info->elf = elf_memory((char *)info->bytes.items, info->bytes.count);
	if (info->elf)
		info->dwarf = dwarf_begin_elf(info->elf, DWARF_C_READ, NULL);
	if (!info->dwarf)
		debug_info_deinit(info);
}

void debug_info_deinit(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	elf_end(info->elf);
	buffer_deinit(&info->bytes);
	*info = (struct debug_info){0};
}

struct image *debug_info_mini(struct image *image)
{
	const struct cursor packed = image_named_bytes(image, ".gnu_debugdata");
	lzma_stream stream = LZMA_STREAM_INIT;
	if (!packed.left || lzma_stream_decoder(&stream, LARGEST_MINI_BYTES, 0) != LZMA_OK)
		return NULL;
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	stream.next_in = packed.next;
	stream.avail_in = packed.left;
	lzma_ret result = LZMA_OK;
	while (result == LZMA_OK && bytes.count < LARGEST_MINI_BYTES) {
		ARRAY_RESERVE(&bytes, bytes.count + 64 * KIB);
		stream.next_out = bytes.items + bytes.count;
		stream.avail_out = bytes.capacity - bytes.count;
		result = lzma_code(&stream, LZMA_FINISH);
		bytes.count = stream.total_out;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END ? image_of_bytes(bytes.items, bytes.count) : NULL;
}
