#include "core/model/journal.h"

#include "core/model/profile.h"

/* What an MMAP says beyond `struct mapping`. Every process that maps the file shares it. */
struct mapped_file {
	uint64_t inode;
	uint64_t inode_generation;
	uint32_t major;
	uint32_t minor;
	uint32_t flags;
	struct build_id build_id;
	uint8_t padding[7];
};

void journal_deinit(struct journal *journal)
{
	ARRAY_FREE(&journal->entries);
	ARRAY_FREE(&journal->entries_before_context);
	ARRAY_FREE(&journal->file_of_mapping);
	intern_table_deinit(&journal->files);
}

size_t journal_bytes(const struct journal *journal)
{
	return ARRAY_BYTES(&journal->entries) + ARRAY_BYTES(&journal->entries_before_context) +
	       ARRAY_BYTES(&journal->file_of_mapping) +
	       journal->files.count * sizeof(struct mapped_file) +
	       map_bytes(&journal->files.numbers);
}

static struct journal_entry *append(struct profile *profile, const struct record *record)
{
	struct journal *journal = &profile->journal;
	while (journal->entries_before_context.count < profile->history.contexts.count)
		ARRAY_PUSH(&journal->entries_before_context, (uint32_t)journal->entries.count);
	journal->samples_at_last_entry = profile->samples;
	ARRAY_PUSH(&journal->entries, (struct journal_entry){.time_ns = record->time_ns,
							     .pid = record->pid,
							     .tid = record->tid,
							     .misc = record->misc,
							     .kind = (uint8_t)record->kind,
							     .cpu = record->cpu});
	return ARRAY_LAST(&journal->entries);
}

/* Some servers rename a thread for each request. A name that no sample saw need not be kept. */
static struct journal_entry *unseen_name(struct profile *profile, const struct record *record)
{
	const struct journal *journal = &profile->journal;
	if (!journal->entries.count || journal->samples_at_last_entry != profile->samples ||
	    record->comm.exec)
		return NULL;
	struct journal_entry *last = ARRAY_LAST(&journal->entries);
	return last->kind == RECORD_COMM && last->pid == record->pid && last->tid == record->tid
		       ? last
		       : NULL;
}

void journal_add(struct profile *profile, const struct record *record)
{
	if (profile->options.digest.wanted)
		return;
	if (record->kind == RECORD_FORK || record->kind == RECORD_EXIT) {
		append(profile, record)->task = record->task;
	} else if (record->kind == RECORD_COMM) {
		struct journal_entry *entry = unseen_name(profile, record);
		if (!entry) {
			entry = append(profile, record);
			entry->exec = record->comm.exec;
		}
		entry->name = intern_text(&profile->names, record->comm.name);
	} else if (record->kind == RECORD_BACKING &&
		   profile->backings.count > profile->journal.backing_count) {
		profile->journal.backing_count = profile->backings.count;
		append(profile, record)->backing = profile->backings.count - 1;
	}
}

static void set_file(struct journal *journal, uint32_t mapping, const struct mapped_file *file)
{
	ARRAY_EXTEND(&journal->file_of_mapping, (size_t)mapping + 1);
	journal->file_of_mapping.items[mapping] =
		intern_value(&journal->files, file, sizeof *file) + 1;
}

void journal_add_mapping(struct profile *profile, const struct record *record,
			 const struct mapping *mapping)
{
	struct tasks *tasks = &profile->tasks;
	if (profile->options.digest.wanted || mapping->end <= mapping->start)
		return;
	const uint32_t number = intern_value(&tasks->mappings, mapping, sizeof *mapping);
	/* A JIT maps the same range again each time that it changes the protection. */
	const struct region *region = space_find(tasks_space(tasks, record->pid), mapping->start);
	if (region && region->mapping == number && region->end == mapping->end)
		return;
	const struct mmap_record *mmap = &record->mmap;
	const struct mapped_file file = {
		mmap->inode, mmap->inode_generation, mmap->major, mmap->minor,
		mmap->flags, mmap->build_id,         {0}};
	append(profile, record)->mapping = number;
	set_file(&profile->journal, number, &file);
}

static const struct mapped_file *file_of(const struct journal *journal, uint32_t mapping)
{
	static const struct mapped_file NONE;
	const uint32_t file = mapping < journal->file_of_mapping.count
				      ? journal->file_of_mapping.items[mapping]
				      : 0;
	return file ? (const struct mapped_file *)journal->files.items + file - 1 : &NONE;
}

/* At one instant, exits come last, and a process's first thread before its others. */
static int compare_entries(const void *first_entry, const void *second_entry)
{
	const struct journal_entry *first = first_entry;
	const struct journal_entry *second = second_entry;
	if (first->time_ns != second->time_ns)
		return COMPARE(first->time_ns, second->time_ns);
	if ((first->kind == RECORD_EXIT) != (second->kind == RECORD_EXIT))
		return first->kind == RECORD_EXIT ? 1 : -1;
	if ((first->pid == first->tid) != (second->pid == second->tid))
		return first->pid == first->tid ? -1 : 1;
	return COMPARE(first->cpu, second->cpu);
}

/* Until the entries are sorted, `cpu` holds the order in which they were made. */
static struct journal_entry *restate(struct journal *journal, const struct thread *thread,
				     enum record_kind kind, uint64_t time_ns)
{
	const struct journal_entry entry = {.time_ns = time_ns,
					    .pid = thread->pid,
					    .tid = thread->tid,
					    .kind = (uint8_t)kind,
					    .cpu = (int32_t)journal->entries.count};
	ARRAY_PUSH(&journal->entries, entry);
	return ARRAY_LAST(&journal->entries);
}

/* Returns when it was born, on the records' clock; or 0. */
static uint64_t restate_thread(const struct profile *profile, uint32_t number,
			       struct journal *journal)
{
	const struct thread *thread = &profile->tasks.threads.items[number];
	const uint64_t start_ns = profile->run.start_ns == UNKNOWN ? 0 : profile->run.start_ns;
	uint64_t started_ns = 0;
	uint64_t exited_ns = 0;
	schedule_lifetime(&profile->schedule, number, &started_ns, &exited_ns);
	const uint64_t born_ns = started_ns == UNKNOWN ? 0 : start_ns + started_ns;
	const uint64_t end_ns = start_ns + MIN(exited_ns, profile->duration_ns);
	const int32_t parent = thread->pid == thread->tid ? 0 : thread->pid;
	if (born_ns) {
		struct journal_entry *birth = restate(journal, thread, RECORD_FORK, born_ns);
		birth->task = (struct task_record){parent, parent};
		birth->misc = PERF_RECORD_MISC_FORK_EXEC;
	}
	restate(journal, thread, RECORD_COMM, born_ns)->name = thread->name;
	/* Its samples may have had other names in between. */
	restate(journal, thread, RECORD_COMM, end_ns)->name = thread->name;
	if (exited_ns != UNKNOWN)
		restate(journal, thread, RECORD_EXIT, end_ns)->task =
			(struct task_record){parent, parent};
	return born_ns;
}

static uint32_t entries_until(const struct journal *journal, uint64_t time_ns)
{
	size_t low = 0;
	for (size_t high = journal->entries.count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const struct journal_entry *entry = &journal->entries.items[middle];
		if (entry->time_ns < time_ns ||
		    (entry->time_ns == time_ns && entry->kind != RECORD_EXIT))
			low = middle + 1;
		else
			high = middle;
	}
	return (uint32_t)low;
}

static void restate_threads(const struct profile *profile, struct journal *journal)
{
	const struct tasks *tasks = &profile->tasks;
	AUTO_FREE uint64_t *born_ns = memory_zeroed(tasks->threads.count, sizeof *born_ns);
	AUTO_FREE uint64_t *process_ns = memory_zeroed(tasks->processes.count, sizeof *process_ns);
	for (uint32_t number = 0; number < tasks->threads.count; number++) {
		const struct thread *thread = &tasks->threads.items[number];
		if (thread->pooled || thread->tid < 0)
			continue;
		born_ns[number] = restate_thread(profile, number, journal);
		if (thread->tid == thread->pid)
			process_ns[thread->process] = born_ns[number];
	}
	ARRAY_SORT(&journal->entries, compare_entries);
	ARRAY_EACH(entry, &journal->entries)
		entry->cpu = NO_CPU;
	const struct sample_context *contexts = profile->history.contexts.items;
	for (size_t number = 0; number < profile->history.contexts.count; number++) {
		const uint32_t thread = contexts[number].thread;
		const uint32_t earlier = entries_until(
			journal,
			MAX(born_ns[thread], process_ns[tasks->threads.items[thread].process]));
		ARRAY_PUSH(&journal->entries_before_context, earlier);
	}
}

void journal_restart(struct profile *profile, const uint32_t *mappings)
{
	struct journal *old = &profile->journal;
	if (profile->options.digest.wanted)
		return;
	struct journal journal = {.samples_at_last_entry = UNKNOWN,
				  .backing_count = profile->backings.count};
	for (uint32_t number = 0; number < old->file_of_mapping.count; number++)
		if (mappings[number] != NO_ID)
			set_file(&journal, mappings[number], file_of(old, number));
	ARRAY_EACH(entry, &old->entries) {
		if (entry->kind != RECORD_MMAP || entry->pid != KERNEL_PID ||
		    mappings[entry->mapping] == NO_ID)
			continue;
		struct journal_entry *kept =
			restate(&journal, &(struct thread){.pid = KERNEL_PID, .tid = entry->tid},
				RECORD_MMAP, 0);
		kept->misc = entry->misc;
		kept->mapping = mappings[entry->mapping];
	}
	restate_threads(profile, &journal);
	journal_deinit(old);
	*old = journal;
}

struct mmap_record journal_mmap(const struct journal *journal, const struct mapping *mapping,
				uint32_t number)
{
	const struct mapped_file *file = file_of(journal, number);
	return (struct mmap_record){.start = mapping->start,
				    .length = mapping->end - mapping->start,
				    .file_offset = mapping->offset,
				    .major = file->major,
				    .minor = file->minor,
				    .inode = file->inode,
				    .inode_generation = file->inode_generation,
				    .build_id = file->build_id,
				    .protection = mapping->protection,
				    .flags = file->flags,
				    .path = mapping->path};
}

struct record journal_record(const struct profile *profile, const struct journal_entry *entry)
{
	struct record record = record_of(entry->kind, entry->time_ns);
	record.pid = entry->pid;
	record.tid = entry->tid;
	record.cpu = entry->cpu;
	record.misc = entry->misc;
	if (entry->kind == RECORD_COMM) {
		record.comm = (struct comm_record){entry->name, entry->exec};
	} else if (entry->kind == RECORD_BACKING) {
		record.backing = profile->backings.items[entry->backing].record;
	} else if (entry->kind == RECORD_MMAP) {
		record.mmap = journal_mmap(&profile->journal,
					   tasks_mapping(&profile->tasks, entry->mapping),
					   entry->mapping);
	} else {
		record.task = entry->task;
	}
	return record;
}
