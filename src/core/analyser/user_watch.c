#include "core/analyser/user_watch.h"

#include <sys/mman.h>

#include "core/symbols/files/users.h"

/* A server starts as root, and drops its rights without any record of it. */
#define LOOK_AGAIN_NS (250 * NS_PER_MS)

enum {
	MOST_GROUPS = 1024,
	/* Any more are processes whose EXIT was lost. Forgetting one costs only another look. */
	MOST_PROCESSES = 1 << 15,
};

struct listener {
	struct profile *profile;
	void (*tell)(void *context, const struct record *user);
	void *context;
};

void user_watch_deinit(struct user_watch *watch)
{
	map_deinit(&watch->process_of_pid);
	ARRAY_FREE(&watch->groups);
}

/* The real id comes first on its line, and then the effective one. Running a set-user-ID program
 * does not make a user root. */
static bool effective_id(const char *status, const char *key, uint32_t *id)
{
	const char *line = strstr(status, key);
	if (!line)
		return false;
	char *rest = NULL;
	const uint32_t real = (uint32_t)strtoul(line + strlen(key), &rest, 10);
	*id = (uint32_t)strtoul(rest, NULL, 10) ?: real;
	return true;
}

/* One reading serves all of a process's records that were written before it. */
static bool read_user(struct user_watch *watch, const struct record *record)
{
	if (watch->pid == record->pid && watch->read_ns > record->time_ns)
		return watch->known;
	watch->pid = record->pid;
	watch->read_ns = clock_now_ns();
	watch->groups.count = 0;
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	const char *status =
		file_read(&contents, "/proc/%d/status", record->pid) ? buffer_text(&contents) : "";
	uint32_t group = 0;
	const char *list = strstr(status, "\nGroups:\t");
	watch->known = list && effective_id(status, "\nUid:\t", &watch->uid) &&
		       effective_id(status, "\nGid:\t", &group);
	if (!watch->known)
		return false;
	ARRAY_PUSH(&watch->groups, group);
	for (list += strlen("\nGroups:\t");
	     *list >= '0' && *list <= '9' && watch->groups.count < MOST_GROUPS;) {
		char *end = NULL;
		ARRAY_PUSH(&watch->groups, (uint32_t)strtoul(list, &end, 10));
		list = end + (*end == ' ');
	}
	return true;
}

static void note(const struct user_watch *watch, const struct listener *listener, const char *path,
		 uint64_t time_ns)
{
	struct record record = record_of(RECORD_USER, time_ns);
	record.user = (struct user_record){path, watch->uid, (uint32_t)watch->groups.count,
					   watch->groups.items};
	if (users_add(binaries_users(listener->profile->binaries), &record.user))
		listener->tell(listener->context, &record);
}

static void see_sample(struct user_watch *watch, const struct listener *listener,
		       const struct record *sample)
{
	const uint32_t period = (uint32_t)(sample->time_ns / LOOK_AGAIN_NS);
	if (watch->process_of_pid.count > MOST_PROCESSES)
		map_deinit(&watch->process_of_pid);
	uint64_t *seen = map_at(&watch->process_of_pid, (uint32_t)sample->pid);
	if (*seen && *seen >> 32 == period)
		return;
	const uint32_t before = (uint32_t)*seen;
	const bool known = read_user(watch, sample);
	const uint32_t user =
		known ? (uint32_t)(hash_bytes(watch->groups.items, ARRAY_BYTES(&watch->groups)) +
				   hash_number(watch->uid))
		      : before;
	*seen = map_pair(period, user | 1);
	if (!known || (user | 1) == before)
		return;
	struct tasks *tasks = &listener->profile->tasks;
	const struct space *space = tasks_space(tasks, sample->pid);
	ARRAY_EACH(region, &space->regions) {
		const struct mapping *mapping = tasks_mapping(tasks, region->mapping);
		if (mapping->protection & PROT_EXEC)
			note(watch, listener, mapping->path, sample->time_ns);
	}
}

void user_watch_see(struct user_watch *watch, struct profile *profile, const struct record *record,
		    void (*tell)(void *context, const struct record *user), void *context)
{
	const struct listener listener = {profile, tell, context};
	if (record->pid <= 0)
		return;
	if (record->kind == RECORD_SAMPLE)
		see_sample(watch, &listener, record);
	else if (record->kind == RECORD_EXIT && record->pid == record->tid)
		map_remove(&watch->process_of_pid, (uint32_t)record->pid);
	else if (record->kind == RECORD_MMAP && record->mmap.protection & PROT_EXEC &&
		 read_user(watch, record))
		note(watch, &listener, record->mmap.path, record->time_ns);
}
