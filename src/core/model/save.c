/* The journal is played to a second set of tasks, which then says at what address each frame of a
 * sample lay. The ledger and the schedule are merged in by time. */
#include "core/model/save.h"

#include "core/binary/users.h"
#include "core/model/replay.h"

#define UNMAPPED_ADDRESS UINT64_C(1)

/* Where an object was last found. */
struct placement {
	uint64_t space_version;
	uint64_t offset;
	uint64_t size;
	uint64_t address;
};

struct place {
	uint32_t frame;
	bool in_kernel;
	uint64_t address;
};

struct saver {
	const struct profile *profile;
	struct sink *sink;
	struct error *error;
	bool failed;
	struct replay *replay;
	struct text_pool texts;
	struct tasks tasks;
	size_t next_entry;   /* Of the journal. */
	uint64_t entered_ns; /* The time of the latest one. */
	struct placement *placements;
	struct map announced;
	ARRAY(struct place) places; /* Of the sample in hand, leaf first. */
	ARRAY(uint64_t) chain;
};

static void emit(struct saver *saver, const struct record *record)
{
	saver->failed = saver->failed || !saver->sink->write(saver->sink, record, saver->error);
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
	if (record.kind == RECORD_MMAP)
		tasks_map(&saver->tasks, tasks_space(&saver->tasks, record.pid),
			  tasks_mapping(&profile->tasks, entry->mapping));
	else if (record.kind == RECORD_COMM)
		tasks_comm(&saver->tasks, &record);
	else if (record.kind == RECORD_FORK)
		tasks_fork(&saver->tasks, &record);
	else if (record.kind == RECORD_EXIT)
		tasks_exit(&saver->tasks, &record);
	emit(saver, &record);
	return true;
}

static bool find_address(struct saver *saver, const struct space *space, uint32_t object,
			 uint64_t offset, uint64_t *address)
{
	struct placement *last = &saver->placements[object];
	for (size_t index = 0;
	     last->space_version != space->version || offset - last->offset >= last->size;
	     index++) {
		if (index == space->regions.count)
			return false;
		const struct region *region = &space->regions.items[index];
		const struct mapping *mapping = tasks_mapping(&saver->tasks, region->mapping);
		if (mapping->object == object)
			*last = (struct placement){
				space->version, mapping->offset + (region->start - mapping->start),
				region->end - region->start, region->start};
	}
	*address = last->address + (offset - last->offset);
	return true;
}

/* False if a frame's object is not mapped, or not yet. */
static bool gather_places(struct saver *saver, const struct entry *entry, int32_t pid)
{
	const struct profile *profile = saver->profile;
	const struct space *space = tasks_space(&saver->tasks, pid);
	bool found = true;
	saver->places.count = 0;
	for (uint32_t node = entry->stack; node != STACK_ROOT;
	     node = stacks_parent(&profile->stacks, node)) {
		struct place place = {.frame = stacks_frame(&profile->stacks, node),
				      .address = UNMAPPED_ADDRESS};
		const struct function *function = code_function_of(&profile->code, place.frame);
		const uint64_t offset = profile->code.frames.items[place.frame].offset;
		if (place.frame == MARK_TRUNCATED || place.frame == MARK_BROKEN ||
		    function->inlined)
			continue;
		if (place.frame == MARK_FOLDED) {
			place.address = SAVED_FOLDED_ADDRESS;
		} else if (place.frame == MARK_UNSAMPLED) {
			place.address = UNSAMPLED_ADDRESS;
		} else if (code_object_of(&profile->code, place.frame)->kind == OBJECT_KERNEL) {
			place = (struct place){place.frame, true, offset};
		} else if (place.frame != MARK_UNKNOWN &&
			   !find_address(saver, space, function->object, offset, &place.address)) {
			place.in_kernel = find_address(saver, &saver->tasks.kernel,
						       function->object, offset, &place.address);
			place.frame = place.in_kernel ? place.frame : MARK_UNKNOWN;
			found &= place.in_kernel;
		}
		ARRAY_PUSH(&saver->places, place);
	}
	return found;
}

static void announce_name(struct saver *saver, const struct place *place,
			  const struct record *sample)
{
	const struct frame *frame = &saver->profile->code.frames.items[place->frame];
	const struct function *function = code_function_of(&saver->profile->code, place->frame);

	if (!function->size)
		return;
	/* A JIT may put another function in the same place. */
	uint64_t *announced =
		map_at(&saver->announced, hash_number(function->start) + function->object);
	if (*announced == frame->function)
		return;
	*announced = frame->function;
	struct record record = record_of(RECORD_SYMBOL, sample->time_ns);
	record.pid = record.tid = place->in_kernel ? KERNEL_PID : sample->pid;
	record.symbol = code_symbol_record(&saver->profile->code, place->frame, place->address);
	emit(saver, &record);
}

static void announce_thread_name(struct saver *saver, const char *name, struct record record)
{
	const uint32_t thread = tasks_thread(&saver->tasks, record.pid, record.tid);
	if (!strcmp(saver->tasks.threads.items[thread].name, name))
		return;
	record.kind = RECORD_COMM;
	record.comm = (struct comm_record){.name = name};
	tasks_comm(&saver->tasks, &record);
	emit(saver, &record);
}

static void build_chain(struct saver *saver, const struct record *sample)
{
	saver->chain.count = 0;
	for (size_t index = 0; index < saver->places.count; index++) {
		const struct place *place = &saver->places.items[index];
		const bool exact = !index || place->in_kernel != place[-1].in_kernel;
		announce_name(saver, place, sample);
		if (exact)
			ARRAY_PUSH(&saver->chain,
				   place->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
		ARRAY_PUSH(&saver->chain, place->address + !exact);
	}
}

/* Brings the tasks to where they were at the entry's first sample, and finds its frames. */
static void catch_up(struct saver *saver, const struct entry *entry, int32_t pid)
{
	const struct history *history = &saver->profile->history;
	const struct journal *journal = &saver->profile->journal;
	const size_t earlier = entry->setting < journal->entries_before_setting.count
				       ? journal->entries_before_setting.items[entry->setting]
				       : journal->entries.count;
	while (play_journal(saver, saver->next_entry < earlier ? UNKNOWN : entry->time_ns))
		continue;
	const uint64_t doubt_ns = entry->time_ns < history->merged_until_ns ? history->slice_ns : 1;
	while (!gather_places(saver, entry, pid) && play_journal(saver, entry->time_ns + doubt_ns))
		continue;
}

static void emit_entry(struct saver *saver, const struct entry *entry)
{
	const struct profile *profile = saver->profile;
	const struct setting *setting = history_setting(&profile->history, entry);
	const struct thread *thread = &profile->tasks.threads.items[setting->thread];
	catch_up(saver, entry, thread->pid);
	const uint64_t time_ns = MAX(entry->time_ns, saver->entered_ns);
	emit_measurements(saver, time_ns);

	struct record record = record_of(RECORD_SAMPLE, profile->run.start_ns + time_ns);
	record.pid = thread->pid;
	record.tid = thread->tid;
	record.cpu = setting->cpu;
	announce_thread_name(saver, setting->thread_name, record);
	build_chain(saver, &record);

	const struct place *leaf = saver->places.items;
	const struct data_page *data = history_data_page(&profile->history, entry);
	const struct event_record *event = &profile->events.items[setting->event].description;
	const struct perf_event_attr *attr = &event->attr;
	record.event = setting->event;
	record.misc =
		(uint16_t)((leaf->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			   (setting->exact_address ? PERF_RECORD_MISC_EXACT_IP : 0));
	record.sample = (struct sample_record){
		.ip = leaf->frame < MARK_COUNT ? leaf->address : profile_address_of(profile, entry),
		.period = entry->period,
		.count = entry_samples(entry),
		.data_address = data ? MAX(data->address, 1) : 0,
		.code_page_bytes = setting->code_page_bytes,
		.data_page_bytes = data ? data->page_bytes : 0,
		.chain = saver->chain.items,
		.chain_length = (uint32_t)saver->chain.count,
		.end = setting->end,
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
}

bool profile_save(const struct profile *profile, struct sink *sink, struct error *error)
{
	struct saver saver = {
		.profile = profile,
		.sink = sink,
		.error = error,
		.replay = replay_new(profile),
		.placements = memory_zeroed(profile->code.objects.count, sizeof *saver.placements),
	};
	saver.tasks.texts = &saver.texts;
	/* Merged samples may count for a thread that exited long before them. */
	saver.tasks.keeps_exited = profile->history.merged_until_ns != 0;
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
	tasks_deinit(&saver.tasks);
	text_pool_deinit(&saver.texts);
	free(saver.placements);
	map_deinit(&saver.announced);
	ARRAY_FREE(&saver.places);
	ARRAY_FREE(&saver.chain);
	return !saver.failed;
}
