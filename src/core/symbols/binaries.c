/* The set of all binaries: offers each mapping to the kinds, and frees what is no longer used. */
#include <sys/utsname.h>

#include "core/symbols/kind.h"

#define LIST_KIND(kind) &(kind),
static const struct binary_kind *const KINDS[] = {BINARY_KINDS(LIST_KIND)};

/* What tells files apart. The path is part of it, since stripping a copy keeps the build-id. */
struct identity {
	uint64_t path_hash;
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
	uint8_t build_id[24];
};

struct binaries *binaries_new(const struct binaries_options *options)
{
	struct binaries *binaries = NEW(struct binaries);
	search_init(&binaries->search, options);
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
	map_free_all(&binaries->process_of_pid);
	ARRAY_FREE(&binaries->all);
	map_deinit(&binaries->binary_of_identity);
	text_pool_deinit(&binaries->paths);
	search_deinit(&binaries->search);
	free(binaries);
}

void binaries_describe_run(struct binaries *binaries, const struct run_record *run)
{
	struct utsname here;
	if (run->huge_page_bytes)
		binaries->huge_page_bytes = run->huge_page_bytes;
	struct file_search *search = &binaries->search;
	if (search->live || uname(&here) != 0)
		return;
	const bool has_release = run->kernel_release && *run->kernel_release;
	const bool this_release = has_release && strcmp(run->kernel_release, here.release) == 0;
	search->other_host = run->host && *run->host ? strcmp(run->host, here.nodename) != 0
						     : has_release && !this_release;
	search->this_kernel = this_release && !search->other_host;
	search->users.foreign = search->other_host;
}

bool binaries_next_download(struct binaries *binaries, struct build_id *id)
{
	return debuginfod_next_arrival(binaries->search.debuginfod,
				       &binaries->search.downloads_seen, id);
}

struct users *binaries_users(struct binaries *binaries)
{
	return &binaries->search.users;
}

struct process_binaries *binaries_of_process(struct binaries *binaries, int32_t pid)
{
	uint64_t *slot = map_at(&binaries->process_of_pid, (uint32_t)pid);
	*slot = *slot ?: (uintptr_t)NEW(struct process_binaries);
	return map_pointer(*slot);
}

void *binaries_add(struct binaries *binaries, const struct binary_kind *kind, size_t size)
{
	struct binary *binary = memory_zeroed(1, size);
	*binary = (struct binary){.kind = kind, .owner = binaries, .frame_kind = kind->frame_kind};
	ARRAY_PUSH(&binaries->all, binary);
	return binary;
}

uint64_t *binaries_slot(struct binaries *binaries, const struct mmap_record *mapping)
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

void *binaries_intern(struct binaries *binaries, const struct mmap_record *mapping,
		      const struct binary_kind *kind, size_t size)
{
	uint64_t *slot = binaries_slot(binaries, mapping);
	if (!*slot) {
		struct binary *binary = binaries_add(binaries, kind, size);
		binary->path = intern_text(&binaries->paths, mapping->path);
		binary->build_id = mapping->build_id;
		*slot = (uintptr_t)binary;
	}
	return map_pointer(*slot);
}

void binaries_complete_mmap(struct binaries *binaries, struct record *record)
{
	for (size_t index = 0; index < COUNT_OF(KINDS); index++)
		if (KINDS[index]->complete_mmap && KINDS[index]->complete_mmap(binaries, record))
			return;
}

struct binary *binaries_for_mmap(struct binaries *binaries, const struct record *record)
{
	struct binary *binary = NULL;
	for (size_t index = 0; !binary && index < COUNT_OF(KINDS); index++)
		if (KINDS[index]->for_mmap)
			binary = KINDS[index]->for_mmap(binaries, record);
	return binary;
}

void binaries_end_process(struct binaries *binaries, int32_t pid)
{
	AUTO_FREE struct process_binaries *process = binaries_of_process(binaries, pid);
	map_remove(&binaries->process_of_pid, (uint32_t)pid);
	if (process->anonymous && process->anonymous->kind->end_process)
		process->anonymous->kind->end_process(process->anonymous);
}

static void sweep_identities(struct binaries *binaries)
{
	struct map kept = {0};
	struct map_slot slot;
	for (size_t position = 0; map_next(&binaries->binary_of_identity, &position, &slot);)
		if (((const struct binary *)slot.value)->kept)
			*map_at(&kept, slot.key) = slot.value;
	map_deinit(&binaries->binary_of_identity);
	binaries->binary_of_identity = kept;
}

void binaries_sweep(struct binaries *binaries)
{
	binary_keep(binaries->kernel);
	struct map_slot entry;
	for (size_t position = 0; map_next(&binaries->process_of_pid, &position, &entry);) {
		const struct process_binaries *process = map_pointer(entry.value);
		binary_keep(process->anonymous);
		binary_keep(process->program);
	}
	sweep_identities(binaries);
	CLEANUP(map_deinit) struct map paths = {0};
	text_mark(&paths, binaries->latest_path);
	size_t count = 0;
	ARRAY_EACH(slot, &binaries->all) {
		struct binary *binary = *slot;
		if (!binary->kept) {
			binary_free(binary);
			continue;
		}
		binary->kept = false;
		binaries->all.items[count++] = binary;
		text_mark(&paths, binary->path);
	}
	binaries->all.count = count;
	text_pool_sweep(&binaries->paths, &paths);
	users_sweep(&binaries->search.users, &binaries->paths);
}
