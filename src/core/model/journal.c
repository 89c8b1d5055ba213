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
	ARRAY_FREE(&journal->entries_before_setting);
	intern_table_deinit(&journal->files);
}

size_t journal_bytes(const struct journal *journal)
{
	return ARRAY_BYTES(&journal->entries) + ARRAY_BYTES(&journal->entries_before_setting) +
	       journal->files.count * sizeof(struct mapped_file) +
	       map_bytes(&journal->files.numbers);
}

static struct journal_entry *append(struct profile *profile, const struct record *record)
{
	struct journal *journal = &profile->journal;
	while (journal->entries_before_setting.count < profile->history.settings.count)
		ARRAY_PUSH(&journal->entries_before_setting, (uint32_t)journal->entries.count);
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
		entry->name = intern_text(&profile->texts, record->comm.name);
	} else if (record->kind == RECORD_BACKING &&
		   profile->backings.count > profile->journal.backing_count) {
		profile->journal.backing_count = profile->backings.count;
		append(profile, record)->backing = profile->backings.count - 1;
	}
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
	struct journal_entry *entry = append(profile, record);
	entry->mapping = number;
	entry->file = intern_value(&profile->journal.files, &file, sizeof file);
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
		const struct mapping *mapping = tasks_mapping(&profile->tasks, entry->mapping);
		const struct mapped_file *file =
			(const struct mapped_file *)profile->journal.files.items + entry->file;
		record.mmap = (struct mmap_record){.start = mapping->start,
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
	} else {
		record.task = entry->task;
	}
	return record;
}
