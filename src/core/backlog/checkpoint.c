/* The records are kept in order of arrival, and a mark and sweep drops the obsolete ones. */
#include "core/backlog/checkpoint.h"

#include <sys/mman.h>

#include "core/base/text.h"
#include "core/symbols/mapped_path.h"

static uint64_t mix(uint64_t first, uint64_t second)
{
	return hash_number(hash_number(first) + second);
}

static uint64_t key_of(enum record_kind kind, uint64_t owner, uint64_t key)
{
	return mix(mix(kind, owner), key);
}

/* Whatever had this tid before is obsolete. The first thread is taken to live until it exits. */
static struct kept_task *start_task(struct checkpoint *self, int32_t pid, int32_t tid)
{
	const struct kept_task *first = checkpoint_task(self, pid);
	if (tid != pid && (!first || first->pid != pid))
		start_task(self, pid, pid);
	struct kept_task *task =
		MAP_ITEM(&self->task_of_tid, (uint32_t)tid, &self->tasks, (struct kept_task){0});
	ARRAY_FREE(&task->space.regions);
	const uint64_t serial = ++self->serial;
	*task = (struct kept_task){.pid = pid, .tid = tid, .serial = serial, .heard = serial};
	self->bytes += KEPT_TASK_BYTES;
	return task;
}

static struct kept_task *thread_of(struct checkpoint *self, int32_t pid, int32_t tid)
{
	struct kept_task *known = checkpoint_task(self, tid);
	/* A task that is being reaped has lost its pid. */
	if (known && (pid == -1 || (known->pid == pid && checkpoint_process_of(self, known))))
		return known;
	return start_task(self, pid, tid);
}

static struct kept_task *process_of(struct checkpoint *self, int32_t pid)
{
	return thread_of(self, pid, pid);
}

static void keep(struct checkpoint *self, struct kept_record kept, const struct record *record)
{
	self->scratch.count = 0;
	ptop_encode(&self->scratch, PTOP_IN_MEMORY, record);
	kept.kind = (uint8_t)record->kind;
	kept.size = (uint32_t)self->scratch.count;
	kept.bytes = memory_copy(self->scratch.items, kept.size);
	self->bytes += kept_record_bytes(&kept);
	uint64_t *latest = map_at(&self->latest, kept.key);
	/* The events have to stay in the order of their numbers. */
	if (*latest && record->kind == RECORD_EVENT) {
		free(self->records.items[*latest - 1].bytes);
		self->records.items[*latest - 1] = kept;
		return;
	}
	ARRAY_PUSH(&self->records, kept);
	*latest = self->records.count;
}

/* Names are given once for a file, however many processes map it, and apart for each JIT. As in a
 * profile, a copy under another path is another file. */
static uint64_t file_of(const struct record *record)
{
	const struct mmap_record *mmap = &record->mmap;
	if (record->pid == KERNEL_PID || mapped_path_is_anonymous(mmap->path))
		return NO_FILE;
	const uint64_t path = hash_bytes(mmap->path, mapped_path_length(mmap->path));
	if (mmap->build_id.size)
		return mix(path, hash_bytes(mmap->build_id.bytes,
					    MIN(mmap->build_id.size, BUILD_ID_BYTES)));
	return text_starts_with(mmap->path, "/memfd:") ? NO_FILE : mix(path, mmap->inode);
}

static void map_region(struct checkpoint *self, struct kept_record *kept,
		       const struct record *record)
{
	const struct mmap_record *mmap = &record->mmap;
	struct space *space = &process_of(self, record->pid)->space;
	kept->key = mix(RECORD_MMAP, ++self->serial);
	kept->is_code = mmap->protection & PROT_EXEC;
	kept->file = kept->is_code ? file_of(record) : NO_FILE;
	kept->number = self->code_mappings += kept->is_code;
	kept->address = mmap->start - mmap->file_offset;
	space_put(space,
		  (struct region){.start = mmap->start,
				  .end = mmap->start + MIN(mmap->length, UINT64_MAX - mmap->start),
				  .mapping = (uint32_t)self->records.count});
	self->bytes += 2 * sizeof(struct region);
}

/* Ties the record to the mapping that gives its address a meaning. False if there is none. */
static bool place(struct checkpoint *self, struct kept_record *kept, const struct record *record,
		  const struct state_rule *rule)
{
	struct kept_task *process = process_of(self, record->pid);
	const struct region *region = space_find(&process->space, rule->address);
	/* A function may begin before the part of its file that is mapped. */
	if (!region && record->kind == RECORD_SYMBOL)
		region = space_find(&process->space, rule->address + record->symbol.size - 1);
	if (!region && record->pid != KERNEL_PID)
		return false;
	const struct kept_record *mapping = region ? &self->records.items[region->mapping] : NULL;
	kept->mapping = region ? region->mapping : NO_ID;
	kept->file = mapping ? mapping->file : NO_FILE;
	kept->owner = process->serial;
	kept->number = ++process->name_count;
	uint64_t where = mix(process->serial, rule->address);
	if (mapping && rule->scope == STATE_OF_MAPPING)
		where = mapping->key;
	else if (mapping && mapping->file != NO_FILE)
		where = mix(mapping->file, rule->address - mapping->address);
	kept->key = key_of(record->kind, where, rule->key);
	return true;
}

static void add_state(struct checkpoint *self, struct record record)
{
	const struct state_rule rule =
		state_rule_of(&record, map_get(&self->waiting_events, record.event));
	struct kept_record kept = {
		.scope = (uint8_t)rule.scope, .owner_id = record.pid, .mapping = NO_ID};
	if (rule.scope == STATE_OF_PROCESS)
		kept.owner = process_of(self, record.pid)->serial;
	if (rule.scope == STATE_IDENTITY || rule.scope == STATE_OF_THREAD) {
		/* Thread 0 is every CPU's idle task, and -1 is any that has lost its id. */
		if (record.tid < 0 || (!record.tid && rule.scope == STATE_OF_THREAD))
			return;
		kept.owner_id = record.tid;
		kept.owner = thread_of(self, record.pid, record.tid)->serial;
	}
	const uint64_t owner = rule.key_is_global ? 0 : kept.owner;
	if (rule.ends)
		map_remove(&self->latest, key_of(rule.ends, owner, rule.key));
	if (rule.scope == STATE_NONE)
		return;
	kept.key = key_of(record.kind, owner, rule.key);
	if (rule.scope == STATE_MAPPING)
		map_region(self, &kept, &record);
	if ((rule.scope == STATE_OF_MAPPING || rule.scope == STATE_OF_CODE) &&
	    !place(self, &kept, &record, &rule))
		return;
	keep(self, kept, &record);
}

static void inherit_name(struct checkpoint *self, const struct record *fork, uint64_t parent)
{
	const uint64_t named = map_get(&self->latest, key_of(RECORD_COMM, parent, 0));
	if (!named)
		return;
	struct record comm = checkpoint_unpack(self, &self->records.items[named - 1]);
	comm.pid = fork->pid;
	comm.tid = fork->tid;
	comm.misc = 0;
	comm.comm.exec = false;
	add_state(self, comm);
}

static void add_fork(struct checkpoint *self, const struct record *fork)
{
	const struct kept_task *earlier = checkpoint_task(self, fork->tid);
	/* A task born during the attach is known from /proc before its FORK arrives. */
	if (!earlier || earlier->exited || earlier->pid != fork->pid)
		start_task(self, fork->pid, fork->tid);
	add_state(self, *fork);
	const struct kept_task *parent = checkpoint_task(self, fork->task.parent_tid);
	if (!parent || parent->pid != fork->task.parent_pid ||
	    fork->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	inherit_name(self, fork, parent->serial);
	if (fork->pid != fork->tid || fork->pid == fork->task.parent_pid)
		return;
	struct space *space = &process_of(self, fork->pid)->space;
	const struct space *from = &checkpoint_task(self, fork->task.parent_pid)->space;
	space->regions.count = 0;
	ARRAY_EACH(region, &from->regions)
		ARRAY_PUSH(&space->regions, *region);
	self->bytes += ARRAY_BYTES(&space->regions);
}

void checkpoint_add(struct checkpoint *self, const struct record *record)
{
	if (record->kind == RECORD_EVENT)
		*map_at(&self->waiting_events, record->event) =
			event_role(record->description.kind)->waits;
	if (record->kind == RECORD_COMM && record->comm.exec)
		start_task(self, record->pid, record->pid);
	if (record->kind == RECORD_FORK)
		add_fork(self, record);
	else
		add_state(self, *record);
	struct kept_task *thread = record->tid > 0 ? checkpoint_task(self, record->tid) : NULL;
	if (thread)
		thread->heard = ++self->serial;
	if (thread && record->kind == RECORD_EXIT) {
		thread->exited = true;
		thread->exited_ns = record->time_ns;
	}
	if (record->time_ns != UNKNOWN)
		self->now_ns = MAX(self->now_ns, record->time_ns);
	if (self->bytes > MIN(self->limit_bytes, 2 * self->swept_bytes + self->limit_bytes / 16))
		checkpoint_sweep(self);
}

void checkpoint_deinit(struct checkpoint *self)
{
	ARRAY_EACH(task, &self->tasks)
		ARRAY_FREE(&task->space.regions);
	ARRAY_EACH(kept, &self->records)
		free(kept->bytes);
	ARRAY_FREE(&self->tasks);
	ARRAY_FREE(&self->records);
	map_deinit(&self->task_of_tid);
	map_deinit(&self->latest);
	map_deinit(&self->waiting_events);
	buffer_deinit(&self->scratch);
	ptop_reader_deinit(&self->unpacker);
}
