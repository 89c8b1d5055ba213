#include "core/symbols/files/search.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/symbols/files/memory_image.h"

void search_init(struct file_search *search, const struct binaries_options *options)
{
	const char *cache = getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");
	*search = (struct file_search){
		.live = options->live,
		.this_kernel = options->live,
		.recorded_ns = options->recorded_ns,
		.jit_map_bytes = options->jit_map_bytes,
		.users.recorder = options->live ? geteuid() : options->recorder,
		.symfs = memory_copy_text(options->symfs ? options->symfs : ""),
		.debuginfod = options->debuginfod,
		.kallsyms_ahead = options->kallsyms_ahead};
	if (cache)
		search->cache = memory_copy_text(cache);
	else if (home)
		search->cache = memory_format("%s/.debug", home);
}

void search_deinit(struct file_search *search)
{
	free(search->symfs);
	free(search->cache);
	users_deinit(&search->users);
	ARRAY_FREE(&search->images.holding);
}

char *search_cache_path(const struct file_search *search, const struct build_id *id,
			const char *entry)
{
	const struct build_id_text hex = build_id_text(id);
	if (!search->cache || !id->size)
		return NULL;
	return memory_format("%s/.build-id/%.2s/%s%s", search->cache, hex.text, hex.text + 2,
			     entry);
}

struct image *search_open_with_id(struct file_search *search, const char *root, const char *path,
				  struct readers *readers, const struct build_id *id)
{
	struct image *image = path ? image_open(&search->images, root, path, readers) : NULL;
	if (!image)
		return NULL;
	const bool matches = build_id_equal(&image->build_id, id);
	log_line("symbols: %s%s: %s", root, path, matches ? "found" : "another build-id");
	if (matches)
		return image;
	image_free(image);
	return NULL;
}

struct image *search_by_build_id(struct file_search *search, const struct build_id *id)
{
	/* Old versions of perf keep the file itself where new ones keep a folder. */
	static const char *const ENTRIES[] = {"/elf", "/vdso", ""};
	for (size_t index = 0; index < COUNT_OF(ENTRIES); index++) {
		AUTO_FREE char *path = search_cache_path(search, id, ENTRIES[index]);
		struct image *image = search_open_with_id(search, "", path, NULL, id);
		if (image)
			return image;
	}
	const char *fetched = debuginfod_fetch(search->debuginfod, id, DEBUGINFOD_EXECUTABLE, id);
	return search_open_with_id(search, "", fetched, NULL, id);
}

/* A time since 1970 by which the file had been mapped, or 0. */
static int64_t mapped_by_ns(const struct file_search *search, const struct record *record)
{
	if (!search->live)
		return search->recorded_ns;
	const uint64_t now_ns = clock_now_ns();
	if (!record->time_ns || record->time_ns > now_ns)
		return 0;
	return (int64_t)(clock_date_ns() - (now_ns - record->time_ns));
}

/* Deleting a file moves only its ctime, and a wrong clock only its mtime. */
static bool written_after(const struct stat *status, int64_t time_ns)
{
	return time_ns && files_time_ns(status->st_mtim) > time_ns &&
	       files_time_ns(status->st_ctim) > time_ns;
}

static bool has_inode(struct image *image, const struct mmap_record *mapping)
{
	const int descriptor = image_descriptor(image);
	struct statfs system = {0};
	fstatfs(descriptor, &system);
	/* These show stat another device than the mapping has, and overlayfs other high bits. */
	if (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC)
		return (uint32_t)image->status.st_ino == (uint32_t)mapping->inode;
	if (image->status.st_ino != mapping->inode)
		return false;
	/* A rebuilt file often gets its old number back, but not its generation. */
	long generation = 0;
	if (mapping->inode_generation && ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0)
		return (uint32_t)generation == (uint32_t)mapping->inode_generation;
	return image->status.st_dev == makedev(mapping->major, mapping->minor);
}

struct search_attempt {
	struct file_search *search;
	const struct record *record;
	struct readers readers;
	struct image *image;
	enum search_result result;
};

static enum search_result check_identity(const struct search_attempt *attempt, struct image *image)
{
	const struct file_search *search = attempt->search;
	const struct mmap_record *mapping = &attempt->record->mmap;
	if (mapping->build_id.size)
		return build_id_equal(&image->build_id, &mapping->build_id) ? SEARCH_FOUND
									    : SEARCH_DIFFERENT;
	if (!search->live && *image->root)
		return SEARCH_ASSUMED; /* A copy under --symfs, which has an inode of its own. */
	if (!mapping->inode)
		return search->other_host ? SEARCH_UNPROVEN : SEARCH_ASSUMED;
	if (written_after(&image->status, mapped_by_ns(search, attempt->record)))
		return SEARCH_DIFFERENT;
	return has_inode(image, mapping) ? SEARCH_FOUND : SEARCH_DIFFERENT;
}

static enum search_result result_of_error(int cause)
{
	switch (cause) {
	case ENOEXEC:
	case EINVAL:
		return SEARCH_NOT_ELF;
	case EACCES:
		return SEARCH_DENIED;
	case EMFILE:
	case ENFILE:
		return SEARCH_EXHAUSTED;
	default:
		return SEARCH_MISSING;
	}
}

static bool try_file(struct search_attempt *attempt, const char *root, const char *path,
		     struct readers *readers)
{
	struct image *image = image_open(&attempt->search->images, root, path, readers);
	const int cause = errno;
	const enum search_result result = image ? check_identity(attempt, image)
					  : readers && readers->refused ? SEARCH_REFUSED
									: result_of_error(cause);
	attempt->result = MAX(attempt->result, result);
	if (result >= SEARCH_ASSUMED) {
		log_line("symbols: %s%s: found", root, path);
		attempt->image = image;
		return true;
	}
	log_line("symbols: %s%s: %s", root, path,
		 image ? "not the file that ran" : strerror(cause));
	image_free(image);
	return false;
}

static bool try_path(struct search_attempt *attempt, const char *root, const char *path)
{
	return try_file(attempt, root, path, &attempt->readers);
}

/* /proc's links reach a file that has no name any more. If one leads to another file, that is not
 * what the user is told. */
static bool try_link(struct search_attempt *attempt, const char *path)
{
	const enum search_result before = attempt->result;
	if (try_file(attempt, "", path, NULL))
		return true;
	attempt->result = before;
	return false;
}

/* Where the kernel gives a mapping's build-id, it leaves out the inode. */
static bool may_be_mapped(int folder, const char *name, const struct mmap_record *mapping)
{
	struct stat status;
	char target[PATH_MAX] = "";
	if (mapping->inode)
		return fstatat(folder, name, &status, 0) == 0 && status.st_ino == mapping->inode;
	return readlinkat(folder, name, target, sizeof target - 1) > 0 &&
	       text_starts_with(target, mapping->path);
}

/* Without privilege, this is the only way to all of a library that has no path. */
static bool try_descriptors(struct search_attempt *attempt, const char *process)
{
	AUTO_FREE char *folder_path = memory_format("%s/fd", process);
	DIR *folder = opendir(folder_path);
	if (!folder)
		return false;
	bool found = false;
	for (const struct dirent *entry; !found && (entry = readdir(folder));) {
		if (may_be_mapped(dirfd(folder), entry->d_name, &attempt->record->mmap)) {
			AUTO_FREE char *path = memory_format("%s/%s", folder_path, entry->d_name);
			found = try_link(attempt, path);
		}
	}
	closedir(folder);
	return found;
}

const char *search_path_in_root(const char *root, const char *path)
{
	char folder[PATH_MAX] = "";
	const ssize_t length = readlink(root, folder, sizeof folder - 1);
	return length > 1 && text_starts_with(path, folder) && path[length] == '/' ? path + length
										   : path;
}

static bool try_process(struct search_attempt *attempt, int32_t task)
{
	const struct mmap_record *mapping = &attempt->record->mmap;
	AUTO_FREE char *process = memory_format("/proc/%d", task);
	AUTO_FREE char *root = memory_format("%s/root", process);
	AUTO_FREE char *program = memory_format("%s/exe", process);
	AUTO_FREE char *mapped = memory_format("%s/map_files/%" PRIx64 "-%" PRIx64, process,
					       mapping->start, mapping->start + mapping->length);
	if (!mapping->inode && !mapping->build_id.size)
		return try_link(attempt, mapped) || try_path(attempt, root, mapping->path);
	const char *inner = search_path_in_root(root, mapping->path);
	return try_path(attempt, root, mapping->path) ||
	       (inner != mapping->path && try_path(attempt, root, inner)) ||
	       try_link(attempt, mapped) || try_link(attempt, program) ||
	       try_descriptors(attempt, process);
}

static bool try_memory(struct search_attempt *attempt, int32_t task)
{
	const struct mmap_record *mapping = &attempt->record->mmap;
	/* A JIT may map thousands of pieces of one memfd. */
	const uint64_t key = hash_number(mapping->inode) ^ (uint32_t)task;
	if (mapping->inode && attempt->search->last_without_image == key)
		return false;
	struct image *image = memory_image_read(task, mapping);
	if (!image ||
	    (mapping->build_id.size && !build_id_equal(&image->build_id, &mapping->build_id))) {
		attempt->search->last_without_image = key;
		image_free(image);
		return false;
	}
	log_line("symbols: %s: read from the memory of process %d", mapping->path, task);
	attempt->image = image;
	attempt->result = SEARCH_FOUND;
	return true;
}

static bool try_everywhere(struct search_attempt *attempt)
{
	const struct file_search *search = attempt->search;
	const struct record *record = attempt->record;
	const char *path = record->mmap.path;
	const bool provable = record->mmap.build_id.size || record->mmap.inode;
	if (*search->symfs && (try_path(attempt, search->symfs, path) ||
			       try_path(attempt, search->symfs, text_file_name(path))))
		return true;
	/* ptop's own view comes first, because that path still opens when the process has gone. */
	if (provable && try_path(attempt, "", path))
		return true;
	if (search->live && (try_process(attempt, record->pid) ||
			     (record->tid != record->pid && try_process(attempt, record->tid))))
		return true;
	if (search->live && provable &&
	    (try_memory(attempt, record->pid) ||
	     (record->tid != record->pid && try_memory(attempt, record->tid))))
		return true;
	return !provable && !*search->symfs && try_path(attempt, "", path);
}

struct image *search_mapped_file(struct file_search *search, const struct record *record,
				 enum search_result *result)
{
	struct search_attempt attempt = {
		.search = search,
		.record = record,
		.readers = users_or_anybody(&search->users, record->mmap.path, true)};
	try_everywhere(&attempt);
	readers_deinit(&attempt.readers);
	*result = attempt.result;
	return attempt.image;
}
