/* Some programs copy their text onto anonymous huge pages at the same addresses. The kernel then
 * reports anonymous memory, but the file's program headers still say what lies there. */
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/log.h"
#include "core/symbols/elf/elf_file.h"
#include "core/symbols/files/process_maps.h"

/* Rewrites `record` if it lies in a code segment of the file that `neighbour` maps. */
static bool restore_from(struct record *record, const struct mmap_record *neighbour,
			 const struct image *image, uint64_t huge_page_bytes)
{
	struct mmap_record *mapping = &record->mmap;
	if (!image)
		return false;
	ARRAY_EACH(mapped, &image->segments) {
		/* Segments can share a page of the file, so each that fits is tried. */
		const uint64_t lead = mapped->p_offset % (uint64_t)getpagesize();
		if (mapped->p_type != PT_LOAD ||
		    neighbour->file_offset - (mapped->p_offset - lead) >= mapped->p_filesz + lead ||
		    !(mapped->p_flags & PF_X) != !(neighbour->protection & PROT_EXEC))
			continue;
		const uint64_t address = mapping->start - neighbour->start +
					 neighbour->file_offset - mapped->p_offset +
					 mapped->p_vaddr;
		/* Either end may have been rounded out to a huge page. */
		const GElf_Phdr *code = image_code_segment(image, address);
		if (!code)
			code = image_code_segment(image, address + huge_page_bytes - 1);
		if (!code ||
		    address + mapping->length >= code->p_vaddr + code->p_memsz + huge_page_bytes)
			continue;
		const uint64_t skipped = address < code->p_vaddr ? code->p_vaddr - address : 0;
		struct mmap_record restored = *neighbour;
		restored.start = mapping->start + skipped;
		restored.length = mapping->length - skipped;
		restored.file_offset = address + skipped - code->p_vaddr + code->p_offset;
		restored.protection = mapping->protection;
		restored.flags = mapping->flags;
		*mapping = restored;
		log_line("symbols: %" PRIx64 " is remapped text of %s", mapping->start,
			 mapping->path);
		return true;
	}
	return false;
}

/* A library may have been unloaded, so only files that are still mapped on either side count. */
static bool restore_from_neighbours(struct binaries *binaries, struct record *record)
{
	CLEANUP(process_maps_deinit) struct process_maps maps = process_maps_read(record->pid);
	struct mmap_record neighbours[2] = {0};
	ARRAY_EACH(file, &maps.files)
		if (!neighbours[1].path)
			neighbours[file->start >= record->mmap.start] = *file;
	/* What lies there now is a file, so this record is out of date. */
	if (neighbours[0].start + neighbours[0].length > record->mmap.start ||
	    (neighbours[1].path && neighbours[1].start < record->mmap.start + record->mmap.length))
		return false;
	for (size_t side = 0; side < COUNT_OF(neighbours); side++) {
		struct record neighbour = *record;
		neighbour.mmap = neighbours[side];
		neighbour.time_ns = 0;
		if (!neighbour.mmap.path)
			continue;
		const struct elf_file *file = elf_open_mapped(binaries, &neighbour);
		if (restore_from(record, &neighbour.mmap, file->image, binaries->huge_page_bytes))
			return true;
	}
	return false;
}

bool remapped_text_restore(struct binaries *binaries, struct record *record)
{
	const uint64_t huge_page_bytes = binaries->huge_page_bytes;
	/* This also spares the many small mappings of a JIT a look into /proc. */
	if (!huge_page_bytes || record->mmap.start % huge_page_bytes ||
	    record->mmap.length < huge_page_bytes)
		return false;
	const struct process_binaries *process = binaries_of_process(binaries, record->pid);
	if (process->program && restore_from(record, &process->program_mapping,
					     binary_image(process->program), huge_page_bytes))
		return true;
	return binaries->search.live && restore_from_neighbours(binaries, record);
}
