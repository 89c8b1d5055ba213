#include "pmu/target/process_list.h"

#include <dirent.h>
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

/* CPU time comes in ticks of 10 ms, so a shorter interval would say little. */
#define SHORTEST_INTERVAL_NS (200 * NS_PER_MS)

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	FIELD_AFTER_STATE = 4,
	FIELD_USER_TICKS = 14,
	FIELD_SYSTEM_TICKS = 15,
	FIELD_THREADS = 20,
	FIELD_START_TICKS = 22,
	FIELD_RESIDENT_PAGES = 24,
	FIELD_COUNT
};

struct process_scan {
	struct buffer text;
	struct map ticks;
	double ticks_per_second;
	double uptime_seconds;
	double interval_seconds;
	bool privileged;
	uid_t last_owner;
	char last_user[32];
};

static bool may_profile_anyone(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON) ||
		sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

static bool read_fields(struct process_scan *reading, struct process_facts *process,
			uint64_t *fields)
{
	if (!file_read(&reading->text, "/proc/%d/stat", process->pid))
		return false;
	/* The name may hold any character, parentheses too. */
	const char *open = strchr(buffer_text(&reading->text), '(');
	char *rest = open ? strrchr(open, ')') : NULL;
	if (!rest || strlen(rest) < 4)
		return false;
	snprintf(process->name, sizeof process->name, "%.*s", (int)(rest - open - 1), open + 1);
	const bool zombie = rest[2] == 'Z';
	rest += 3;
	for (int field = FIELD_AFTER_STATE; field < FIELD_COUNT; field++)
		fields[field] = strtoull(rest, &rest, 10);
	/* A first thread that has exited looks dead while the others run on. */
	return !zombie || fields[FIELD_THREADS] > 1;
}

static void read_owner(struct process_scan *reading, struct process_facts *process)
{
	char path[64];
	struct stat facts;
	snprintf(path, sizeof path, "/proc/%d", process->pid);
	if (stat(path, &facts) != 0)
		return;
	if (!reading->last_user[0] || facts.st_uid != reading->last_owner) {
		const struct passwd *account = getpwuid(facts.st_uid);
		reading->last_owner = facts.st_uid;
		if (account)
			snprintf(reading->last_user, sizeof reading->last_user, "%s",
				 account->pw_name);
		else
			snprintf(reading->last_user, sizeof reading->last_user, "%u", facts.st_uid);
	}
	memcpy(process->user, reading->last_user, sizeof process->user);
	/* Opening the maps makes the same check as opening an event, if there is memory to map. */
	snprintf(path, sizeof path, "/proc/%d/maps", process->pid);
	AUTO_CLOSE int maps = reading->privileged ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	process->allowed = reading->privileged ||
			   (maps >= 0 && (process->memory_bytes || facts.st_uid == geteuid()));
}

static void read_command(struct process_scan *reading, struct process_facts *process)
{
	if (!file_read(&reading->text, "/proc/%d/cmdline", process->pid))
		return;
	ARRAY_EACH(byte, &reading->text)
		if (!*byte || *byte == '\n')
			*byte = ' ';
	snprintf(process->command, sizeof process->command, "%s", buffer_text(&reading->text));
}

static void add_process(struct process_list *list, struct process_scan *reading, int32_t pid)
{
	struct process_facts process = {.pid = pid};
	uint64_t fields[FIELD_COUNT];
	if (!read_fields(reading, &process, fields))
		return;
	const uint64_t ticks = fields[FIELD_USER_TICKS] + fields[FIELD_SYSTEM_TICKS];
	const uint64_t known = map_get(&list->ticks, (uint64_t)pid);
	const bool seen = known && known - 1 <= ticks;
	const double age_seconds = reading->uptime_seconds -
				   (double)fields[FIELD_START_TICKS] / reading->ticks_per_second;
	const double seconds = seen ? reading->interval_seconds : MAX(age_seconds, 0.1);
	*map_at(&reading->ticks, (uint64_t)pid) = ticks + 1;
	process.cpu_percent = 100 * (double)(seen ? ticks - (known - 1) : ticks) /
			      reading->ticks_per_second / seconds;
	process.threads = (uint32_t)fields[FIELD_THREADS];
	process.memory_bytes = fields[FIELD_RESIDENT_PAGES] * (uint64_t)sysconf(_SC_PAGESIZE);
	read_owner(reading, &process);
	read_command(reading, &process);
	ARRAY_PUSH(&list->table.processes, process);
}

static void read_all(struct process_list *list, uint64_t now_ns)
{
	struct timespec uptime = {0};
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	struct process_scan reading = {
		.ticks_per_second = (double)sysconf(_SC_CLK_TCK),
		.uptime_seconds = (double)uptime.tv_sec + (double)uptime.tv_nsec / 1e9,
		.interval_seconds = (double)(now_ns - list->read_ns) / 1e9,
		.privileged = may_profile_anyone(),
	};
	DIR *folder = opendir("/proc");
	list->table.processes.count = 0;
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const int32_t pid = (int32_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0 && pid != getpid())
			add_process(list, &reading, pid);
	}
	if (folder)
		closedir(folder);
	buffer_deinit(&reading.text);
	map_deinit(&list->ticks);
	list->ticks = reading.ticks;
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
	map_deinit(&list->ticks);
	ARRAY_FREE(&list->table.processes);
}
