#include "pmu/target/procfs.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/units.h"

/* Fields of the stat file, numbered as in proc(5). */
enum {
	FIELD_PARENT = 4,
	FIELD_GROUP = 5,
	FIELD_SESSION = 6,
	FIELD_MINOR_FAULTS = 10,
	FIELD_MAJOR_FAULTS = 12,
	FIELD_USER = 14,
	FIELD_SYSTEM = 15,
	FIELD_THREADS = 20,
	FIELD_BIRTH = 22,
	FIELD_RESIDENT_PAGES = 24,
	FIELD_BLOCKED = 32,
	FIELD_IGNORED = 33,
	FIELD_CAUGHT = 34,
};

uint64_t procfs_ticks_to_ns(uint64_t ticks)
{
	return ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t procfs_clock_shift_ns(void)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	char *rest = file_read(&contents, "/proc/self/timens_offsets")
			     ? strchr(buffer_text(&contents), ' ')
			     : NULL;
	if (!rest)
		return 0;
	/* A shift backwards wraps around, and so does adding it. */
	const uint64_t seconds = (uint64_t)strtoll(rest, &rest, 10);
	return seconds * NS_PER_S + strtoull(rest, NULL, 10);
}

/* The first lines are enough, and the whole list takes the kernel a tenth of a second. */
uint64_t procfs_kernel_text(const char **symbol)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	if (!symbols)
		return 0;
	uint64_t start = 0;
	char line[256];
	for (int left = 4096; left > 0 && fgets(line, sizeof line, symbols); left--) {
		const bool first = text_ends_with(line, " _text\n");
		if (first || (!start && text_ends_with(line, " _stext\n"))) {
			start = strtoull(line, NULL, 16);
			*symbol = first ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext";
			/* They are neighbours, where both are listed. */
			left = first ? 0 : MIN(left, 16);
		}
	}
	fclose(symbols);
	return start;
}

bool procfs_status(pid_t pid, pid_t tid, struct task_status *status)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	if (!(tid ? file_read(&contents, "/proc/%d/task/%d/stat", pid, tid)
		  : file_read(&contents, "/proc/%d/stat", pid)))
		return false;
	/* The name may hold anything, brackets too. */
	const char *name = strchr(buffer_text(&contents), '(');
	char *rest = name ? strrchr(name, ')') : NULL;
	if (!rest || strlen(rest) < 4)
		return false;
	snprintf(status->name, sizeof status->name, "%.*s", (int)(rest - name - 1), name + 1);
	status->state = rest[2];
	rest += 3;
	uint64_t fields[FIELD_CAUGHT + 1];
	for (size_t field = FIELD_PARENT; field <= FIELD_CAUGHT; field++)
		fields[field] = strtoull(rest, &rest, 10);
	status->parent = (pid_t)fields[FIELD_PARENT];
	status->group = (pid_t)fields[FIELD_GROUP];
	status->session = (pid_t)fields[FIELD_SESSION];
	status->threads = fields[FIELD_THREADS];
	status->blocked_signals = fields[FIELD_BLOCKED];
	status->ignored_signals = fields[FIELD_IGNORED];
	status->caught_signals = fields[FIELD_CAUGHT];
	status->resident_pages = fields[FIELD_RESIDENT_PAGES];
	status->birth = fields[FIELD_BIRTH];
	for (size_t reaped = 0; reaped < 2; reaped++) {
		uint64_t *usage = reaped ? status->reaped : status->used;
		usage[USAGE_USER_NS] = procfs_ticks_to_ns(fields[FIELD_USER + 2 * reaped]);
		usage[USAGE_SYSTEM_NS] = procfs_ticks_to_ns(fields[FIELD_SYSTEM + 2 * reaped]);
		usage[USAGE_FAULTS] =
			fields[FIELD_MINOR_FAULTS + reaped] + fields[FIELD_MAJOR_FAULTS + reaped];
	}
	return true;
}

bool procfs_thread_times(pid_t tid, struct thread_times *times)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	if (!file_read(&contents, "/proc/%d/schedstat", tid) || !contents.count)
		return false;
	char *rest = NULL;
	times->running_ns = strtoull(buffer_text(&contents), &rest, 10);
	times->waiting_ns = strtoull(rest, &rest, 10);
	times->switches = strtoull(rest, NULL, 10);
	return true;
}

uint64_t procfs_number_after(struct buffer *text, const char *key, int base)
{
	const char *found = strstr(buffer_text(text), key);
	return found ? strtoull(found + strlen(key), NULL, base) : 0;
}

static uint64_t status_number(pid_t tid, const char *key, int base)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	file_read(&text, "/proc/%d/status", tid);
	return procfs_number_after(&text, key, base);
}

pid_t procfs_process_of(pid_t tid)
{
	return (pid_t)status_number(tid, "\nTgid:", 10);
}

uint64_t procfs_pending_signals(pid_t pid)
{
	return status_number(pid, "\nShdPnd:", 16);
}

static void add_numbered_entries(const char *path, pid_list *numbers)
{
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
		if (number > 0)
			ARRAY_PUSH(numbers, number);
	}
	closedir(folder);
}

void procfs_add_threads(pid_t pid, pid_list *tids)
{
	add_numbered_entries(label_of("/proc/%d/task", pid).text, tids);
}

pid_list procfs_processes(void)
{
	pid_list pids = {0};
	add_numbered_entries("/proc", &pids);
	return pids;
}

pid_list procfs_descendants(const struct map *known, struct map *unrelated)
{
	CLEANUP(map_deinit) struct map first_child = {0};
	CLEANUP(map_deinit) struct map next_sibling = {0};
	AUTO_FREE pid_list all = procfs_processes();
	pid_list found = {0};
	ARRAY_EACH(other, &all) {
		const uint64_t pid = (uint64_t)*other;
		struct task_status status;
		if (*other == getpid() || map_get(known, pid) || map_get(unrelated, pid) ||
		    !procfs_status(*other, *other, &status))
			continue;
		const uint64_t parent = (uint64_t)status.parent;
		if (map_get(known, parent))
			ARRAY_PUSH(&found, *other);
		*map_at(unrelated, pid) = true;
		*map_at(&next_sibling, pid) = map_get(&first_child, parent);
		*map_at(&first_child, parent) = pid;
	}
	for (size_t next = 0; next < found.count; next++) {
		const uint64_t parent = (uint64_t)found.items[next];
		map_remove(unrelated, parent);
		for (uint64_t child = map_get(&first_child, parent); child;
		     child = map_get(&next_sibling, child))
			ARRAY_PUSH(&found, (pid_t)child);
	}
	return found;
}

bool procfs_descends_from(pid_t pid, const struct map *ancestors)
{
	for (struct task_status status; procfs_status(pid, pid, &status); pid = status.parent)
		if (map_get(ancestors, (uint64_t)status.parent))
			return true;
	return false;
}
