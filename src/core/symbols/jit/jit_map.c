/* All the anonymous code of one process, named by its /tmp/perf-PID.map as that grows. The process
 * owns the file and ptop may be root, so nothing but a plain file of that process's user is read.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/symbols/elf/elf_file.h"
#include "core/symbols/jit/jit_table.h"
#include "core/symbols/mapped_path.h"
#include "core/symbols/text_lines.h"

/* Of a map that is further ahead than this, only the newest part is read. */
#define LARGEST_READ_BYTES (256 * MIB)
#define INSPECTION_PAUSE_NS (250 * NS_PER_MS)

enum {
	CHUNK_BYTES = 65536,
	TAIL_BYTES = 64,
};

struct jit_map {
	struct binary binary; /* Its parent is the map that a forked process started with. */
	const struct file_search *search;
	int32_t pid;
	char name[32];      /* With the pid as the process sees it. */
	int folder;         /* The process's /tmp if that is not ptop's; otherwise -1. */
	uid_t owner;        /* ptop's own user if the process's is unknown. */
	int64_t started_ns; /* Since 1970; 0 if unknown. */
	uint64_t inspected_ns;

	struct jit_table table;
	struct stat status; /* At the last reading. */
	uint64_t position;
	uint8_t tail[TAIL_BYTES]; /* The bytes before `position`, to tell growth from a rewrite. */
	bool has_partial_line;
	bool skipped;

	bool in_use;
	bool had_entries;
	bool lacked_names;
	uint32_t changes;
	bool ended;
	const char *refusal;
};

static int64_t start_time_ns(int32_t pid)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	file_read(&contents, "/proc/%d/stat", pid);
	const char *field = strrchr(buffer_text(&contents), ')');
	for (int number = 2; field && number < 22; number++)
		field = strchr(field + 1, ' ');
	struct timespec uptime;
	if (!field || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
		return 0;
	const int64_t tick_ns = (int64_t)NS_PER_S / sysconf(_SC_CLK_TCK);
	return (int64_t)clock_date_ns() - files_time_ns(uptime) +
	       strtoll(field, NULL, 10) * tick_ns;
}

/* The last number on a line of /proc/PID/status. */
static long last_number(const char *status, const char *key, long otherwise)
{
	const char *line = strstr(status, key);
	const char *tab = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;
	return tab ? strtol(tab, NULL, 10) : otherwise;
}

static void inspect_process(struct jit_map *map)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	map->inspected_ns = clock_now_ns();
	if (!file_read(&contents, "/proc/%d/status", map->pid))
		return;
	const char *status = buffer_text(&contents);
	const long inner_pid = last_number(status, "\nNSpid:", map->pid);
	snprintf(map->name, sizeof map->name, "perf-%ld.map", inner_pid);
	map->owner = (uid_t)last_number(status, "\nUid:", map->owner);
	map->started_ns = start_time_ns(map->pid);

	AUTO_FREE char *root = memory_format("/proc/%d/root", map->pid);
	const int folder = files_resolve(root, "/tmp");
	struct stat theirs;
	struct stat ours;
	if (folder < 0)
		return;
	file_close(&map->folder);
	map->folder = folder;
	if (fstat(folder, &theirs) == 0 && stat("/tmp", &ours) == 0 &&
	    files_same_inode(&theirs, &ours))
		file_close(&map->folder);
}

/* For a live process, notes at once what cannot be learnt after it has gone. */
static struct binary *map_of_process(struct binaries *binaries, int32_t pid)
{
	struct process_binaries *process = binaries_of_process(binaries, pid);
	const struct file_search *search = &binaries->search;
	if (process->anonymous)
		return process->anonymous;
	struct jit_map *map = binaries_add(binaries, &JIT_BINARY, sizeof *map);
	*map = (struct jit_map){map->binary, search, pid, .folder = -1, .owner = geteuid()};
	map->binary.name = "[jit]";
	map->binary.running = true;
	map->table.limit_bytes = search->jit_map_bytes;
	snprintf(map->name, sizeof map->name, "perf-%d.map", pid);
	if (search->live)
		inspect_process(map);
	else if (*search->symfs)
		map->folder = files_resolve(search->symfs, "/tmp");
	return process->anonymous = &map->binary;
}

static struct binary *jit_for_mmap(struct binaries *binaries, const struct record *record)
{
	/* Some JITs map their code twice, through a memfd: once to write and once to run. */
	struct record copy = *record;
	const struct elf_file *memfd = text_starts_with(record->mmap.path, "/memfd:")
					       ? elf_open_mapped(binaries, &copy)
					       : NULL;
	const bool is_jit = memfd ? !memfd->image && !memfd->binary.build_id.size
				  : mapped_path_is_anonymous(record->mmap.path);
	return is_jit ? map_of_process(binaries, record->pid) : NULL;
}

static struct binary *jit_for_child(struct binary *parent, int32_t pid)
{
	struct binary *binary = map_of_process(parent->owner, pid);
	if (!binary->parent && binary != parent)
		binary->parent = parent;
	return binary;
}

static void jit_deinit(struct binary *binary)
{
	struct jit_map *map = (struct jit_map *)binary;
	file_close(&map->folder);
	jit_table_deinit(&map->table);
}

static bool has_trusted_owner(const struct jit_map *map, const struct stat *status)
{
	return status->st_uid == 0 || status->st_uid == map->owner || status->st_uid == geteuid();
}

/* In a mount namespace of its own, a process can put any of root's files in the map's place. */
static bool is_open_to_target(const struct jit_map *map, int resolved, const struct stat *status)
{
	CLEANUP(readers_deinit) struct readers readers = {0};
	if (map->search->live)
		readers_add(&readers, (struct reader){.uid = map->owner});
	else
		users_add_known(&map->search->users, "//anon", false, &readers);
	return access_permits(&readers, resolved, status);
}

static const char *refusal_of(const struct jit_map *map, int resolved, const struct stat *status)
{
	if (!S_ISREG(status->st_mode) || status->st_nlink > 1)
		return "is a link or a special file, which ptop does not read";
	if (!has_trusted_owner(map, status) && (map->search->live || map->folder < 0))
		return "belongs to another user";
	if (!is_open_to_target(map, resolved, status))
		return "is closed to the user who owns the target";
	/* File times and start times are only as fine as a timer tick. */
	if (files_time_ns(status->st_mtim) < map->started_ns - 20 * (int64_t)NS_PER_MS)
		return "was left by an earlier process with the same pid";
	if (map->search->other_host && map->folder < 0)
		return "is not from the machine that made the recording";
	return NULL;
}

/* Returns an O_PATH descriptor for a map that may be read, or -1. */
static int find_map(struct jit_map *map, struct stat *status)
{
	AUTO_FREE char *path = memory_format("%s%s", map->folder < 0 ? "/tmp/" : "", map->name);
	int resolved = openat(map->folder < 0 ? AT_FDCWD : map->folder, path,
			      O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (resolved < 0 || fstat(resolved, status) != 0 ||
	    (map->refusal = refusal_of(map, resolved, status)))
		file_close(&resolved);
	return resolved;
}

static bool read_tail(const struct jit_map *map, int descriptor, uint8_t tail[TAIL_BYTES])
{
	const size_t size = MIN(map->position, TAIL_BYTES);
	memset(tail, 0, TAIL_BYTES);
	return files_read_at(descriptor, tail, size, map->position - size);
}

/* Java writes its whole map anew each time that it is asked. */
static bool was_rewritten(const struct jit_map *map, int descriptor, const struct stat *status)
{
	uint8_t tail[TAIL_BYTES];
	return !files_same_inode(&map->status, status) || status->st_size <= map->status.st_size ||
	       !read_tail(map, descriptor, tail) || memcmp(tail, map->tail, TAIL_BYTES) != 0;
}

/* A last line without its newline may be half written, so it counts only if `at_rest`: the file
 * has stopped growing. */
static void read_lines(struct jit_map *map, int descriptor, uint64_t end, bool at_rest)
{
	AUTO_FREE uint8_t *chunk = memory_resize(NULL, CHUNK_BYTES, 1);
	bool inside_line = false;
	map->has_partial_line = false;
	for (uint64_t budget = LARGEST_READ_BYTES; map->position < end;) {
		const off_t data = lseek(descriptor, (off_t)map->position, SEEK_DATA);
		if (data < 0 && errno == ENXIO)
			break;
		map->position = MIN(MAX(map->position, (uint64_t)MAX(data, 0)), end);
		if (budget < CHUNK_BYTES && end - map->position > LARGEST_READ_BYTES) {
			map->position = end - LARGEST_READ_BYTES;
			map->skipped = inside_line = true;
		}
		const size_t size = MIN(end - map->position, CHUNK_BYTES);
		if (!files_read_at(descriptor, chunk, size, map->position))
			break;
		budget -= MIN(budget, size);
		struct cursor text = cursor_over(chunk, size);
		for (struct cursor line; text_lines_next(&text, &line); inside_line = false)
			if (!inside_line)
				jit_table_add_line(&map->table, line);
		map->position += size - text.left;
		if (text.left == CHUNK_BYTES) {
			if (!inside_line)
				jit_table_add_line(&map->table, text);
			map->position += CHUNK_BYTES;
			inside_line = chunk[CHUNK_BYTES - 1] != 0; /* Zeroes are a hole. */
		} else if (size < CHUNK_BYTES) {
			if (at_rest && !inside_line)
				jit_table_add_line(&map->table, text);
			map->has_partial_line = text.left && !at_rest;
			break;
		}
	}
}

static void read_map(struct jit_map *map, bool last_time)
{
	struct stat status;
	AUTO_CLOSE int resolved = map->ended ? -1 : find_map(map, &status);
	if (resolved < 0)
		return;
	const bool unchanged = files_unchanged(&map->status, &status);
	if (unchanged && !map->has_partial_line)
		return;
	AUTO_CLOSE int descriptor = files_open_resolved(resolved, &status);
	if (descriptor < 0) {
		map->refusal = "cannot be opened";
		return;
	}
	if (!unchanged && was_rewritten(map, descriptor, &status))
		map->position = 0;
	map->status = status;
	read_lines(map, descriptor, (uint64_t)status.st_size, unchanged || last_time);
	read_tail(map, descriptor, map->tail);
	map->changes += jit_table_commit(&map->table);
	map->had_entries |= map->table.entries.count != 0;
	log_line("symbols: /tmp/%s: %zu entries", map->name, map->table.entries.count);
}

static bool find_in(struct binary *binary, uint64_t address, struct symbol *symbol)
{
	struct jit_map *map = (struct jit_map *)binary;
	if (!map->in_use)
		read_map(map, !map->search->live);
	map->in_use = true;
	const bool found = jit_table_find(&map->table, address, symbol);
	map->lacked_names |= !found;
	return found;
}

static bool jit_symbol(struct binary *binary, uint64_t address, struct symbol *symbol)
{
	return find_in(binary, address, symbol) ||
	       (binary->parent && find_in(binary->parent, address, symbol));
}

static uint32_t refresh(struct binary *binary)
{
	struct jit_map *map = (struct jit_map *)binary;
	if (map->in_use && map->search->live && !map->ended) {
		/* It may have changed its user or its root since it first mapped code. */
		if (!map->table.entries.count &&
		    clock_now_ns() - map->inspected_ns > INSPECTION_PAUSE_NS)
			inspect_process(map);
		read_map(map, false);
	}
	return map->changes;
}

static uint32_t jit_refresh(struct binary *binary)
{
	return refresh(binary) + (binary->parent ? refresh(binary->parent) : 0);
}

/* Reads the map for the last time: its name may now pass to another process. */
static void jit_end_process(struct binary *binary)
{
	struct jit_map *map = (struct jit_map *)binary;
	binary->running = false;
	if (!map->search->live)
		return;
	if (map->in_use)
		read_map(map, true);
	/* A forked child may still be the first to run this code. */
	map->ended |= map->in_use || map->folder >= 0;
	file_close(&map->folder);
}

static size_t jit_loaded_bytes(const struct binary *binary)
{
	return sizeof(struct jit_map) + jit_table_bytes(&((const struct jit_map *)binary)->table);
}

static void jit_unload(struct binary *binary)
{
	struct jit_map *map = (struct jit_map *)binary;
	map->skipped |= map->table.dropped_entries && map->lacked_names;
	jit_table_deinit(&map->table);
	map->table = (struct jit_table){.limit_bytes = map->search->jit_map_bytes};
	map->status = (struct stat){0};
	map->position = 0;
	map->in_use = false;
}

/* The map was too large, so entries may have been replaced unnoticed. */
static bool jit_is_doubtful(const struct binary *binary)
{
	const struct jit_map *map = (const struct jit_map *)binary;
	return (map->table.dropped_entries && map->lacked_names) || map->skipped;
}

static char *jit_problem(struct binary *binary)
{
	const struct jit_map *map = (const struct jit_map *)(binary->parent ?: binary);
	if (jit_is_doubtful(&map->binary))
		return memory_format(
			"/tmp/%s is too large to keep whole, so names of JIT code may be missing "
			"or out of date. Raise --max-memory, or restart the program for a new map.",
			map->name);
	if (!map->lacked_names || (map->had_entries && !map->refusal))
		return NULL;
	return memory_format("The JIT code of process %d has no names: /tmp/%s %s. Run node with "
			     "--perf-basic-prof or python with -X perf; for Java, run jcmd %d "
			     "Compiler.perfmap.",
			     map->pid, map->name,
			     map->refusal ? map->refusal : "is missing or empty", map->pid);
}

const struct binary_kind JIT_BINARY = {
	.frame_kind = FRAME_JIT,
	.for_mmap = jit_for_mmap,
	.for_child = jit_for_child,
	.symbol = jit_symbol,
	.refresh = jit_refresh,
	.problem = jit_problem,
	.end_process = jit_end_process,
	.is_doubtful = jit_is_doubtful,
	.loaded_bytes = jit_loaded_bytes,
	.unload = jit_unload,
	.deinit = jit_deinit,
};
