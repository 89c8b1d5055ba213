#include "pmu/target/snapshot.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "pmu/target/procfs.h"

static struct record record_for(enum record_kind kind, int32_t pid, int32_t tid, uint64_t time_ns)
{
	struct record record = record_of(kind, time_ns);
	record.pid = pid;
	record.tid = tid;
	record.misc = pid == KERNEL_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	return record;
}

void snapshot_thread(const struct snapshot *snapshot, int32_t pid, int32_t tid, uint64_t time_ns,
		     uint64_t state_ns)
{
	struct task_status status;
	if (!procfs_status(pid, tid, &status))
		return;
	struct record record = record_for(RECORD_COMM, pid, tid, time_ns);
	record.comm = (struct comm_record){.name = status.name};
	queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
	if (state_ns == UNKNOWN || status.state == 'Z' || status.state == 'X')
		return;
	record = record_for(RECORD_THREAD_STATE, pid, tid, state_ns);
	record.thread_state.runnable = status.state == 'R';
	queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
	if (snapshot->off_cpu_event != NO_ID && !record.thread_state.runnable)
		sleepers_describe(snapshot, record);
}

static bool parse_mapping(char *line, struct mmap_record *mapping)
{
	char *rest = line;
	*mapping = (struct mmap_record){.start = strtoull(rest, &rest, 16)};
	if (*rest != '-')
		return false;
	mapping->length = strtoull(rest + 1, &rest, 16) - mapping->start;
	if (strnlen(rest, 6) < 6)
		return false;
	mapping->protection = (rest[1] == 'r' ? PROT_READ : 0U) |
			      (rest[2] == 'w' ? PROT_WRITE : 0U) |
			      (rest[3] == 'x' ? PROT_EXEC : 0U);
	mapping->flags = rest[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->file_offset = strtoull(rest + 5, &rest, 16);
	mapping->major = (uint32_t)strtoul(rest, &rest, 16);
	if (*rest != ':')
		return false;
	mapping->minor = (uint32_t)strtoul(rest + 1, &rest, 16);
	mapping->inode = strtoull(rest, &rest, 10);
	rest += strspn(rest, " ");
	/* As the kernel's own records have them. */
	mapping->path = !*rest || text_starts_with(rest, "[anon:") ? "//anon"
			: strlen(rest) >= PATH_MAX                 ? "//toolong"
								   : rest;
	return true;
}

/* A process whose first thread has exited shows its mappings only through the others. */
static void read_maps(pid_t pid, struct buffer *text)
{
	if (file_read(text, "/proc/%d/maps", pid) && text->count)
		return;
	pid_list tids = {0};
	procfs_add_threads(pid, &tids);
	ARRAY_EACH(tid, &tids)
		if (*tid != pid && file_read(text, "/proc/%d/task/%d/maps", pid, *tid) &&
		    text->count)
			break;
	ARRAY_FREE(&tids);
}

void snapshot_mappings(const struct snapshot *snapshot, int32_t pid, uint64_t time_ns,
		       uint64_t *known)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	read_maps(pid, &text);
	buffer_text(&text);
	ARRAY(struct mmap_record) mappings = {0};
	uint64_t hash = 1;
	char *rest = NULL;
	for (char *line = strtok_r((char *)text.items, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct mmap_record mapping;
		if (parse_mapping(line, &mapping) &&
		    (mapping.protection & PROT_EXEC ||
		     (snapshot->with_data && mapping.protection))) {
			ARRAY_PUSH(&mappings, mapping);
			hash = hash_number(hash) ^ hash_bytes(line, strlen(line));
		}
	}
	for (size_t index = 0; hash != *known && index < mappings.count; index++) {
		struct record record = record_for(RECORD_MMAP, pid, pid, time_ns);
		record.mmap = mappings.items[index];
		if (!(record.mmap.protection & PROT_EXEC))
			record.misc |= PERF_RECORD_MISC_MMAP_DATA;
		queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
	}
	*known = hash;
	ARRAY_FREE(&mappings);
}

/* The first lines are enough, and the whole list takes the kernel a tenth of a second. */
static uint64_t kernel_text_start(const char **symbol)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	if (!symbols)
		return 0;
	uint64_t start = 0;
	char line[256];
	for (int count = 0; count < 4096 && fgets(line, sizeof line, symbols); count++) {
		const bool first = text_ends_with(line, " _text\n");
		if (first || (!start && text_ends_with(line, " _stext\n"))) {
			start = strtoull(line, NULL, 16);
			*symbol = first ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext";
			/* They are neighbours, where both are listed. */
			count = first ? 4096 : MAX(count, 4096 - 16);
		}
	}
	fclose(symbols);
	return start;
}

void snapshot_kernel(const struct snapshot *snapshot)
{
	const char *path = "[kernel.kallsyms]_text";
	const uint64_t text = kernel_text_start(&path);
	/* It runs to the top, to take in modules and BPF programs. */
	const uint64_t start = text ? text : UINT64_C(1) << 63;
	struct record record = record_for(RECORD_MMAP, KERNEL_PID, 0, 0);
	record.mmap = (struct mmap_record){.start = start,
					   .length = UINT64_MAX - start,
					   .file_offset = text,
					   .protection = PROT_READ | PROT_EXEC,
					   .path = path};
	queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
}
