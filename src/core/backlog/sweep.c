/* Drops the records of a checkpoint that nothing later can need, and keeps it within its limit. */
#include "core/backlog/checkpoint.h"
#include "core/model/code/code.h"

/* Samples can follow a thread's EXIT record, so its state outlasts that by this long. */
#define LINGER_NS (10 * NS_PER_MS)

enum {
	/* A recording repeats names after these spans, so older ones are not needed. A replay
	 * gives each name twice: as it was read, and when a sample uses it. */
	RECENT_MAPPINGS = CODE_RECENT_MAPPINGS + 1,
	RECENT_JIT_NAMES = 3 * CODE_NAMES_PER_ROUND,
	/* What competes for room: each kind of record, apart for files, for other code and for
	 * data; and last the threads with their address spaces. */
	CLASS_OF_THREADS = 3 * (UINT8_MAX + 1),
};

static bool is_listed(const struct checkpoint *self, const struct kept_thread *thread,
		      uint64_t heard_since)
{
	const struct kept_process *process = checkpoint_process(self, thread->pid);
	return process && process->serial == thread->process &&
	       (thread->pid == KERNEL_PID || thread->heard >= heard_since) &&
	       (!thread->exited || thread->exited_ns + LINGER_NS > MAX(self->now_ns, LINGER_NS));
}

/* Keeps the threads that live and have had a record since then, and their processes. */
static void sweep_tasks(struct checkpoint *self, uint64_t heard_since)
{
	struct map threads = {0};
	struct map processes = {0};
	struct map_slot slot;
	for (size_t position = 0; map_next(&self->threads, &position, &slot);) {
		struct kept_thread *thread = map_pointer(slot.value);
		if (!is_listed(self, thread, heard_since)) {
			free(thread);
			continue;
		}
		*map_at(&threads, slot.key) = slot.value;
		*map_at(&processes, (uint32_t)thread->pid) =
			(uintptr_t)checkpoint_process(self, thread->pid);
	}
	for (size_t position = 0; map_next(&self->processes, &position, &slot);) {
		struct kept_process *process = map_pointer(slot.value);
		if (map_get(&processes, slot.key))
			continue;
		ARRAY_FREE(&process->space.regions);
		free(process);
	}
	map_deinit(&self->threads);
	map_deinit(&self->processes);
	self->threads = threads;
	self->processes = processes;
}

static bool process_lives(const struct checkpoint *self, const struct kept_record *kept)
{
	const struct kept_process *process = checkpoint_process(self, kept->pid);
	return process && process->serial == kept->owner;
}

/* `mapped` has the mappings that some process has, and `files` the files that are still in use. */
static bool is_needed(const struct checkpoint *self, const struct kept_record *kept,
		      const bool *mapped, const struct map *files)
{
	const struct kept_thread *thread = checkpoint_thread(self, kept->tid);
	switch ((enum state_scope)kept->scope) {
	case STATE_OF_PROCESS:
		return process_lives(self, kept);
	case STATE_IDENTITY:
	case STATE_OF_THREAD:
		return thread && thread->serial == kept->owner;
	case STATE_MAPPING:
		return mapped[kept - self->records.items] ||
		       (kept->file != NO_FILE &&
			self->code_mappings - kept->number < RECENT_MAPPINGS);
	case STATE_OF_MAPPING:
		return kept->mapping != NO_ID && mapped[kept->mapping];
	case STATE_OF_CODE:
		if (kept->file != NO_FILE)
			return map_get(files, kept->file);
		return process_lives(self, kept) &&
		       (kept->pid == KERNEL_PID ||
			checkpoint_process(self, kept->pid)->name_count - kept->number <
				RECENT_JIT_NAMES);
	default:
		return true;
	}
}

static void mark(const struct checkpoint *self, bool *needed)
{
	const struct kept_record *records = self->records.items;
	AUTO_FREE bool *mapped = memory_zeroed(self->records.count, sizeof *mapped);
	CLEANUP(map_deinit) struct map files = {0};
	struct map_slot slot;
	for (size_t position = 0; map_next(&self->processes, &position, &slot);)
		ARRAY_EACH(region,
			   &((const struct kept_process *)map_pointer(slot.value))->space.regions)
			mapped[region->mapping] = true;
	for (size_t number = 0; number < self->records.count; number++)
		if (records[number].scope == STATE_MAPPING &&
		    is_needed(self, &records[number], mapped, &files))
			*map_at(&files, records[number].file) = true;
	for (size_t number = 0; number < self->records.count; number++) {
		const struct kept_record *kept = &records[number];
		needed[number] = map_get(&self->latest, kept->key) == number + 1 &&
				 is_needed(self, kept, mapped, &files);
		if (needed[number] && kept->mapping != NO_ID)
			needed[kept->mapping] = true;
	}
}

/* `numbers` has each record's new number, or NO_ID. Returns what the regions take. */
static size_t renumber_regions(struct kept_process *process, const uint32_t *numbers)
{
	struct space *space = &process->space;
	ARRAY_EACH(region, &space->regions)
		region->mapping = numbers[region->mapping];
	ARRAY_KEEP_IF(region, &space->regions, region->mapping != NO_ID);
	ARRAY_TRIM(&space->regions);
	return ARRAY_BYTES(&space->regions);
}

static size_t class_of(const struct kept_record *kept)
{
	return 3U * kept->kind + (kept->file != NO_FILE ? 2U : kept->is_code);
}

/* Keeps the marked records whose mappings stay too, and adds up the bytes of each class. */
static void compact(struct checkpoint *self, const bool *needed, size_t *class_bytes)
{
	AUTO_FREE uint32_t *numbers = memory_zeroed(self->records.count, sizeof *numbers);
	struct map latest = {0};
	uint32_t count = 0;
	for (size_t number = 0; number < self->records.count; number++) {
		struct kept_record kept = self->records.items[number];
		const bool is_placed = kept.mapping != NO_ID;
		kept.mapping = is_placed ? numbers[kept.mapping] : NO_ID;
		numbers[number] =
			needed[number] && is_placed == (kept.mapping != NO_ID) ? count : NO_ID;
		if (numbers[number] == NO_ID) {
			free(kept.bytes);
			continue;
		}
		self->records.items[count++] = kept;
		*map_at(&latest, kept.key) = count;
		class_bytes[class_of(&kept)] += kept_record_bytes(&kept);
	}
	self->records.count = count;
	map_deinit(&self->latest);
	self->latest = latest;
	class_bytes[CLASS_OF_THREADS] = self->threads.count * KEPT_THREAD_BYTES;
	struct map_slot slot;
	for (size_t position = 0; map_next(&self->processes, &position, &slot);)
		class_bytes[CLASS_OF_THREADS] += renumber_regions(map_pointer(slot.value), numbers);
}

static void unmark_older_half(const struct checkpoint *self, size_t which, size_t class_bytes,
			      bool *needed)
{
	size_t dropped_bytes = 0;
	for (size_t number = 0; number < self->records.count && dropped_bytes <= class_bytes / 2;
	     number++) {
		if (class_of(&self->records.items[number]) != which)
			continue;
		needed[number] = false;
		dropped_bytes += kept_record_bytes(&self->records.items[number]);
	}
}

/* Threads whose EXIT was lost are among those that have been silent for longer than the mean. */
static void drop_silent_threads(struct checkpoint *self)
{
	double mean = 0;
	struct map_slot slot;
	for (size_t position = 0; map_next(&self->threads, &position, &slot);)
		mean += (double)((const struct kept_thread *)map_pointer(slot.value))->heard /
			(double)self->threads.count;
	sweep_tasks(self, (uint64_t)mean + 1);
}

void checkpoint_sweep(struct checkpoint *self)
{
	size_t class_bytes[CLASS_OF_THREADS + 1] = {0};
	/* No file can do without its events. That class stands for none, as in the first pass. */
	const size_t essential = class_of(&(struct kept_record){.kind = RECORD_EVENT});
	size_t largest = essential;
	sweep_tasks(self, 0);
	for (size_t before = SIZE_MAX;; before = self->bytes) {
		AUTO_FREE bool *needed = memory_zeroed(self->records.count, sizeof *needed);
		if (largest == CLASS_OF_THREADS)
			drop_silent_threads(self);
		mark(self, needed);
		if (largest != essential && largest != CLASS_OF_THREADS)
			unmark_older_half(self, largest, class_bytes[largest], needed);
		memset(class_bytes, 0, sizeof class_bytes);
		compact(self, needed, class_bytes);
		class_bytes[essential] =
			class_bytes[class_of(&(struct kept_record){.kind = RECORD_RUN})] = 0;
		self->bytes = 0;
		for (size_t which = 0; which <= CLASS_OF_THREADS; which++) {
			self->bytes += class_bytes[which];
			largest = class_bytes[which] > class_bytes[largest] ? which : largest;
		}
		/* The room that this leaves pays for the next sweep. */
		if (self->bytes <= self->limit_bytes / 4 * 3 || self->bytes == before)
			break;
		self->overflowed = true;
	}
	self->swept_bytes = self->bytes;
}

void checkpoint_deinit(struct checkpoint *self)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(&self->threads, &position, &slot);)
		free(map_pointer(slot.value));
	map_deinit(&self->threads);
	sweep_tasks(self, 0);
	ARRAY_EACH(kept, &self->records)
		free(kept->bytes);
	ARRAY_FREE(&self->records);
	map_deinit(&self->latest);
	map_deinit(&self->waiting_events);
	buffer_deinit(&self->scratch);
}
