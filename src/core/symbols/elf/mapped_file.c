/* Which ELF file a mapping stands for. */
#include "core/symbols/elf/elf_file.h"
#include "core/symbols/mapped_path.h"

/* An inode keeps its number when it is overwritten, or freed and used again. */
static bool is_current(const struct elf_file *file, const struct mmap_record *mapping)
{
	struct image *image = file->image;
	return image &&
	       (!mapping->inode || (uint32_t)image->status.st_ino == (uint32_t)mapping->inode) &&
	       (image->from_memory || image_descriptor(image) >= 0);
}

/* Learns which file a live target's inode is, while it can still be reached. */
static struct elf_file *identify_live(struct binaries *binaries, const struct record *record)
{
	struct elf_file *file = (struct elf_file *)*binaries_slot(binaries, &record->mmap);
	if (file && is_current(file, &record->mmap))
		return file;
	enum search_result result = SEARCH_MISSING;
	struct image *image = search_mapped_file(&binaries->search, record, &result);
	struct mmap_record identified = record->mmap;
	if (image)
		identified.build_id = image->build_id;
	if (file && (image || file->image))
		*binaries_slot(binaries, &record->mmap) = 0;
	file = elf_file_for(binaries, &identified);
	*binaries_slot(binaries, &record->mmap) = (uintptr_t)file;
	if (file->image) {
		image_free(image);
	} else {
		file->image = image;
		file->result = result;
	}
	return file;
}

struct elf_file *elf_open_mapped(struct binaries *binaries, struct record *record)
{
	struct mmap_record *mapping = &record->mmap;
	const size_t length = mapped_path_length(mapping->path);
	AUTO_FREE char *path = memory_format("%.*s", (int)length, mapping->path);
	mapping->path = binaries->latest_path = intern_text(&binaries->paths, path);
	if (binaries->search.live && !mapping->build_id.size) {
		struct elf_file *file = identify_live(binaries, record);
		file->pid = record->pid;
		mapping->build_id = file->binary.build_id;
		return file;
	}
	const bool known = *binaries_slot(binaries, mapping);
	struct elf_file *file = elf_file_for(binaries, mapping);
	if (known && !binaries->search.live)
		return file;
	file->pid = record->pid;
	if (!file->image)
		file->image = search_mapped_file(&binaries->search, record, &file->result);
	return file;
}

bool elf_complete_mmap(struct binaries *binaries, struct record *record)
{
	if (mapped_path_is_anonymous(record->mmap.path))
		return remapped_text_restore(binaries, record);
	return *record->mmap.path == '/' && elf_open_mapped(binaries, record);
}

/* Takes any mapping, so that each has a binary. */
struct binary *elf_for_mmap(struct binaries *binaries, const struct record *record)
{
	if (*record->mmap.path != '/') /* [vsyscall], [uprobes]: no file has them. */
		return &elf_file_for(binaries, &record->mmap)->binary;
	struct record copy = *record;
	struct elf_file *file = elf_open_mapped(binaries, &copy);
	struct process_binaries *process = binaries_of_process(binaries, record->pid);
	if (!process->program) {
		process->program = &file->binary;
		process->program_mapping = copy.mmap;
	}
	return &file->binary;
}
