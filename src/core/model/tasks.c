#include "core/model/tasks.h"

/* Samples can follow a process's EXIT record, so its regions outlast it for a while. */
enum {
	EXITED_PROCESSES_KEPT = 128,
	/* Each child has a copy of its parent's, so fewer are kept of one that has very many. */
	EXITED_REGIONS_KEPT = 1 << 15,
	/* A query on threads makes a row for each. */
	QUERY_BYTES_PER_TASK = 192,
	/* About as many libraries as a large program starts with. */
	EARLY_REGIONS = 512,
};

void tasks_deinit(struct tasks *tasks)
{
	ARRAY_EACH(process, &tasks->processes)
		ARRAY_FREE(&process->space.regions);
	ARRAY_FREE(&tasks->processes);
	ARRAY_FREE(&tasks->threads);
	ARRAY_FREE(&tasks->kernel.regions);
	ARRAY_FREE(&tasks->exited);
	numbering_deinit(&tasks->process_numbers);
	numbering_deinit(&tasks->thread_numbers);
	intern_table_deinit(&tasks->mappings);
	map_deinit(&tasks->process_of_pid);
	map_deinit(&tasks->thread_of_tid);
}

size_t tasks_bytes(const struct tasks *tasks)
{
	size_t bytes =
		tasks->process_numbers.in_use * (sizeof(struct process) + QUERY_BYTES_PER_TASK) +
		tasks->thread_numbers.in_use * (sizeof(struct thread) + QUERY_BYTES_PER_TASK) +
		tasks->mappings.count * sizeof(struct mapping) +
		map_bytes(&tasks->mappings.numbers) + map_bytes(&tasks->process_of_pid) +
		map_bytes(&tasks->thread_of_tid);
	ARRAY_EACH(process, &tasks->processes)
		bytes += ARRAY_BYTES(&process->space.regions);
	return bytes;
}

static uint32_t new_process(struct tasks *tasks, int32_t pid, const char *name)
{
	return NUMBERING_ADD(&tasks->process_numbers, &tasks->processes,
			     (struct process){.pid = pid,
					      .name = name,
					      .newest_thread = NO_ID,
					      .space.version = ++tasks->last_version});
}

static uint32_t add_process(struct tasks *tasks, int32_t pid)
{
	const uint32_t number = new_process(tasks, pid, pid ? "[unknown]" : "swapper");
	*map_at(&tasks->process_of_pid, (uint32_t)pid) = number + 1;
	return number;
}

static uint32_t find_process(struct tasks *tasks, int32_t pid)
{
	const uint64_t known = map_get(&tasks->process_of_pid, (uint32_t)pid);
	return known ? (uint32_t)known - 1 : add_process(tasks, pid);
}

static void link_thread(struct tasks *tasks, uint32_t number)
{
	struct thread *thread = &tasks->threads.items[number];
	thread->older_sibling = tasks->processes.items[thread->process].newest_thread;
	tasks->processes.items[thread->process].newest_thread = number;
}

static uint32_t new_thread(struct tasks *tasks, struct thread thread)
{
	thread.pid = tasks->processes.items[thread.process].pid;
	thread.exit_number = tasks->exit_count;
	const uint32_t number = NUMBERING_ADD(&tasks->thread_numbers, &tasks->threads, thread);
	link_thread(tasks, number);
	return number;
}

static uint32_t add_thread(struct tasks *tasks, uint32_t process_number, int32_t tid)
{
	struct process *process = &tasks->processes.items[process_number];
	/* A thread that has lost its id is past its EXIT, and no other will come. */
	const bool reaped = tid < 0 && process->pid >= 0;
	process->live_threads += !reaped;
	process->exited &= reaped;
	const uint32_t number = new_thread(tasks, (struct thread){.tid = tid,
								  .process = process_number,
								  .name = process->name,
								  .exited = reaped});
	*map_at(&tasks->thread_of_tid, (uint32_t)tid) = number + 1;
	return number;
}

static uint32_t known_thread(const struct tasks *tasks, int32_t pid, int32_t tid)
{
	const uint64_t known = map_get(&tasks->thread_of_tid, (uint32_t)tid);
	/* A task that is being reaped has lost its pid. */
	return known && (pid == -1 || tasks->threads.items[known - 1].pid == pid)
		       ? (uint32_t)known - 1
		       : NO_ID;
}

uint32_t tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
	const uint32_t known = known_thread(tasks, pid, tid);
	return known != NO_ID ? known : add_thread(tasks, find_process(tasks, pid), tid);
}

void tasks_fork(struct tasks *tasks, const struct record *record)
{
	const bool is_process =
		record->pid == record->tid && record->pid != record->task.parent_pid;
	const uint32_t parent =
		known_thread(tasks, record->task.parent_pid, record->task.parent_tid);
	/* A task born during the attach is known from /proc before its FORK arrives. */
	uint32_t child = known_thread(tasks, record->pid, record->tid);
	if (child == NO_ID || tasks->threads.items[child].exited) {
		const uint64_t known = map_get(&tasks->process_of_pid, (uint32_t)record->pid);
		const bool reused =
			is_process &&
			(child != NO_ID || (known && tasks->processes.items[known - 1].exited));
		child = add_thread(tasks,
				   reused ? add_process(tasks, record->pid)
					  : find_process(tasks, record->pid),
				   record->tid);
	}
	if (parent == NO_ID || parent == child || (record->misc & PERF_RECORD_MISC_FORK_EXEC))
		return;
	const struct thread *from = &tasks->threads.items[parent];
	struct thread *thread = &tasks->threads.items[child];
	thread->name = from->name;
	if (!is_process || from->process == thread->process)
		return;
	struct process *process = &tasks->processes.items[thread->process];
	process->name = from->name;
	process->space.regions.count = 0;
	process->space.version = ++tasks->last_version;
	ARRAY_EACH(region, &tasks->processes.items[from->process].space.regions)
		ARRAY_PUSH(&process->space.regions, *region);
}

static void forget_older_regions(struct tasks *tasks, size_t kept)
{
	const size_t forgotten = tasks->exited.count - kept;
	for (size_t index = 0; index < forgotten; index++) {
		struct process *process = &tasks->processes.items[tasks->exited.items[index]];
		if (process->exited) {
			ARRAY_FREE(&process->space.regions);
			process->space.version = ++tasks->last_version;
		}
	}
	ARRAY_DROP_FIRST(&tasks->exited, forgotten);
}

void tasks_end_thread(struct tasks *tasks, uint32_t number)
{
	struct thread *thread = &tasks->threads.items[number];
	if (thread->exited)
		return;
	thread->exited = true;
	thread->exit_number = ++tasks->exit_count;
	struct process *process = &tasks->processes.items[thread->process];
	if (--process->live_threads || process->pooled)
		return;
	process->exited = true;
	ARRAY_PUSH(&tasks->exited, thread->process);
	const size_t kept = MIN(EXITED_PROCESSES_KEPT,
				2 + EXITED_REGIONS_KEPT / (process->space.regions.count + 1));
	if (tasks->exited.count >= 2 * kept)
		forget_older_regions(tasks, kept);
}

void tasks_comm(struct tasks *tasks, const struct record *record)
{
	const uint32_t number = tasks_thread(tasks, record->pid, record->tid);
	struct thread *thread = &tasks->threads.items[number];
	struct process *process = &tasks->processes.items[thread->process];
	thread->name = intern_text(tasks->texts, record->comm.name);
	if (thread->pooled)
		return;
	if (record->pid == record->tid || process->live_threads == 1)
		process->name = thread->name;
	if (!record->comm.exec)
		return;
	/* Whichever thread called exec goes on under the id of the first. */
	process->live_threads += thread->exited;
	thread->exited = process->exited = false;
	process->space.regions.count = 0;
	process->space.version = ++tasks->last_version;
}

uint32_t tasks_add_process_pool(struct tasks *tasks, const char *name)
{
	const uint32_t number = new_process(tasks, FIRST_POOL_ID, name);
	tasks->processes.items[number].pooled = true;
	return number;
}

uint32_t tasks_add_thread_pool(struct tasks *tasks, uint32_t process, const char *name)
{
	return new_thread(tasks, (struct thread){.tid = FIRST_POOL_ID,
						 .process = process,
						 .name = name,
						 .exited = true,
						 .pooled = true});
}

/* A later task may have the id by now. */
static void forget_id(struct map *numbers, int32_t id, uint32_t number)
{
	if (map_get(numbers, (uint32_t)id) == (uint64_t)number + 1)
		map_remove(numbers, (uint32_t)id);
}

void tasks_remove_thread(struct tasks *tasks, uint32_t number)
{
	struct thread *thread = &tasks->threads.items[number];
	forget_id(&tasks->thread_of_tid, thread->tid, number);
	*thread = (struct thread){.pid = -1, .tid = -1, .name = "", .exited = true};
	numbering_give_back(&tasks->thread_numbers, number);
}

void tasks_remove_process(struct tasks *tasks, uint32_t number)
{
	struct process *process = &tasks->processes.items[number];
	forget_id(&tasks->process_of_pid, process->pid, number);
	ARRAY_FREE(&process->space.regions);
	*process = (struct process){.pid = -1, .name = "", .exited = true};
	numbering_give_back(&tasks->process_numbers, number);
}

void tasks_link_threads(struct tasks *tasks)
{
	ARRAY_EACH(process, &tasks->processes)
		process->newest_thread = NO_ID;
	for (uint32_t number = 0; number < tasks->threads.count; number++)
		if (!numbering_is_vacant(&tasks->thread_numbers, number))
			link_thread(tasks, number);
}

struct space *tasks_space(struct tasks *tasks, int32_t pid)
{
	if (pid == KERNEL_PID)
		return &tasks->kernel;
	const uint32_t process = find_process(tasks, pid);
	return &tasks->processes.items[process].space;
}

static size_t first_ending_after(const struct space *space, uint64_t address)
{
	return ARRAY_COUNT_WHILE(region, &space->regions, region->end <= address);
}

struct region *space_find(const struct space *space, uint64_t address)
{
	const size_t index = first_ending_after(space, address);
	return index < space->regions.count && space->regions.items[index].start <= address
		       ? &space->regions.items[index]
		       : NULL;
}

/* The heap lies a random distance above the program's own mappings, with nothing else near. */
bool tasks_starts_heap(const struct tasks *tasks, const struct space *space, uint64_t start)
{
	const uint64_t gibibyte = UINT64_C(1) << 30;
	const struct region *regions = space->regions.items;
	const size_t above = first_ending_after(space, start);
	const bool is_map_32bit = start / gibibyte == 1;
	if (!above || is_map_32bit || start == regions[above - 1].end ||
	    start - regions[above - 1].end > gibibyte ||
	    (above < space->regions.count && regions[above].start < start + gibibyte))
		return false;
	const char *program = tasks_mapping(tasks, regions[0].mapping)->path;
	for (size_t index = 1; index < above; index++)
		if (tasks_mapping(tasks, regions[index].mapping)->path != program &&
		    regions[index].start != regions[index - 1].end)
			return false;
	return *program == '/' && program[1] != '/';
}

void space_put(struct space *space, struct region added)
{
	if (added.end <= added.start)
		return;
	ARRAY_RESERVE(&space->regions, space->regions.count + 2);
	struct region *regions = space->regions.items;
	const size_t first = first_ending_after(space, added.start);
	size_t end = first;
	while (end < space->regions.count && regions[end].start < added.end)
		end++;

	struct region pieces[3];
	size_t count = 0;
	if (first < end && regions[first].start < added.start) {
		pieces[count] = regions[first];
		pieces[count++].end = added.start;
	}
	pieces[count++] = added;
	if (first < end && regions[end - 1].end > added.end) {
		pieces[count] = regions[end - 1];
		pieces[count++].start = added.end;
	}

	memmove(regions + first + count, regions + end,
		(space->regions.count - end) * sizeof *regions);
	memcpy(regions + first, pieces, count * sizeof *regions);
	space->regions.count += count - (end - first);
}

void tasks_map(struct tasks *tasks, struct space *space, const struct mapping *mapping)
{
	if (mapping->end <= mapping->start)
		return;
	struct region added = {.start = mapping->start,
			       .end = mapping->end,
			       .mapping = intern_value(&tasks->mappings, mapping, sizeof *mapping),
			       .early = space->regions.count < EARLY_REGIONS};
	tasks_note_use(tasks, &added);
	space_put(space, added);
	space->version = ++tasks->last_version;
}
