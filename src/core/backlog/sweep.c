/* Drops the records of a checkpoint that nothing later can need, and keeps it within its limit. */
#include "core/backlog/checkpoint.h"
#include "core/model/code/code.h"
#include "core/record/fields.h"

/* Samples can follow a thread's EXIT record, so its state outlasts that by this long. */
#define LINGER_NS (10 * NS_PER_MS)

enum {
	/* A recording repeats names after these spans, so older ones are not needed. A replay
	 * gives each name twice: as it was read, and when a sample uses it. */
	RECENT_MAPPINGS = CODE_RECENT_MAPPINGS + 1,
	RECENT_JIT_NAMES = 3 * CODE_NAMES_PER_ROUND,
	/* The classes that compete for room. Each kind of record has three: for files, for other
	 * code and for data. The last class is the tasks with their address spaces. */
	CLASS_OF_TASKS = 3 * RECORD_KIND_COUNT,
	CLASS_COUNT
};

static bool has_left(const struct checkpoint *self, const struct kept_task *thread)
{
	return thread->exited && thread->exited_ns + LINGER_NS <= MAX(self->now_ns, LINGER_NS);
}

/* Keeps the threads that live and have had a record since then, and their processes. */
static void sweep_tasks(struct checkpoint *self, uint64_t heard_since)
{
	ARRAY_EACH(task, &self->tasks) {
		struct kept_task *process = checkpoint_process_of(self, task);
		if (process && !has_left(self, task) &&
		    (task->tid == KERNEL_PID || task->heard >= heard_since))
			task->is_needed = process->is_needed = true;
	}
	ARRAY_EACH(task, &self->tasks)
		if (!task->is_needed)
			ARRAY_FREE(&task->space.regions);
	ARRAY_KEEP_IF(task, &self->tasks, task->is_needed);
	ARRAY_TRIM(&self->tasks);
	map_deinit(&self->task_of_tid);
	for (size_t number = 0; number < self->tasks.count; number++) {
		self->tasks.items[number].is_needed = false;
		*map_at(&self->task_of_tid, (uint32_t)self->tasks.items[number].tid) = number + 1;
	}
}

/* `files` has the files that are still in use. */
static bool is_in_scope(const struct checkpoint *self, const struct kept_record *kept,
			const struct map *files)
{
	const struct kept_task *owner = checkpoint_task(self, kept->owner_id);
	const bool has_owner = owner && owner->serial == kept->owner;
	switch ((enum state_scope)kept->scope) {
	case STATE_OF_PROCESS:
		return has_owner;
	case STATE_IDENTITY:
	case STATE_OF_THREAD:
		return has_owner && !has_left(self, owner);
	case STATE_MAPPING:
		return kept->is_mapped || (kept->file != NO_FILE &&
					   self->code_mappings - kept->number < RECENT_MAPPINGS);
	case STATE_OF_MAPPING:
		return kept->mapping != NO_ID && self->records.items[kept->mapping].is_mapped;
	case STATE_OF_CODE:
		if (kept->file != NO_FILE)
			return map_get(files, kept->file);
		return has_owner && (owner->pid == KERNEL_PID ||
				     owner->name_count - kept->number < RECENT_JIT_NAMES);
	default:
		return true;
	}
}

static void mark(struct checkpoint *self)
{
	struct kept_record *records = self->records.items;
	CLEANUP(map_deinit) struct map files = {0};
	ARRAY_EACH(task, &self->tasks)
		ARRAY_EACH(region, &task->space.regions)
			records[region->mapping].is_mapped = true;
	ARRAY_EACH(kept, &self->records)
		if (kept->scope == STATE_MAPPING && is_in_scope(self, kept, &files))
			*map_at(&files, kept->file) = true;
	for (size_t number = 0; number < self->records.count; number++) {
		struct kept_record *kept = &records[number];
		kept->is_needed = map_get(&self->latest, kept->key) == number + 1 &&
				  is_in_scope(self, kept, &files);
		if (kept->is_needed && kept->mapping != NO_ID)
			records[kept->mapping].is_needed = true;
	}
}

/* Keeps the marked records whose mappings stay too. */
static void compact(struct checkpoint *self)
{
	AUTO_FREE uint32_t *numbers = memory_zeroed(self->records.count, sizeof *numbers);
	uint32_t count = 0;
	map_deinit(&self->latest);
	for (size_t number = 0; number < self->records.count; number++) {
		struct kept_record kept = self->records.items[number];
		if (kept.mapping != NO_ID) {
			kept.mapping = numbers[kept.mapping];
			kept.is_needed &= kept.mapping != NO_ID;
		}
		numbers[number] = kept.is_needed ? count : NO_ID;
		if (!kept.is_needed) {
			free(kept.bytes);
			continue;
		}
		kept.is_mapped = false;
		self->records.items[count++] = kept;
		*map_at(&self->latest, kept.key) = count;
	}
	self->records.count = count;
	ARRAY_EACH(task, &self->tasks) {
		ARRAY_EACH(region, &task->space.regions)
			region->mapping = numbers[region->mapping];
		ARRAY_KEEP_IF(region, &task->space.regions, region->mapping != NO_ID);
		if (task->space.regions.capacity)
			ARRAY_TRIM(&task->space.regions);
	}
}

static size_t class_of(const struct kept_record *kept)
{
	return 3U * kept->kind + (kept->file != NO_FILE ? 2U : kept->is_code);
}

/* Sets `bytes`, and returns the class that takes the most. */
static size_t measure(struct checkpoint *self, size_t *largest_bytes)
{
	size_t class_bytes[CLASS_COUNT] = {0};
	/* No file can do without its run and its events, so they never compete. */
	ARRAY_EACH(kept, &self->records)
		if (kept->kind != RECORD_RUN && kept->kind != RECORD_EVENT)
			class_bytes[class_of(kept)] += kept_record_bytes(kept);
	ARRAY_EACH(task, &self->tasks)
		class_bytes[CLASS_OF_TASKS] += KEPT_TASK_BYTES + ARRAY_BYTES(&task->space.regions);
	size_t largest = 0;
	self->bytes = 0;
	for (size_t which = 0; which < CLASS_COUNT; which++) {
		self->bytes += class_bytes[which];
		largest = class_bytes[which] > class_bytes[largest] ? which : largest;
	}
	*largest_bytes = class_bytes[largest];
	return largest;
}

static void unmark_older_half(struct checkpoint *self, size_t which, size_t class_bytes)
{
	size_t dropped_bytes = 0;
	ARRAY_EACH(kept, &self->records) {
		if (class_of(kept) != which || dropped_bytes > class_bytes / 2)
			continue;
		kept->is_needed = false;
		dropped_bytes += kept_record_bytes(kept);
	}
}

/* Threads whose EXIT was lost are among those that have been silent for longer than the mean. */
static void drop_silent_threads(struct checkpoint *self)
{
	double mean = 0;
	ARRAY_EACH(task, &self->tasks)
		mean += (double)task->heard / (double)self->tasks.count;
	sweep_tasks(self, (uint64_t)mean + 1);
}

void checkpoint_sweep(struct checkpoint *self)
{
	sweep_tasks(self, 0);
	mark(self);
	for (size_t before = SIZE_MAX;; before = self->bytes) {
		compact(self);
		size_t largest_bytes = 0;
		const size_t largest = measure(self, &largest_bytes);
		/* Stopping well below the limit keeps the next sweep from coming at once. */
		if (self->bytes <= self->limit_bytes / 4 * 3 || self->bytes == before)
			break;
		self->overflowed = true;
		if (largest == CLASS_OF_TASKS)
			drop_silent_threads(self);
		mark(self);
		unmark_older_half(self, largest, largest_bytes);
	}
	self->swept_bytes = self->bytes;
}
