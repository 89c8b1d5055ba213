/* Takes each record into the part of the profile that it is about. */
#include <sys/mman.h>

#include "core/model/budget/compact.h"
#include "core/model/budget/sweep.h"
#include "core/model/sample.h"
#include "core/symbols/build_id.h"
#include "core/symbols/files/users.h"

enum {
	ADDITIONS_PER_BUDGET_CHECK = 1024,
	/* A check visits each process and object. */
	VISITS_PER_ADDITION = 8,
	MOST_NOTICES = 100,
	MOST_EVENTS = UINT16_MAX
};

static const char *keep(struct profile *profile, const char *text)
{
	return intern_text(&profile->texts, text ? text : "");
}

static void add_run(struct profile *profile, const struct run_record *run)
{
	const uint64_t known_start_ns = profile->run.start_ns;
	profile->run = *run;
	profile->run.target = keep(profile, run->target);
	profile->run.host = keep(profile, run->host);
	profile->run.kernel_release = keep(profile, run->kernel_release);
	profile->run.capture = keep(profile, run->capture);
	profile->run.capture_reason = keep(profile, run->capture_reason);
	binaries_describe_run(profile->binaries, &profile->run);
	profile->schedule.switches_on = run->has_switches;
	if (known_start_ns != UNKNOWN)
		profile->run.start_ns = known_start_ns;
}

static struct profile_event *find_event(struct profile *profile, uint32_t number)
{
	while (profile->events.count <= number)
		ARRAY_PUSH(&profile->events,
			   (struct profile_event){
				   .description = {.name = "[unknown]", .requested = "[unknown]"}});
	return &profile->events.items[number];
}

static void add_event(struct profile *profile, const struct record *record)
{
	if (record->event >= MOST_EVENTS)
		return;
	const struct event_record *given = &record->description;
	struct profile_event *event = find_event(profile, record->event);
	event->fallbacks =
		memory_resize(event->fallbacks, given->fallback_count, sizeof *event->fallbacks);
	for (uint32_t index = 0; index < given->fallback_count; index++) {
		const struct fallback_step *step = &given->fallbacks[index];
		event->fallbacks[index] = (struct fallback_step){keep(profile, step->tried),
								 keep(profile, step->error),
								 keep(profile, step->remedy)};
	}
	event->description = *given;
	event->description.name = keep(profile, given->name);
	event->description.pmu = keep(profile, given->pmu);
	event->description.requested =
		keep(profile, given->requested ? given->requested : given->name);
	event->description.fallbacks = event->fallbacks;
}

void profile_add_notice(struct profile *profile, const char *text)
{
	if (profile->notices.count >= MOST_NOTICES)
		return;
	const char *kept = keep(profile, text);
	ARRAY_EACH(notice, &profile->notices)
		if (*notice == kept)
			return;
	ARRAY_PUSH(&profile->notices, kept);
}

static void add_mmap(struct profile *profile, const struct record *record)
{
	const struct mmap_record *mmap = &record->mmap;
	struct mapping mapping = {
		.start = mmap->start,
		.end = mmap->length > UINT64_MAX - mmap->start ? UINT64_MAX
							       : mmap->start + mmap->length,
		.offset = mmap->file_offset,
		.path = intern_text(&profile->names, mmap->path ? mmap->path : ""),
		.object = NO_OBJECT,
		.protection = mmap->protection,
	};
	if (mmap->protection & PROT_EXEC) {
		struct binary *binary = binaries_for_mmap(profile->binaries, record);
		const bool is_kernel =
			record->pid == KERNEL_PID && binary == binaries_kernel(profile->binaries);
		mapping.object =
			is_kernel ? profile_kernel_object(profile)
				  : code_object(&profile->code, binary, mapping.path, record->pid);
		if (frame_traits(binary_frame_kind(binary))->names_change)
			mapping.offset = mapping.start;
		code_note_mapping(&profile->code, mapping.object, profile->on_symbol != NULL);
		profile_retry_missing_file(profile, mapping.object);
	}
	if (!(mmap->protection & PROT_EXEC) && strcmp(mapping.path, "//anon") == 0 &&
	    tasks_starts_heap(&profile->tasks, tasks_space(&profile->tasks, record->pid),
			      mapping.start))
		mapping.path = intern_text(&profile->names, "[heap]");
	tasks_map(&profile->tasks, tasks_space(&profile->tasks, record->pid), &mapping);
	sweep_idle_binaries(profile);
}

static void add_symbol(struct profile *profile, const struct record *record)
{
	const struct symbol_record *given = &record->symbol;
	struct symbol symbol = {given->start, given->size, given->named ? given->name : NULL,
				given->source, given->aliases};
	const struct space *space = tasks_space(&profile->tasks, record->pid);
	const struct region *region = space_find(space, given->start);
	if (!region)
		region = space_find(space, given->start + given->size - 1);
	uint32_t object = record->pid == KERNEL_PID ? profile_kernel_object(profile) : NO_OBJECT;
	if (region) {
		const struct mapping *mapping = tasks_mapping(&profile->tasks, region->mapping);
		object = profile_object_in(profile, mapping, record->pid);
		symbol.start += mapping->offset - mapping->start;
	}
	if (object != NO_OBJECT)
		code_save_symbol(&profile->code, object, &symbol);
}

static void add_name_problem(struct code *code, const struct record *record)
{
	const struct name_problem_record *problem = &record->name_problem;
	ARRAY_EACH(object, &code->objects) {
		if (!object->binary || object->pid != record->pid ||
		    strcmp(object->path, problem->path) != 0)
			continue;
		/* A program that was rebuilt has the same path. */
		const struct build_id *id = binary_build_id(object->binary);
		if (!id->size || !problem->build_id.size || build_id_equal(id, &problem->build_id))
			code_set_problem(object, problem);
	}
}

static void add_inlined_call(struct profile *profile, const struct record *record)
{
	const uint64_t address = record->inlined.address;
	const struct region *region =
		space_find(tasks_space(&profile->tasks, record->pid), address);
	const struct mapping *mapping =
		region ? tasks_mapping(&profile->tasks, region->mapping) : NULL;
	if (mapping && object_traits(&profile->code.objects.items[mapping->object])->in_file)
		code_save_call(&profile->code, mapping->object,
			       address - mapping->start + mapping->offset, &record->inlined);
}

void profile_add_entry(struct profile *profile, const struct entry *entry)
{
	const struct sample_context *context = history_context(&profile->history, entry);
	struct profile_event *event = find_event(profile, context->event);
	event->samples += entry_samples(entry);
	event->period += entry->period;
	event->exact_samples += context->exact_address ? entry_samples(entry) : 0;
	history_append(&profile->history, entry);
	profile->additions_unchecked++;
	if (!profile->options.digest.wanted)
		return;
	const bool idle = !profile->tasks.threads.items[context->thread].tid;
	digest_add(&profile->digest, DIGEST_EVENT(context->event),
		   (struct track_point){
			   ARRAY_LAST(&profile->history.entries)->time_ns,
			   {entry_samples(entry), entry->period, idle ? 0 : entry->period}});
}

/* The sample of a wait loses its period here. The schedule adds the time as it passes. */
static void schedule_sample(struct profile *profile, struct entry *entry)
{
	const struct sample_context context = *history_context(&profile->history, entry);
	const bool waits = profile->events.items[context.event].description.period_from_switches;
	if (waits)
		entry->period = 0;
	if (!profile->run.has_switches || profile->tasks.threads.items[context.thread].tid <= 0)
		return;
	if (entry->samples)
		schedule_note_running(&profile->schedule, context.thread);
	if (waits)
		schedule_begin_wait(&profile->schedule, context.thread, entry);
}

static void schedule_record(struct profile *profile, const struct record *record)
{
	/* Thread 0 stands for the idle task of every CPU at once. */
	if (record->tid > 0)
		schedule_add(&profile->schedule,
			     tasks_thread(&profile->tasks, record->pid, record->tid), record);
}

static void add_sample(struct profile *profile, const struct record *record)
{
	const uint64_t count = MIN(record->sample.count, SAMPLE_COUNT_LIMIT);
	if (!record->sample.derived && !profile_is_companion(profile, record->event))
		profile->samples += count;
	if (record->event >= MOST_EVENTS)
		return;
	find_event(profile, record->event)->derived |= record->sample.derived;
	struct entry entry = sample_to_entry(profile, record);
	entry.samples = (uint32_t)(count % ENTRY_BULK_SAMPLES);
	if (count >= ENTRY_BULK_SAMPLES) {
		struct entry bulk = entry;
		bulk.samples = ENTRY_IS_BULK | (uint32_t)(count / ENTRY_BULK_SAMPLES);
		bulk.period = units_scale(entry.period, entry_samples(&bulk), count);
		entry.period -= bulk.period;
		if (entry.samples)
			profile_add_entry(profile, &bulk);
		else
			entry = bulk;
	}
	schedule_sample(profile, &entry);
	profile_add_entry(profile, &entry);
	history_weigh_last(&profile->history, &record->sample.weights);
	stacks_mark_recent_repeats(&profile->stacks, &profile->code);
}

/* A JIT's last names come just before it goes, and the next process with its pid has its own. */
static void end_process(struct profile *profile, int32_t pid)
{
	if (profile->code.unnamed.count)
		profile_refresh_names(profile);
	binaries_end_process(profile->binaries, pid);
}

/* A thread that calls exec goes on under the first one's id, and no record ends its own. */
static void end_other_threads(struct profile *profile, const struct record *exec)
{
	struct tasks *tasks = &profile->tasks;
	const uint32_t kept = tasks_thread(tasks, exec->pid, exec->tid);
	const uint32_t process = tasks->threads.items[kept].process;
	struct record exit = record_of(RECORD_EXIT, exec->time_ns);
	exit.pid = exec->pid;
	for (uint32_t number = tasks->processes.items[process].newest_thread;
	     number != NO_ID && tasks->processes.items[process].live_threads > 1;
	     number = tasks->threads.items[number].older_sibling) {
		const struct thread *thread = &tasks->threads.items[number];
		if (number == kept || thread->exited)
			continue;
		exit.tid = thread->tid;
		tasks_end_thread(tasks, number);
		schedule_record(profile, &exit);
	}
}

void profile_end_thread(struct profile *profile, uint32_t thread)
{
	struct tasks *tasks = &profile->tasks;
	const uint32_t number = tasks->threads.items[thread].process;
	const struct process *process = &tasks->processes.items[number];
	tasks_end_thread(tasks, thread);
	if (process->exited &&
	    map_get(&tasks->process_of_pid, (uint32_t)process->pid) == number + 1)
		end_process(profile, process->pid);
}

static void check_budget(struct profile *profile, enum record_kind kind)
{
	profile->additions_unchecked += kind != RECORD_SAMPLE && kind != RECORD_SWITCH;
	const size_t visits = profile->tasks.processes.count + profile->code.objects.count;
	if (profile->additions_unchecked <
	    MAX(ADDITIONS_PER_BUDGET_CHECK, visits / VISITS_PER_ADDITION))
		return;
	profile->additions_unchecked = 0;
	compact_to_budget(profile);
}

void profile_add(struct profile *profile, const struct record *record)
{
	if (record->kind == RECORD_SAMPLE && profile->run.start_ns == UNKNOWN)
		profile->run.start_ns = record->time_ns;
	if (record->time_ns != UNKNOWN)
		profile->duration_ns =
			MAX(profile->duration_ns, profile_time(profile, record->time_ns));
	const struct run_clock clock = {profile->run.start_ns, profile->duration_ns};
	if (profile->options.digest.wanted)
		digest_advance(&profile->digest, clock.now_ns);
	schedule_advance(&profile->schedule, clock);
	switch (record->kind) {
	case RECORD_SAMPLE:
		add_sample(profile, record);
		break;
	case RECORD_MMAP:
		add_mmap(profile, record);
		break;
	case RECORD_COMM:
		if (record->comm.exec)
			end_process(profile, record->pid);
		tasks_comm(&profile->tasks, record);
		if (record->comm.exec)
			end_other_threads(profile, record);
		schedule_record(profile, record);
		break;
	case RECORD_FORK:
		tasks_fork(&profile->tasks, record);
		schedule_record(profile, record);
		break;
	case RECORD_EXIT:
		profile_end_thread(profile,
				   tasks_thread(&profile->tasks, record->pid, record->tid));
		schedule_record(profile, record);
		break;
	case RECORD_SWITCH:
	case RECORD_THREAD_STATE:
	case RECORD_THREAD_TIMES:
		/* After a loss, the budget takes threads that are silent to have exited. */
		if (!profile->options.names_only || profile->schedule.last_loss_ns ||
		    profile->ledger.latest_status.side_band_lost)
			schedule_record(profile, record);
		break;
	case RECORD_LOSS:
		schedule_note_loss(&profile->schedule);
		break;
	case RECORD_SWITCH_GAP:
		schedule_note_gap(&profile->schedule, record->switch_gap.length_ns);
		break;
	case RECORD_RUN:
		add_run(profile, &record->run);
		break;
	case RECORD_EVENT:
		add_event(profile, record);
		break;
	case RECORD_NOTICE:
		profile_add_notice(profile, record->notice.text);
		profile->damaged |= record->notice.tells_of_damage;
		break;
	case RECORD_STATUS:
		profile->target_exited |= record->status.target_exited;
		break;
	case RECORD_BACKING:
		backings_add(&profile->backings, &profile->tasks, &profile->texts, record);
		break;
	case RECORD_USER:
		users_add(binaries_users(profile->binaries), &record->user);
		break;
	case RECORD_INLINED:
		add_inlined_call(profile, record);
		break;
	case RECORD_NAME_PROBLEM:
		add_name_problem(&profile->code, record);
		break;
	case RECORD_SYMBOL:
		add_symbol(profile, record);
		break;
	default:
		break;
	}
	const bool is_gap = record->kind == RECORD_LOSS || record->kind == RECORD_THROTTLE ||
			    record->kind == RECORD_UNTHROTTLE;
	if (record->kind != RECORD_SAMPLE &&
	    !(is_gap && profile_is_companion(profile, record->event)))
		ledger_add(&profile->ledger, clock, record);
	compact_thin_tracks(profile);
	check_budget(profile, record->kind);
}

void profile_finish(struct profile *profile)
{
	ledger_finish(&profile->ledger, profile->duration_ns);
	schedule_finish(&profile->schedule);
	profile->finished = true;
}
