/* The journal is played to a second set of tasks, which then says at what address each frame of a
 * sample lay. The ledger and the schedule are merged in by time. */
#include "core/model/save.h"

#include "core/model/replay.h"
#include "core/model/save_places.h"
#include "core/symbols/files/users.h"

struct saver {
	const struct profile *profile;
	struct sink *sink;
	struct error *error;
	bool failed;
	struct replay *replay;
	struct save_places *places;
	struct tasks *tasks;  /* The places' own. */
	size_t next_entry;    /* Of the journal. */
	uint64_t entered_ns;  /* The time of the latest one. */
	bool *pool_announced; /* By thread. */
};

static void emit(struct saver *saver, const struct record *record)
{
	saver->failed = saver->failed || !saver->sink->write(saver->sink, record, saver->error);
}

static void emit_for_places(void *saver, const struct record *record)
{
	emit(saver, record);
}

static void emit_events(struct saver *saver, uint64_t time_ns)
{
	struct record record = record_of(RECORD_EVENT, time_ns);
	for (record.event = 0; record.event < saver->profile->events.count; record.event++) {
		record.description = saver->profile->events.items[record.event].description;
		/* Its waits are weighted already. */
		record.description.off_cpu = false;
		/* Memory holds no more of a sample than ptop shows. */
		record.description.stored_fields = 0;
		record.description.stored_switches = false;
		emit(saver, &record);
	}
}

static void emit_introduction(struct saver *saver)
{
	const struct profile *profile = saver->profile;
	struct record record = record_of(RECORD_RUN, 0);
	record.run = profile->run;
	emit(saver, &record);
	emit_events(saver, 0);
	record = record_of(RECORD_NOTICE, 0);
	record.notice.tells_of_damage = profile->damaged;
	for (size_t index = 0; index < profile->notices.count; index++) {
		record.notice.text = profile->notices.items[index];
		emit(saver, &record);
	}
	if (!profile->history.merged_until_ns)
		return;
	AUTO_FREE char *text =
		memory_format("This was saved from a run at its memory budget. Totals are exact, "
			      "but times in the first %s are known only to within %s.",
			      units_duration(profile->history.merged_until_ns).text,
			      units_duration(profile->history.slice_ns).text);
	record.notice.text = text;
	emit(saver, &record);
}

static void emit_users(struct saver *saver)
{
	struct record record = record_of(RECORD_USER, 0);
	ARRAY_EACH(known, &binaries_users(saver->profile->binaries)->known) {
		record.user = known->record;
		emit(saver, &record);
	}
}

static void emit_measurements(struct saver *saver, uint64_t until_ns)
{
	for (struct record record; replay_next(saver->replay, until_ns, &record);)
		emit(saver, &record);
}

/* Plays the next entry of the journal, if there is one from before `before_ns`. */
static bool play_journal(struct saver *saver, uint64_t before_ns)
{
	const struct profile *profile = saver->profile;
	if (saver->next_entry == profile->journal.entries.count)
		return false;
	const struct journal_entry *entry = &profile->journal.entries.items[saver->next_entry];
	const uint64_t time_ns = profile_time(profile, entry->time_ns);
	if (time_ns >= before_ns)
		return false;
	saver->next_entry++;
	saver->entered_ns = MAX(saver->entered_ns, time_ns);
	/* What is measured at the same instant comes after a birth, and before an exit. */
	if (entry->kind == RECORD_EXIT || time_ns)
		emit_measurements(saver, entry->kind == RECORD_EXIT ? time_ns : time_ns - 1);
	const struct record record = journal_record(profile, entry);
	save_places_follow(
		saver->places, &record,
		entry->kind == RECORD_MMAP ? tasks_mapping(&profile->tasks, entry->mapping) : NULL);
	emit(saver, &record);
	return true;
}

static void announce_thread_name(struct saver *saver, const char *name, struct record record,
				 bool always)
{
	const uint32_t thread = tasks_thread(saver->tasks, record.pid, record.tid);
	if (!always && !strcmp(saver->tasks->threads.items[thread].name, name))
		return;
	record.kind = RECORD_COMM;
	record.misc = 0;
	record.event = NO_ID;
	record.comm = (struct comm_record){.name = name};
	tasks_comm(saver->tasks, &record);
	emit(saver, &record);
}

/* Other tools take the pool for a thread, and learn its name from the COMM. */
static void announce_pool(struct saver *saver, uint32_t thread, uint64_t time_ns)
{
	if (!saver->profile->tasks.threads.items[thread].pooled || saver->pool_announced[thread])
		return;
	saver->pool_announced[thread] = true;
	const struct record record = replay_record_of(saver->profile, RECORD_POOL, thread, time_ns);
	tasks_recorded_pool(saver->tasks, &record);
	emit(saver, &record);
	announce_thread_name(saver, record.pool.name, record, true);
}

/* Brings the tasks to where they were at the entry's first sample. */
static void catch_up(struct saver *saver, const struct entry *entry)
{
	const struct journal *journal = &saver->profile->journal;
	const size_t earlier = entry->context < journal->entries_before_context.count
				       ? journal->entries_before_context.items[entry->context]
				       : journal->entries.count;
	while (play_journal(saver, saver->next_entry < earlier ? UNKNOWN : entry->time_ns))
		continue;
}

static void emit_entry(struct saver *saver, const struct entry *entry)
{
	const struct profile *profile = saver->profile;
	const struct sample_context *context = history_context(&profile->history, entry);
	const struct thread *thread = &profile->tasks.threads.items[context->thread];
	catch_up(saver, entry);
	const uint64_t time_ns = MAX(entry->time_ns, saver->entered_ns);
	emit_measurements(saver, time_ns);

	struct record record = replay_record_of(profile, RECORD_SAMPLE, context->thread,
						profile->run.start_ns + time_ns);
	record.cpu = context->cpu;
	announce_pool(saver, context->thread, record.time_ns);
	announce_thread_name(saver, context->thread_name, record, false);
	const struct saved_stack stack = save_places_find(saver->places, entry, &record);

	const struct data_page *data = history_data_page(&profile->history, entry);
	const struct event_record *event = &profile->events.items[context->event].description;
	const struct perf_event_attr *attr = &event->attr;
	record.event = context->event;
	record.misc =
		(uint16_t)((stack.in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			   (context->exact_address ? PERF_RECORD_MISC_EXACT_IP : 0));
	record.sample = (struct sample_record){
		.ip = stack.ip,
		.period = entry->period,
		.count = entry_samples(entry),
		.data_address = data ? MAX(data->address, 1) : 0,
		.code_page_bytes = context->code_page_bytes,
		.data_page_bytes = data ? data->page_bytes : 0,
		.chain = stack.chain,
		.chain_length = stack.length,
		.end = context->end,
		/* A member of a group that has no period of its own is only ever read. */
		.derived = attr->sample_type & PERF_SAMPLE_READ && !attr->sample_period,
	};
	/* Other tools are to count waits, so the length of merged ones goes apart from them. */
	if (entry->samples && entry->period && schedule_is_off_cpu(event)) {
		record.sample.period = 0;
		emit(saver, &record);
		record.sample.period = entry->period;
		record.sample.count = 0;
	}
	emit(saver, &record);
	if (thread->pooled)
		announce_thread_name(saver, thread->name, record, false);
}

bool profile_save(const struct profile *profile, struct sink *sink, struct error *error)
{
	struct saver saver = {
		.profile = profile,
		.sink = sink,
		.error = error,
		.replay = replay_new(profile),
		.pool_announced = memory_zeroed(profile->tasks.threads.count, sizeof(bool)),
	};
	saver.places = save_places_new(profile, emit_for_places, &saver);
	saver.tasks = save_places_tasks(saver.places);
	emit_introduction(&saver);
	emit_users(&saver);
	for (size_t index = 0; index < profile->history.entries.count && !saver.failed; index++)
		emit_entry(&saver, &profile->history.entries.items[index]);
	while (play_journal(&saver, UNKNOWN))
		continue;
	emit_measurements(&saver, UNKNOWN);
	/* The last record may be one that is not kept. These change nothing, and mark the end. */
	if (profile->duration_ns)
		emit_events(&saver, profile->run.start_ns + profile->duration_ns);

	replay_free(saver.replay);
	save_places_free(saver.places);
	free(saver.pool_announced);
	return !saver.failed;
}
