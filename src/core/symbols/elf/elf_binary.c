#include "core/symbols/elf/elf_binary.h"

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
	file = elf_file_for(binaries, &ELF_BINARY, &identified);
	*binaries_slot(binaries, &record->mmap) = (uintptr_t)file;
	if (file->image) {
		image_free(image);
	} else {
		file->image = image;
		file->result = result;
	}
	return file;
}

struct elf_file *elf_binary_open(struct binaries *binaries, struct record *record)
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
	struct elf_file *file = elf_file_for(binaries, &ELF_BINARY, mapping);
	if (!known || binaries->search.live)
		elf_file_open(file, record);
	return file;
}

/* What the kind's binaries share is a map from each pid to its struct elf_program. */
static struct elf_program *program_of(const struct map *programs, int32_t pid)
{
	return (struct elf_program *)map_get(programs, (uint32_t)pid);
}

static void elf_shared_deinit(void *programs)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(programs, &position, &slot);)
		free((struct elf_program *)slot.value);
	map_deinit(programs);
}

static void elf_shared_keep(void *programs)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(programs, &position, &slot);)
		binary_keep(&((struct elf_program *)slot.value)->file->binary);
}

static void elf_end_process(void *programs, int32_t pid)
{
	free(program_of(programs, pid));
	map_remove(programs, (uint32_t)pid);
}

static bool elf_complete_mmap(struct binaries *binaries, struct record *record)
{
	const struct map *programs = binaries_shared(binaries, &ELF_BINARY);
	if (mapped_path_is_anonymous(record->mmap.path))
		return remapped_text_restore(binaries, program_of(programs, record->pid), record);
	return *record->mmap.path == '/' && elf_binary_open(binaries, record);
}

/* Takes any mapping, so that each has a binary. */
static struct binary *elf_for_mmap(struct binaries *binaries, const struct record *record)
{
	if (*record->mmap.path != '/') /* [vsyscall], [uprobes]: no file has them. */
		return &elf_file_for(binaries, &ELF_BINARY, &record->mmap)->binary;
	struct record copy = *record;
	struct elf_file *file = elf_binary_open(binaries, &copy);
	uint64_t *program = map_at(binaries_shared(binaries, &ELF_BINARY), (uint32_t)record->pid);
	if (!*program)
		*program = (uintptr_t)memory_copy(&(struct elf_program){file, copy.mmap},
						  sizeof(struct elf_program));
	return &file->binary;
}

static const char *elf_problem(struct binary *binary)
{
	return *binary->path == '/' ? elf_file_problem(binary) : NULL;
}

static bool elf_is_missing(struct binary *binary)
{
	return !elf_file_of(binary);
}

static bool elf_is_doubtful(const struct binary *binary)
{
	return ((const struct elf_file *)binary)->result == SEARCH_ASSUMED;
}

const struct binary_kind ELF_BINARY = {
	.frame_kind = OBJECT_FILE,
	.shared_bytes = sizeof(struct map),
	.shared_deinit = elf_shared_deinit,
	.shared_keep = elf_shared_keep,
	.end_process = elf_end_process,
	.complete_mmap = elf_complete_mmap,
	.for_mmap = elf_for_mmap,
	.problem = elf_problem,
	.is_missing = elf_is_missing,
	.is_doubtful = elf_is_doubtful,
	ELF_FILE_FUNCTIONS,
};
