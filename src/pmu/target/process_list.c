#include "pmu/target/process_list.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/units.h"
#include "pmu/target/procfs.h"

/* CPU time comes in ticks of 10 ms, so a shorter interval would say little. */
#define SHORTEST_INTERVAL_NS (200 * NS_PER_MS)

struct process_scan {
	struct map cpu_ns;
	double uptime_ns;
	double interval_ns;
	bool privileged;
	uid_t last_owner;
	struct label last_user;
};

static bool may_profile_anyone(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON) ||
		sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

static void read_owner(struct process_scan *scan, struct process_row *process)
{
	struct stat folder;
	if (stat(label_of("/proc/%d", process->pid).text, &folder) != 0)
		return;
	if (!scan->last_user.text[0] || folder.st_uid != scan->last_owner) {
		const struct passwd *account = getpwuid(folder.st_uid);
		scan->last_owner = folder.st_uid;
		scan->last_user =
			account ? label_of("%s", account->pw_name) : label_of("%u", folder.st_uid);
	}
	snprintf(process->user, sizeof process->user, "%s", scan->last_user.text);
	/* Opening the maps makes the same check as opening an event, if there is memory to map. */
	const struct label path = label_of("/proc/%d/maps", process->pid);
	AUTO_CLOSE int maps = scan->privileged ? -1 : open(path.text, O_RDONLY | O_CLOEXEC);
	process->allowed = scan->privileged ||
			   (maps >= 0 && (process->memory_bytes || folder.st_uid == geteuid()));
}

static void read_command(struct process_row *process)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!file_read(&text, "/proc/%d/cmdline", process->pid))
		return;
	ARRAY_EACH(byte, &text)
		if (!*byte || *byte == '\n')
			*byte = ' ';
	snprintf(process->command, sizeof process->command, "%s", buffer_text(&text));
}

static void add_process(struct process_list *list, struct process_scan *scan, int32_t pid)
{
	struct task_status status;
	if (pid == getpid() || !procfs_status(pid, 0, &status) || !procfs_is_alive(&status))
		return;
	const uint64_t cpu_ns = status.used[USAGE_USER_NS] + status.used[USAGE_SYSTEM_NS];
	const uint64_t known = map_get(&list->cpu_ns, (uint64_t)pid);
	const bool seen = known && known - 1 <= cpu_ns;
	const double age_ns = scan->uptime_ns - (double)procfs_ticks_to_ns(status.birth);
	*map_at(&scan->cpu_ns, (uint64_t)pid) = cpu_ns + 1;
	struct process_row process = {
		.pid = pid,
		.threads = (uint32_t)status.threads,
		.cpu_percent = seen ? 100 * (double)(cpu_ns - (known - 1)) / scan->interval_ns
				    : 100 * (double)cpu_ns / MAX(age_ns, 1e8),
		.memory_bytes = status.resident_pages * (uint64_t)getpagesize()};
	snprintf(process.name, sizeof process.name, "%s", status.name);
	read_owner(scan, &process);
	read_command(&process);
	ARRAY_PUSH(&list->table.processes, process);
}

static void read_all(struct process_list *list, uint64_t now_ns)
{
	struct timespec uptime = {0};
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	struct process_scan scan = {
		.uptime_ns = (double)uptime.tv_sec * 1e9 + (double)uptime.tv_nsec,
		.interval_ns = (double)(now_ns - list->read_ns),
		.privileged = may_profile_anyone(),
	};
	AUTO_FREE pid_list pids = procfs_processes();
	list->table.processes.count = 0;
	ARRAY_EACH(pid, &pids)
		add_process(list, &scan, *pid);
	map_deinit(&list->cpu_ns);
	list->cpu_ns = scan.cpu_ns;
	list->read_ns = now_ns;
}

void process_list_read(struct process_list *list, struct process_table *table)
{
	const uint64_t now_ns = clock_now_ns();
	if (!list->read_ns || now_ns - list->read_ns >= SHORTEST_INTERVAL_NS)
		read_all(list, now_ns);
	ARRAY_EACH(process, &list->table.processes)
		ARRAY_PUSH(&table->processes, *process);
}

void process_list_deinit(struct process_list *list)
{
	map_deinit(&list->cpu_ns);
	ARRAY_FREE(&list->table.processes);
}
