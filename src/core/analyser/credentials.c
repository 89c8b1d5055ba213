#include "core/analyser/credentials.h"

#include <sys/mman.h>

#include "core/symbols/files/users.h"

/* A server starts as root, and drops its rights without any record of it. */
#define REREAD_NS (250 * NS_PER_MS)

enum {
	MOST_GROUPS = 1024,
	/* Any more are processes whose EXIT was lost. Forgetting one costs only another reading. */
	MOST_PROCESSES = 1 << 15,
};

struct credentials {
	struct probe probe;
	/* From a pid to the interval in which it was last read, and a hash of its credentials. */
	struct map last_of_pid;
	/* The last reading. */
	int32_t pid;
	uint64_t read_ns;
	bool known;
	uint32_t uid;
	ARRAY(uint32_t) groups;
};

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
static bool read_credentials(struct credentials *credentials, const struct record *record)
{
	if (credentials->pid == record->pid && credentials->read_ns > record->time_ns)
		return credentials->known;
	credentials->pid = record->pid;
	credentials->read_ns = clock_now_ns();
	credentials->groups.count = 0;
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	const char *status =
		file_read(&contents, "/proc/%d/status", record->pid) ? buffer_text(&contents) : "";
	uint32_t group = 0;
	const char *list = strstr(status, "\nGroups:\t");
	credentials->known = list && effective_id(status, "\nUid:\t", &credentials->uid) &&
			     effective_id(status, "\nGid:\t", &group);
	if (!credentials->known)
		return false;
	ARRAY_PUSH(&credentials->groups, group);
	for (list += strlen("\nGroups:\t");
	     *list >= '0' && *list <= '9' && credentials->groups.count < MOST_GROUPS;) {
		char *end = NULL;
		ARRAY_PUSH(&credentials->groups, (uint32_t)strtoul(list, &end, 10));
		list = end + (*end == ' ');
	}
	return true;
}

static void add_user(const struct credentials *credentials, struct analyser *analyser,
		     const char *path, uint64_t time_ns)
{
	struct record record = record_of(RECORD_USER, time_ns);
	record.user =
		(struct user_record){path, credentials->uid, (uint32_t)credentials->groups.count,
				     credentials->groups.items};
	if (users_add(binaries_users(analyser_profile(analyser)->binaries), &record.user))
		analyser_insert(analyser, &record);
}

/* Whether the sampled process has other credentials than at its last reading. */
static bool have_changed(struct credentials *credentials, const struct record *sample)
{
	const uint32_t interval = (uint32_t)(sample->time_ns / REREAD_NS);
	if (credentials->last_of_pid.count > MOST_PROCESSES)
		map_deinit(&credentials->last_of_pid);
	uint64_t *last = map_at(&credentials->last_of_pid, (uint32_t)sample->pid);
	if (*last && *last >> 32 >= interval)
		return false;
	const uint32_t before = (uint32_t)*last;
	uint32_t hash = before;
	if (read_credentials(credentials, sample))
		hash = (uint32_t)(hash_bytes(credentials->groups.items,
					     ARRAY_BYTES(&credentials->groups)) +
				  hash_number(credentials->uid));
	*last = map_pair((uint32_t)(credentials->read_ns / REREAD_NS), hash | 1);
	return credentials->known && (hash | 1) != before;
}

static void add_user_of_all_code(const struct credentials *credentials, struct analyser *analyser,
				 const struct record *sample)
{
	struct tasks *tasks = &analyser_profile(analyser)->tasks;
	/* Inserting a record may make the budget sweep, so nothing is held across one. */
	for (size_t index = 0; index < tasks_space(tasks, sample->pid)->regions.count; index++) {
		const struct mapping *mapping = tasks_mapping(
			tasks, tasks_space(tasks, sample->pid)->regions.items[index].mapping);
		if (mapping->protection & PROT_EXEC)
			add_user(credentials, analyser, mapping->path, sample->time_ns);
	}
}

static void inspect(struct probe *probe, struct analyser *analyser, const struct record *record)
{
	struct credentials *credentials = (struct credentials *)probe;
	if (record->pid <= 0)
		return;
	if (record->kind == RECORD_SAMPLE && have_changed(credentials, record))
		add_user_of_all_code(credentials, analyser, record);
	else if (record->kind == RECORD_EXIT && record->pid == record->tid)
		map_remove(&credentials->last_of_pid, (uint32_t)record->pid);
	else if (record->kind == RECORD_MMAP && record->mmap.protection & PROT_EXEC &&
		 read_credentials(credentials, record))
		add_user(credentials, analyser, record->mmap.path, record->time_ns);
}

static void close_probe(struct probe *probe)
{
	struct credentials *credentials = (struct credentials *)probe;
	map_deinit(&credentials->last_of_pid);
	ARRAY_FREE(&credentials->groups);
	free(credentials);
}

struct probe *credentials_probe_new(void)
{
	struct credentials *credentials = NEW(struct credentials);
	credentials->probe = (struct probe){inspect, close_probe};
	return &credentials->probe;
}
