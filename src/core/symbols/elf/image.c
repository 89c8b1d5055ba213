#include "core/symbols/elf/image.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* A sparse file can claim any size for nothing, so what it may ask for has limits. */
#define LARGEST_IMAGE_BYTES (64 * KIB * MIB)
#define LARGEST_PART_BYTES (512 * MIB)
#define LARGE_PART_BYTES (32 * MIB)

enum {
	BLOCK_BYTES = 4096,
	MOST_SEGMENTS = 512,
	MOST_DESCRIPTORS = 4096,
};

static void close_descriptor(struct image *image)
{
	if (image->descriptor >= 0)
		ARRAY_KEEP_IF(held, &image->pool->holding, *held != image);
	file_close(&image->descriptor);
}

/* Spares, if it can, a file that might not open again: a deleted one, or one in a container. */
static void close_oldest_descriptor(struct image_pool *pool)
{
	for (size_t index = 0; index < pool->holding.count / 2; index++) {
		struct image *image = pool->holding.items[index];
		struct stat now;
		if (!*image->root && stat(image->path, &now) == 0 && now.st_nlink &&
		    files_same_inode(&image->status, &now)) {
			close_descriptor(image);
			return;
		}
	}
	close_descriptor(pool->holding.items[pool->holding.count / 2]);
}

static bool open_descriptor(struct image *image, struct readers *readers, struct stat *status)
{
	struct image_pool *pool = image->pool;
	struct rlimit limit = {0};
	getrlimit(RLIMIT_NOFILE, &limit);
	if (pool->holding.count > MIN(limit.rlim_cur / 4, MOST_DESCRIPTORS))
		close_oldest_descriptor(pool);
	while ((image->descriptor = readers ? access_open(image->root, image->path, readers, status)
					    : files_open(image->root, image->path, status)) < 0) {
		if ((errno != EMFILE && errno != ENFILE) || !pool->holding.count)
			return false;
		close_oldest_descriptor(pool);
	}
	ARRAY_PUSH(&pool->holding, image);
	return true;
}

static bool read_directly(const struct image *image, void *bytes, size_t size, uint64_t offset)
{
	if (offset > image->size || size > image->size - offset)
		return false;
	if (image->path)
		return files_read_at(image->descriptor, bytes, size, offset);
	memcpy(bytes, image->bytes + offset, size);
	return true;
}

static struct build_id read_build_id(const struct image *image)
{
	struct build_id id = {0};
	ARRAY_EACH(segment, &image->segments) {
		uint8_t notes[BLOCK_BYTES];
		const size_t size = MIN(segment->p_filesz, sizeof notes);
		if (!id.size && segment->p_type == PT_NOTE &&
		    read_directly(image, notes, size, segment->p_offset))
			id = build_id_in_notes(cursor_over(notes, size));
	}
	return id;
}

/* A file that was only touched, or replaced by an equal one, still has its size and build-id. */
static bool is_intact(struct image *image)
{
	struct stat now;
	if (fstat(image->descriptor, &now) != 0)
		return false;
	if (files_unchanged(&image->status, &now))
		return true;
	if (image->access_checked && !files_same_inode(&image->status, &now))
		return false;
	const struct build_id id = read_build_id(image);
	return now.st_size == image->status.st_size && build_id_equal(&id, &image->build_id);
}

int image_descriptor(struct image *image)
{
	struct stat status;
	if (!image->path || (image->descriptor < 0 && !open_descriptor(image, NULL, &status)))
		return -1;
	if (!is_intact(image))
		close_descriptor(image);
	return image->descriptor;
}

static void decode_header(struct image *image, const uint8_t *bytes)
{
	struct cursor cursor = cursor_over(bytes, sizeof(Elf64_Ehdr));
	struct image_tables *tables = &image->tables;
	const bool wide = image->wide = bytes[EI_CLASS] == ELFCLASS64;
	cursor_take(&cursor, offsetof(Elf64_Ehdr, e_machine));
	image->machine = cursor_u16(&cursor);
	cursor_u32(&cursor); /* e_version */
	image->entry_address = image_word(image, &cursor);
	tables->segments_offset = image_word(image, &cursor);
	tables->sections_offset = image_word(image, &cursor);
	cursor_u64(&cursor); /* e_flags, e_ehsize, e_phentsize */
	tables->segments_bytes =
		cursor_u16(&cursor) * (wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	cursor_u16(&cursor); /* e_shentsize */
	tables->sections_bytes =
		cursor_u16(&cursor) * (wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
}

static GElf_Phdr decode_segment(const struct image *image, struct cursor *cursor)
{
	GElf_Phdr segment = {.p_type = cursor_u32(cursor)};
	if (image->wide)
		segment.p_flags = cursor_u32(cursor);
	segment.p_offset = image_word(image, cursor);
	segment.p_vaddr = image_word(image, cursor);
	segment.p_paddr = image_word(image, cursor);
	segment.p_filesz = image_word(image, cursor);
	segment.p_memsz = image_word(image, cursor);
	if (!image->wide)
		segment.p_flags = cursor_u32(cursor);
	segment.p_align = image_word(image, cursor);
	return segment;
}

/* Reads no more than it takes to identify the file: most mapped files are never sampled. */
static bool identify(struct image *image)
{
	uint8_t start[sizeof(Elf64_Ehdr)];
	if (!read_directly(image, start, sizeof start, 0) || memcmp(start, ELFMAG, SELFMAG) != 0 ||
	    start[EI_DATA] != ELFDATA2LSB ||
	    (start[EI_CLASS] != ELFCLASS32 && start[EI_CLASS] != ELFCLASS64))
		return false;
	decode_header(image, start);
	uint8_t table[MOST_SEGMENTS * sizeof(Elf64_Phdr)];
	const size_t size = image->tables.segments_bytes;
	if (size > sizeof table ||
	    !read_directly(image, table, size, image->tables.segments_offset))
		return false;
	for (struct cursor cursor = cursor_over(table, size); cursor.left;)
		ARRAY_PUSH(&image->segments, decode_segment(image, &cursor));
	image->build_id = read_build_id(image);
	if (!image->build_id.size)
		image->build_id = build_id_in_notes(image_named_bytes(image, ".note.gnu.build-id"));
	return true;
}

static struct image *fail(struct image *image, int cause)
{
	image_free(image);
	errno = cause;
	return NULL;
}

static bool reserve(struct image *image)
{
	if (image->bytes)
		return true;
	/* Costs address space only. The spare block ends any text that runs off the end. */
	void *bytes = mmap(NULL, image->size + BLOCK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (bytes == MAP_FAILED)
		return memory_check_errno();
	madvise(bytes, image->size, MADV_NOHUGEPAGE);
	image->bytes = bytes;
	image->loaded = memory_zeroed(image->size / BLOCK_BYTES / 8 + 1, 1);
	return true;
}

struct image *image_identify(struct image *image)
{
	return identify(image) ? image : fail(image, ENOEXEC);
}

struct image *image_open(struct image_pool *pool, const char *root, const char *path,
			 struct readers *readers)
{
	struct image *image = NEW(struct image);
	image->pool = pool;
	image->root = memory_copy_text(root);
	image->path = memory_copy_text(path);
	image->access_checked = readers && readers->all.count;
	if (!open_descriptor(image, readers, &image->status))
		return fail(image, errno);
	image->size = MIN((uint64_t)image->status.st_size, LARGEST_IMAGE_BYTES);
	return image_identify(image);
}

struct image *image_blank(size_t size)
{
	struct image *image = NEW(struct image);
	image->descriptor = -1;
	image->size = size;
	return reserve(image) ? image : fail(image, errno);
}

struct image *image_of_bytes(const void *bytes, size_t size)
{
	struct image *image = image_blank(size);
	if (!image)
		return NULL;
	memcpy(image->bytes, bytes, size);
	return image_identify(image);
}

static void free_bytes(struct image *image)
{
	elf_end(image->elf);
	if (image->bytes)
		munmap(image->bytes, image->size + BLOCK_BYTES);
	free(image->loaded);
	image->elf = NULL;
	image->elf_tried = false;
	image->section_names = (struct cursor){0};
	image->bytes = image->loaded = NULL;
	image->loaded_bytes = 0;
}

void image_unload(struct image *image)
{
	if (image && image->path)
		free_bytes(image);
}

void image_free(struct image *image)
{
	if (!image)
		return;
	close_descriptor(image);
	free_bytes(image);
	ARRAY_FREE(&image->segments);
	free(image->root);
	free(image->path);
	free(image);
}

bool image_has_part(struct image *image, uint64_t offset, uint64_t size)
{
	if (offset > image->size || size > image->size - offset)
		return false;
	if (size < LARGE_PART_BYTES || image->descriptor < 0)
		return true;
	const off_t hole = lseek(image->descriptor, (off_t)offset, SEEK_HOLE);
	return hole < 0 || (uint64_t)hole >= offset + size;
}

bool image_copy(struct image *image, void *bytes, size_t size, uint64_t offset)
{
	if (!image->path)
		return read_directly(image, bytes, size, offset);
	return (image->descriptor >= 0 || image_descriptor(image) >= 0) &&
	       read_directly(image, bytes, size, offset) && is_intact(image);
}

static bool is_loaded(const struct image *image, uint64_t block)
{
	return image->loaded[block / 8] >> (block % 8) & 1;
}

static bool load_blocks(struct image *image, uint64_t first, uint64_t end)
{
	const uint64_t offset = first * BLOCK_BYTES;
	const uint64_t size = MIN(end * BLOCK_BYTES, image->size) - offset;
#ifdef MADV_POPULATE_WRITE
	if (end - first > 4)
		madvise(image->bytes + offset, size, MADV_POPULATE_WRITE);
#endif
	if (!image_copy(image, image->bytes + offset, size, offset)) {
		memset(image->bytes + offset, 0, size);
		return false;
	}
	image->loaded_bytes += (end - first) * BLOCK_BYTES;
	for (uint64_t block = first; block < end; block++)
		image->loaded[block / 8] |= (uint8_t)(1U << (block % 8));
	return true;
}

struct cursor image_load(struct image *image, uint64_t offset, uint64_t size)
{
	if (size > LARGEST_PART_BYTES || !image_has_part(image, offset, size) || !reserve(image))
		return cursor_over(NULL, 0);
	const uint64_t end = image->path ? (offset + size + BLOCK_BYTES - 1) / BLOCK_BYTES : 0;
	for (uint64_t block = offset / BLOCK_BYTES; block < end; block++) {
		const uint64_t first = block;
		while (block < end && !is_loaded(image, block))
			block++;
		if (block > first && (image->lost || !load_blocks(image, first, block))) {
			image->lost = true;
			return cursor_over(NULL, 0);
		}
	}
	return cursor_over(image->bytes + offset, size);
}

Elf *image_elf(struct image *image)
{
	if (image->elf_tried)
		return image->elf;
	image->elf_tried = true;
	if (!image_load(image, 0, sizeof(Elf64_Ehdr)).left)
		return NULL;
	/* The checks must be of the very bytes that libelf will see. */
	decode_header(image, image->bytes);
	const struct image_tables *tables = &image->tables;
	image_load(image, tables->segments_offset, tables->segments_bytes);
	/* A program runs without its section table, so a broken one is dropped. */
	if (!image_load(image, tables->sections_offset, tables->sections_bytes).left)
		image_point_at_sections(image->bytes, image->wide, 0, 0);
	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)image->bytes, image->size);
	size_t names = 0;
	struct section section = {0};
	if (image->elf && elf_getshdrstrndx(image->elf, &names) == 0 &&
	    gelf_getshdr(elf_getscn(image->elf, names), &section.header))
		image->section_names = image_section_bytes(image, &section);
	return image->elf;
}
