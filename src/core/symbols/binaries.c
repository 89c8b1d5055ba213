/* Which binary a mapping stands for. */
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "core/base/text.h"
#include "core/symbols/parts.h"

#define DELETED " (deleted)"

/* What tells files apart. The path is part of it, since stripping a copy keeps the build-id. */
struct identity {
	uint64_t path_hash;
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
	uint8_t build_id[24];
};

static struct binary *add_binary(struct binaries *binaries, enum binary_kind kind)
{
	struct binary *binary = NEW(struct binary);
	binary->owner = binaries;
	binary->kind = kind;
	ARRAY_PUSH(&binaries->all, binary);
	return binary;
}

struct binaries *binaries_new(const struct binaries_options *options)
{
	struct binaries *binaries = NEW(struct binaries);
	search_init(&binaries->search, options);
	binaries->kallsyms = kallsyms_new(&binaries->search);
	binaries->kernel = add_binary(binaries, BINARY_KERNEL);
	int64_t huge_page_bytes = 0;
	if (file_read_number(&huge_page_bytes,
			     "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"))
		binaries->huge_page_bytes = (uint64_t)huge_page_bytes;
	return binaries;
}

void binaries_free(struct binaries *binaries)
{
	if (!binaries)
		return;
	for (size_t index = binaries->all.count; index--;)
		binary_free(binaries->all.items[index]);
	struct map_slot entry;
	for (size_t position = 0; map_next(&binaries->program_of_pid, &position, &entry);)
		free((struct program *)entry.value);
	ARRAY_FREE(&binaries->all);
	map_deinit(&binaries->binary_of_identity);
	map_deinit(&binaries->jit_of_pid);
	map_deinit(&binaries->program_of_pid);
	text_pool_deinit(&binaries->paths);
	image_free(binaries->own_vdso);
	kallsyms_free(binaries->kallsyms);
	search_deinit(&binaries->search);
	free(binaries);
}

void binaries_describe_run(struct binaries *binaries, const struct run_record *run)
{
	struct utsname here;
	if (run->huge_page_bytes)
		binaries->huge_page_bytes = run->huge_page_bytes;
	if (binaries->search.live || uname(&here) != 0)
		return;
	const bool has_release = run->kernel_release && *run->kernel_release;
	binaries->search.this_release =
		has_release && strcmp(run->kernel_release, here.release) == 0;
	binaries->search.other_host = run->host && *run->host
					      ? strcmp(run->host, here.nodename) != 0
					      : has_release && !binaries->search.this_release;
	binaries->search.users.foreign = binaries->search.other_host;
}

struct users *binaries_users(struct binaries *binaries)
{
	return &binaries->search.users;
}

static bool is_kernel(const struct record *record)
{
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	return record->pid == KERNEL_PID || mode == PERF_RECORD_MISC_KERNEL ||
	       mode == PERF_RECORD_MISC_GUEST_KERNEL;
}

bool binaries_is_anonymous(const char *path)
{
	static const char *const STARTS[] = {"//anon",         "[anon",     "[heap]", "[stack",
					     "/anon_hugepage", "/dev/zero", "/SYSV"};
	for (size_t index = 0; index < COUNT_OF(STARTS); index++)
		if (text_starts_with(path, STARTS[index]))
			return true;
	/* Recordings that perf has rewritten name the JIT map instead. */
	return !*path || (text_starts_with(path, "/tmp/perf-") && text_ends_with(path, ".map"));
}

size_t binaries_path_bytes(const char *path)
{
	return strlen(path) - (text_ends_with(path, DELETED) ? strlen(DELETED) : 0);
}

static bool is_vdso(const char *path)
{
	return text_starts_with(path, "[vdso");
}

static uint64_t *slot_of(struct binaries *binaries, const struct mmap_record *mapping)
{
	struct identity identity = {.path_hash = hash_bytes(mapping->path, strlen(mapping->path))};
	if (mapping->build_id.size) {
		memcpy(identity.build_id, mapping->build_id.bytes,
		       MIN(mapping->build_id.size, BUILD_ID_BYTES));
	} else {
		identity.device = map_pair(mapping->major, mapping->minor);
		identity.inode = mapping->inode;
		identity.generation = mapping->inode_generation;
	}
	return map_at(&binaries->binary_of_identity, hash_bytes(&identity, sizeof identity));
}

static struct binary *elf_binary(struct binaries *binaries, const struct record *record,
				 enum binary_kind kind)
{
	uint64_t *slot = slot_of(binaries, &record->mmap);
	if (!*slot) {
		struct binary *binary = add_binary(binaries, kind);
		binary->build_id = record->mmap.build_id;
		binary->file = elf_file_new(&binaries->search, record);
		*slot = (uintptr_t)binary;
	}
	return (struct binary *)*slot;
}

/* An inode keeps its number when it is overwritten, or freed and used again. */
static bool is_current(const struct binary *binary, const struct mmap_record *mapping)
{
	struct image *image = binary->file->image;
	return image &&
	       (!mapping->inode || (uint32_t)image->status.st_ino == (uint32_t)mapping->inode) &&
	       (image->from_memory || image_descriptor(image) >= 0);
}

/* Learns which file a live target's inode is, while it can still be reached. */
static struct binary *identify_live(struct binaries *binaries, struct record *record)
{
	struct binary *binary = (struct binary *)*slot_of(binaries, &record->mmap);
	if (binary && is_current(binary, &record->mmap))
		return binary;
	enum search_result result = SEARCH_MISSING;
	struct image *image = search_mapped_file(&binaries->search, record, &result);
	struct record identified = *record;
	if (image)
		identified.mmap.build_id = image->build_id;
	if (binary && (image || binary->file->image))
		*slot_of(binaries, &record->mmap) = 0;
	binary = elf_binary(binaries, &identified, BINARY_FILE);
	*slot_of(binaries, &record->mmap) = (uintptr_t)binary;
	if (binary->file->image) {
		image_free(image);
	} else {
		binary->file->image = image;
		binary->file->result = result;
	}
	return binary;
}

struct binary *binaries_file(struct binaries *binaries, struct record *record)
{
	struct mmap_record *mapping = &record->mmap;
	const size_t length = binaries_path_bytes(mapping->path);
	AUTO_FREE char *path = memory_format("%.*s", (int)length, mapping->path);
	mapping->path = binaries->latest_path = intern_text(&binaries->paths, path);
	if (binaries->search.live && !mapping->build_id.size) {
		struct binary *binary = identify_live(binaries, record);
		binary->file->pid = record->pid;
		mapping->build_id = binary->build_id;
		return binary;
	}
	const bool known = *slot_of(binaries, mapping);
	struct binary *binary = elf_binary(binaries, record, BINARY_FILE);
	if (!known || binaries->search.live)
		elf_file_open(binary->file, record);
	return binary;
}

/* The kernel gives every 64-bit process the same vdso. */
static struct image *own_vdso(struct binaries *binaries)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!binaries->own_vdso && header && header->e_ident[EI_CLASS] == ELFCLASS64)
		binaries->own_vdso = image_of_bytes(
			header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
	return binaries->own_vdso;
}

static struct binary *vdso_binary(struct binaries *binaries, struct record *record)
{
	const struct file_search *search = &binaries->search;
	struct mmap_record *mapping = &record->mmap;
	const struct image *own = own_vdso(binaries);
	const bool this_kernel = search->live || (search->this_release && !search->other_host);
	const bool is_own =
		own && mapping->start > UINT32_MAX &&
		(mapping->build_id.size ? build_id_equal(&mapping->build_id, &own->build_id)
					: this_kernel);
	/* perf gives a 32-bit process's vdso the build-id of its own. */
	if (is_own)
		mapping->build_id = own->build_id;
	else if (mapping->start <= UINT32_MAX && strcmp(mapping->path, "[vdso]") == 0)
		*mapping = (struct mmap_record){.path = "[vdso32]"};
	struct binary *binary = elf_binary(binaries, record, BINARY_VDSO);
	if (is_own && !binary->file->image) {
		binary->file->image = image_of_bytes(own->bytes, own->size);
		binary->file->result = SEARCH_FOUND;
	}
	return binary;
}

static struct binary *jit_binary(struct binaries *binaries, int32_t pid)
{
	uint64_t *slot = map_at(&binaries->jit_of_pid, (uint32_t)pid);
	if (!*slot) {
		struct binary *binary = add_binary(binaries, BINARY_JIT);
		binary->jit = jit_map_new(&binaries->search, pid);
		*slot = (uintptr_t)binary;
	}
	return (struct binary *)*slot;
}

struct binary *binaries_for_inherited_jit(struct binaries *binaries, struct binary *parent,
					  int32_t pid)
{
	struct binary *binary = jit_binary(binaries, pid);
	if (!binary->parent && binary != parent)
		binary->parent = parent;
	return binary;
}

static struct binary *kernel_binary(struct binaries *binaries, const struct mmap_record *mapping)
{
	if (text_starts_with(mapping->path, "[kernel")) {
		kallsyms_describe(binaries->kallsyms, mapping);
		binaries->kernel->build_id = mapping->build_id;
		return binaries->kernel;
	}
	struct mmap_record module = *mapping;
	module.path = intern_text(&binaries->paths, mapping->path);
	uint64_t *slot = slot_of(binaries, &(struct mmap_record){.path = module.path,
								 .inode = module.start,
								 .major = UINT32_MAX});
	if (!*slot) {
		struct binary *binary = add_binary(binaries, BINARY_KERNEL);
		binary->build_id = module.build_id;
		binary->module = module;
		*slot = (uintptr_t)binary;
	}
	return (struct binary *)*slot;
}

static void note_program(struct binaries *binaries, const struct record *record,
			 struct binary *binary)
{
	uint64_t *slot = map_at(&binaries->program_of_pid, (uint32_t)record->pid);
	if (!*slot)
		*slot = (uintptr_t)memory_copy(&(struct program){binary, record->mmap},
					       sizeof(struct program));
}

void binaries_complete_mmap(struct binaries *binaries, struct record *record)
{
	struct mmap_record *mapping = &record->mmap;
	const bool live = binaries->search.live;
	if (is_kernel(record)) {
		if (live && !mapping->build_id.size && text_starts_with(mapping->path, "[kernel"))
			mapping->build_id = kallsyms_running_build_id();
	} else if (is_vdso(mapping->path)) {
		struct record copy = *record;
		if (live)
			mapping->build_id = vdso_binary(binaries, &copy)->build_id;
	} else if (binaries_is_anonymous(mapping->path)) {
		remapped_text_restore(binaries, record);
	} else if (*mapping->path == '/') {
		binaries_file(binaries, record);
	}
}

struct binary *binaries_for_mmap(struct binaries *binaries, const struct record *record)
{
	struct record copy = *record;
	const char *path = record->mmap.path;
	if (is_kernel(record))
		return kernel_binary(binaries, &record->mmap);
	if (is_vdso(path))
		return vdso_binary(binaries, &copy);
	if (binaries_is_anonymous(path))
		return jit_binary(binaries, record->pid);
	if (*path != '/') /* [vsyscall], [uprobes]: no file has them. */
		return elf_binary(binaries, record, BINARY_FILE);
	struct binary *binary = binaries_file(binaries, &copy);
	/* Some JITs map their code twice, through a memfd: once to write and once to run. */
	if (text_starts_with(path, "/memfd:") && !binary->file->image && !binary->build_id.size)
		return jit_binary(binaries, record->pid);
	note_program(binaries, &copy, binary);
	return binary;
}

struct binary *binaries_kernel(struct binaries *binaries)
{
	return binaries->kernel;
}

void binaries_end_process(struct binaries *binaries, int32_t pid)
{
	struct binary *binary = (struct binary *)map_get(&binaries->jit_of_pid, (uint32_t)pid);
	if (binary) {
		binary->has_ended = true;
		jit_map_end(binary->jit);
	}
	free((struct program *)map_get(&binaries->program_of_pid, (uint32_t)pid));
	map_remove(&binaries->jit_of_pid, (uint32_t)pid);
	map_remove(&binaries->program_of_pid, (uint32_t)pid);
}
