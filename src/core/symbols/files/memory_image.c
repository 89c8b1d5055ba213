#include "core/symbols/files/memory_image.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "core/symbols/files/process_maps.h"
#include "core/symbols/mapped_path.h"

/* Reading a page makes the target fault it in, so of a larger file only the tables are taken. */
#define LARGEST_WHOLE_BYTES (16 * MIB)
#define LARGEST_TABLE_BYTES (128 * MIB)
#define LARGEST_FILE_BYTES (2 * KIB * MIB)

enum {
	HEADER_BYTES = 4096,
	MOST_DYNAMIC_ENTRIES = 1024,
};

struct memory_copy {
	int memory;
	uint64_t bias;      /* From the linker's addresses to the process's. */
	struct image *head; /* The first page, for its segments. */
	uint8_t *bytes;
	uint64_t size;
};

/* The mapping of the same file's start, or NULL. */
static const struct mmap_record *find_header(const struct process_maps *maps,
					     const struct mmap_record *mapping)
{
	const struct mmap_record *start = NULL;
	ARRAY_EACH(file, &maps->files) {
		if (file->start > mapping->start)
			break;
		const bool same =
			mapping->inode ? file->inode == mapping->inode
				       : mapped_path_length(file->path) == strlen(mapping->path) &&
						 !strncmp(file->path, mapping->path,
							  strlen(mapping->path));
		/* With lld, several segments of a small file start on its first page. */
		if (same && !file->file_offset &&
		    (!start || start->inode != file->inode || file[-1].inode != file->inode ||
		     file[-1].file_offset))
			start = file;
		if (mapping->start - file->start < file->length)
			return same && start && start->inode == file->inode ? start : NULL;
	}
	return NULL;
}

/* The bytes from an address to the end of its segment. */
static uint64_t rest_of_segment(const struct memory_copy *copy, uint64_t address)
{
	uint64_t offset = 0;
	return image_find_address(copy->head, address, &offset);
}

/* Copies a part to its place in the file. Empty if it is not all there. */
static struct cursor fetch(struct memory_copy *copy, uint64_t address, uint64_t size)
{
	uint64_t offset = 0;
	if (size > MIN(image_find_address(copy->head, address, &offset), LARGEST_TABLE_BYTES) ||
	    !files_read_at(copy->memory, copy->bytes + offset, size, copy->bias + address))
		return cursor_over(NULL, 0);
	return cursor_over(copy->bytes + offset, size);
}

static void fetch_unwind_tables(struct memory_copy *copy, const GElf_Phdr *index)
{
	struct cursor header = fetch(copy, index->p_vaddr, index->p_filesz);
	const uint8_t encoding = (uint8_t)(cursor_u32(&header) >> 8);
	const uint64_t table = index->p_vaddr + 4 + (uint64_t)(int64_t)(int32_t)cursor_u32(&header);
	if (encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		fetch(copy, table, rest_of_segment(copy, table));
}

struct dynamic {
	uint64_t symbols;
	uint64_t names;
	uint64_t names_bytes;
	uint64_t hash;
	uint64_t gnu_hash;
};

/* glibc's loader relocates these addresses in place, and musl's does not. */
static struct dynamic read_dynamic(struct memory_copy *copy, const GElf_Phdr *segment)
{
	struct dynamic dynamic = {0};
	struct cursor entries = fetch(copy, segment->p_vaddr, segment->p_filesz);
	for (size_t count = 0; entries.left && count < MOST_DYNAMIC_ENTRIES; count++) {
		const uint64_t tag = image_word(copy->head, &entries);
		const uint64_t value = image_word(copy->head, &entries);
		const uint64_t address =
			rest_of_segment(copy, value - copy->bias) ? value - copy->bias : value;
		if (tag == DT_NULL)
			break;
		dynamic.symbols = tag == DT_SYMTAB ? address : dynamic.symbols;
		dynamic.names = tag == DT_STRTAB ? address : dynamic.names;
		dynamic.names_bytes = tag == DT_STRSZ ? value : dynamic.names_bytes;
		dynamic.hash = tag == DT_HASH ? address : dynamic.hash;
		dynamic.gnu_hash = tag == DT_GNU_HASH ? address : dynamic.gnu_hash;
	}
	return dynamic;
}

/* Only the hash tables give the count. In GNU's, the last symbol ends the highest bucket's
 * chain. */
static uint64_t count_symbols(struct memory_copy *copy, const struct dynamic *dynamic)
{
	const uint64_t word = sizeof(uint32_t);
	if (!dynamic->gnu_hash) {
		struct cursor header = fetch(copy, dynamic->hash, dynamic->hash ? 2 * word : 0);
		cursor_u32(&header);
		return cursor_u32(&header);
	}
	struct cursor header = fetch(copy, dynamic->gnu_hash, 4 * word);
	const uint64_t bucket_count = cursor_u32(&header);
	const uint64_t first_hashed = cursor_u32(&header);
	const uint64_t filter_bytes = cursor_u32(&header) * (copy->head->wide ? 2 * word : word);
	const uint64_t buckets_address = dynamic->gnu_hash + 4 * word + filter_bytes;
	uint64_t last = 0;
	for (struct cursor buckets = fetch(copy, buckets_address, bucket_count * word);
	     buckets.left;) {
		const uint32_t first = cursor_u32(&buckets);
		last = MAX(last, first);
	}
	if (last < first_hashed)
		return 0;
	const uint64_t address = buckets_address + (bucket_count + last - first_hashed) * word;
	struct cursor chain = fetch(copy, address, MIN(rest_of_segment(copy, address), 4 * KIB));
	while (chain.left && !(cursor_u32(&chain) & 1))
		last++;
	return last + 1;
}

static void fetch_symbols(struct memory_copy *copy, const GElf_Phdr *segment, struct image *image)
{
	const struct dynamic dynamic = read_dynamic(copy, segment);
	const size_t symbol_bytes = copy->head->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	const uint64_t count = count_symbols(copy, &dynamic);
	image->dynamic_names = fetch(copy, dynamic.names, dynamic.names_bytes);
	image->dynamic_symbols = fetch(copy, dynamic.symbols, count * symbol_bytes);
}

/* Sets the file's size and the bias. False if the headers ask for too much. */
static bool measure(struct memory_copy *copy, uint64_t header_address)
{
	ARRAY_EACH(segment, &copy->head->segments) {
		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_offset > LARGEST_FILE_BYTES ||
		    segment->p_filesz > LARGEST_FILE_BYTES)
			return false;
		if (!copy->size)
			copy->bias = header_address - (segment->p_vaddr - segment->p_offset);
		copy->size = MAX(copy->size, segment->p_offset + segment->p_filesz);
	}
	copy->size = MAX(copy->size, HEADER_BYTES);
	return true;
}

static struct image *rebuild(struct memory_copy *copy)
{
	struct image *image = image_blank(copy->size);
	if (!image)
		return NULL;
	copy->bytes = image->bytes;
	memcpy(copy->bytes, copy->head->bytes, HEADER_BYTES);
	image->lacks_code = copy->size > LARGEST_WHOLE_BYTES;
	const GElf_Phdr *dynamic = NULL;
	const GElf_Phdr *unwind_index = NULL;
	ARRAY_EACH(segment, &copy->head->segments) {
		const bool is_read_only = segment->p_type == PT_LOAD && !(segment->p_flags & PF_W);
		if (is_read_only && !image->lacks_code && segment->p_filesz)
			image->lacks_code = !fetch(copy, segment->p_vaddr, segment->p_filesz).left;
		if (segment->p_type == PT_NOTE)
			fetch(copy, segment->p_vaddr, MIN(segment->p_filesz, HEADER_BYTES));
		dynamic = segment->p_type == PT_DYNAMIC ? segment : dynamic;
		unwind_index = segment->p_type == PT_GNU_EH_FRAME ? segment : unwind_index;
	}
	if (unwind_index)
		fetch_unwind_tables(copy, unwind_index);
	if (dynamic)
		fetch_symbols(copy, dynamic, image);
	/* The loader maps no section headers. */
	image_point_at_sections(copy->bytes, copy->head->wide, 0, 0);
	return image_identify(image);
}

/* A program that unpacks a library, or that prints its own backtraces, may have all of the file
 * mapped as data. That has the symbols that the loader leaves out. */
static struct image *copy_whole_file(const struct memory_copy *copy,
				     const struct process_maps *maps,
				     const struct mmap_record *start)
{
	/* Section headers come last in a file. */
	const struct image_tables *tables = &copy->head->tables;
	if (!tables->sections_bytes || tables->sections_offset > LARGEST_TABLE_BYTES)
		return NULL;
	const uint64_t size = tables->sections_offset + tables->sections_bytes;
	ARRAY_EACH(file, &maps->files) {
		if (file->inode != start->inode || file->major != start->major ||
		    file->minor != start->minor || file->file_offset || file->length < size ||
		    file->protection & PROT_EXEC)
			continue;
		struct image *image = image_blank(size);
		if (image && files_read_at(copy->memory, image->bytes, size, file->start))
			return image_identify(image);
		image_free(image);
	}
	return NULL;
}

struct image *memory_image_read(int32_t pid, const struct mmap_record *mapping)
{
	AUTO_FREE char *path = memory_format("/proc/%d/mem", pid);
	AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return NULL;
	CLEANUP(process_maps_deinit) struct process_maps maps = process_maps_read(pid);
	const struct mmap_record *start = find_header(&maps, mapping);
	uint8_t header[HEADER_BYTES];
	if (!start || !files_read_at(memory, header, sizeof header, start->start))
		return NULL;
	struct memory_copy copy = {.memory = memory, .head = image_of_bytes(header, sizeof header)};
	struct image *image = copy.head ? copy_whole_file(&copy, &maps, start) : NULL;
	if (!image && copy.head && measure(&copy, start->start))
		image = rebuild(&copy);
	image_free(copy.head);
	if (!image)
		return NULL;
	image->from_memory = true;
	image->status.st_ino = mapping->inode;
	return image;
}
