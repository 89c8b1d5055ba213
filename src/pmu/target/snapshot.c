#include "pmu/target/snapshot.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/symbols/files/process_maps.h"
#include "core/unwind/registers.h"

enum {
	THREADS_BETWEEN_DRAINS = 64,
	MOST_STACK_PAGES = 17,
};

/* However often records are lost, a process's mappings are read no more often than this. */
static const uint64_t REREAD_NS = 200 * NS_PER_MS;

static struct record record_for(enum record_kind kind, int32_t pid, int32_t tid, uint64_t time_ns)
{
	struct record record = record_of(kind, time_ns);
	record.pid = pid;
	record.tid = tid;
	record.misc = pid == KERNEL_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	return record;
}

/* /proc/PID/syscall ends in the stack pointer and the program counter, unless it says "running". */
static bool parse_position(const char *line, uint64_t *sp, uint64_t *pc)
{
	size_t count = 0;
	for (char *end = NULL;; line = end, count++) {
		const uint64_t number = strtoull(line, &end, 0);
		if (end == line)
			return count >= 3 && *pc;
		*sp = *pc;
		*pc = number;
	}
}

/* One iovec for each page, since process_vm_readv stops at an unmapped page only between iovecs. */
static uint32_t read_stack(pid_t tid, uint64_t sp, void *out, size_t size)
{
	const size_t page_bytes = (size_t)getpagesize();
	struct iovec pages[MOST_STACK_PAGES];
	size_t count = 0;
	for (; count < MOST_STACK_PAGES; count++) {
		pages[count] = (struct iovec){(void *)(uintptr_t)sp, page_bytes - sp % page_bytes};
		sp += pages[count].iov_len;
	}
	const ssize_t copied =
		process_vm_readv(tid, &(struct iovec){out, size}, 1, pages, count, 0);
	return (uint32_t)MAX(copied, 0);
}

/* For --off-cpu: a sample and a switch for a thread that was already waiting when ptop attached.
 * The kernel samples a thread only as it leaves a CPU, which one that hangs never does again. */
static void snapshot_wait(const struct snapshot *snapshot, const struct event *event,
			  struct record about)
{
	const struct perf_event_attr *attr = &event->attr;
	CLEANUP(buffer_deinit) struct buffer before = {0};
	CLEANUP(buffer_deinit) struct buffer after = {0};
	uint64_t sp = 0;
	uint64_t pc = 0;
	if (!file_read(&before, "/proc/%d/task/%d/syscall", about.pid, about.tid) ||
	    !parse_position(buffer_text(&before), &sp, &pc))
		return;
	struct record record = about;
	record.kind = RECORD_SAMPLE;
	record.event = (uint32_t)(event - snapshot->events->items);
	record.sample = (struct sample_record){.ip = pc, .period = 1, .count = 1};
	AUTO_FREE uint8_t *stack = memory_zeroed(attr->sample_stack_user + 1, 1);
	/* Reading the other registers would mean stopping the thread. */
	uint64_t registers[64] = {[UNWIND_SP_POSITION] = sp, [UNWIND_PC_POSITION] = pc};
	if (attr->sample_stack_user) {
		record.sample.register_abi = PERF_SAMPLE_REGS_ABI_64;
		record.sample.register_mask = attr->sample_regs_user;
		record.sample.registers = registers;
		record.sample.stack = stack;
		record.sample.stack_bytes =
			read_stack(about.tid, sp, stack, attr->sample_stack_user);
		record.sample.stack_limit_bytes = attr->sample_stack_user;
	}
	if (!file_read(&after, "/proc/%d/task/%d/syscall", about.pid, about.tid) ||
	    strcmp(buffer_text(&before), buffer_text(&after)) != 0)
		return;
	queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
	about.kind = RECORD_SWITCH;
	about.context_switch = (struct switch_record){.out = true};
	queue_push(snapshot->queue, LANE_UNBOUNDED, &about);
}

/* A thread's name as of `time_ns` and, unless `state_ns` is UNKNOWN, its state as of then. */
static void snapshot_thread(const struct snapshot *snapshot, int32_t pid, int32_t tid,
			    uint64_t time_ns, uint64_t state_ns)
{
	struct task_status status;
	if (!procfs_status(pid, tid, &status))
		return;
	struct record record = record_for(RECORD_COMM, pid, tid, time_ns);
	record.comm = (struct comm_record){.name = status.name};
	queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
	if (state_ns == UNKNOWN || status.state == 'Z' || status.state == 'X')
		return;
	record = record_for(RECORD_THREAD_STATE, pid, tid, state_ns);
	record.thread_state.runnable = status.state == 'R';
	queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
	ARRAY_EACH(event, snapshot->events)
		if (!record.thread_state.runnable && event_waits(event))
			snapshot_wait(snapshot, event, record);
}

/* A process whose first thread has exited shows its mappings only through the others. */
static struct process_maps read_maps(pid_t pid)
{
	struct process_maps maps = process_maps_read_all(pid);
	AUTO_FREE pid_list tids = {0};
	if (!maps.files.count)
		procfs_add_threads(pid, &tids);
	for (size_t index = 0; !maps.files.count && index < tids.count; index++) {
		process_maps_deinit(&maps);
		maps = process_maps_read_all(tids.items[index]);
	}
	return maps;
}

void snapshot_mappings(struct snapshot *snapshot, int32_t pid, uint64_t time_ns)
{
	*map_at(&snapshot->known_since_ns, (uint64_t)pid) = clock_now_ns();
	CLEANUP(process_maps_deinit) struct process_maps maps = read_maps(pid);
	ARRAY_KEEP_IF(mapping, &maps.files,
		      snapshot->with_data ? mapping->protection : mapping->protection & PROT_EXEC);
	uint64_t hash = 1;
	ARRAY_EACH(mapping, &maps.files) {
		const uint64_t fields[] = {
			hash,           mapping->start,     mapping->length, mapping->file_offset,
			mapping->inode, mapping->protection};
		hash = hash_bytes(fields, sizeof fields) ^
		       hash_bytes(mapping->path, strlen(mapping->path));
	}
	if (hash == map_get(&snapshot->maps_hashes, (uint64_t)pid))
		return;
	*map_at(&snapshot->maps_hashes, (uint64_t)pid) = hash;
	ARRAY_EACH(mapping, &maps.files) {
		struct record record = record_for(RECORD_MMAP, pid, pid, time_ns);
		record.mmap = *mapping;
		record.misc |= mapping->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA;
		queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
	}
}

static void snapshot_kernel(const struct snapshot *snapshot)
{
	const char *path = "[kernel.kallsyms]_text";
	const uint64_t text = procfs_kernel_text(&path);
	/* It runs to the top, to take in modules and BPF programs. */
	const uint64_t start = text ? text : UINT64_C(1) << 63;
	struct record record = record_for(RECORD_MMAP, KERNEL_PID, 0, 0);
	record.mmap = (struct mmap_record){.start = start,
					   .length = UINT64_MAX - start,
					   .file_offset = text,
					   .protection = PROT_READ | PROT_EXEC,
					   .path = path};
	queue_push(snapshot->queue, LANE_UNBOUNDED, &record);
}

void snapshot_deinit(struct snapshot *snapshot)
{
	map_deinit(&snapshot->known_since_ns);
	map_deinit(&snapshot->maps_hashes);
}

void snapshot_target(struct snapshot *snapshot, const struct usage *usage, uint64_t state_ns,
		     void (*drain)(void *context), void *context)
{
	/* A command's exec writes records of everything. On whole CPUs, each process is read at its
	 * first sample, since most never have one. */
	for (size_t index = 0; target_was_running(usage->target) && index < usage->tasks.count;
	     index++) {
		/* A copy, since a drain can add to the list. */
		const struct followed_task followed = usage->tasks.items[index];
		if (!followed.named &&
		    !(followed.found && !followed.left_out && followed.last.birth))
			continue;
		/* Mappings first: the process may be about to exit, and they matter most. */
		snapshot_mappings(snapshot, followed.task.pid, 0);
		AUTO_FREE pid_list tids = {0};
		target_add_threads(followed.task, &tids);
		ARRAY_EACH(tid, &tids) {
			if ((tid - tids.items) % THREADS_BETWEEN_DRAINS == 0)
				drain(context);
			snapshot_thread(snapshot, followed.task.pid, *tid, 0, state_ns);
		}
	}
	if (snapshot->target_kind == TARGET_CPUS) {
		struct record idle = record_of(RECORD_COMM, 0);
		idle.pid = idle.tid = 0;
		idle.comm = (struct comm_record){.name = "swapper"};
		queue_push(snapshot->queue, LANE_UNBOUNDED, &idle);
	}
	snapshot_kernel(snapshot);
}

/* Reads the process from /proc, unless its mappings are known. */
static bool catch_up(struct snapshot *snapshot, pid_t pid, uint64_t time_ns)
{
	const uint64_t known_ns = map_get(&snapshot->known_since_ns, (uint64_t)pid);
	/* With -t, the mappings that other threads make leave no record. */
	const bool lone_threads = snapshot->target_kind == TARGET_THREADS;
	const bool stale = known_ns < snapshot->last_loss_ns || lone_threads;
	if (pid <= 0 || (known_ns && !(stale && time_ns > known_ns + REREAD_NS)))
		return false;
	snapshot_mappings(snapshot, pid, time_ns);
	AUTO_FREE pid_list tids = {0};
	if (!lone_threads)
		procfs_add_threads(pid, &tids);
	ARRAY_EACH(tid, &tids)
		snapshot_thread(snapshot, pid, *tid, time_ns, UNKNOWN);
	return true;
}

bool snapshot_follow(struct snapshot *snapshot, const struct record *record)
{
	const uint64_t pid = (uint64_t)record->pid;
	if (record->kind == RECORD_SAMPLE)
		return catch_up(snapshot, record->pid, record->time_ns);
	const bool is_fork = record->kind == RECORD_FORK;
	const bool queued = is_fork && catch_up(snapshot, record->task.parent_pid, record->time_ns);
	if (record->kind == RECORD_COMM && record->comm.exec) {
		*map_at(&snapshot->known_since_ns, pid) = record->time_ns;
		map_remove(&snapshot->maps_hashes, pid);
	} else if (is_fork && record->pid != record->task.parent_pid) {
		const uint64_t parent_ns =
			map_get(&snapshot->known_since_ns, (uint64_t)record->task.parent_pid);
		*map_at(&snapshot->known_since_ns, pid) = parent_ns;
		map_remove(&snapshot->maps_hashes, pid);
	} else if (record->kind == RECORD_MMAP) {
		map_remove(&snapshot->maps_hashes, pid);
	} else if (record->kind == RECORD_EXIT && record->pid == record->tid) {
		/* If the pid is in use again by now, that costs only another read of /proc. */
		pid_t *oldest =
			&snapshot->exited[snapshot->exit_count++ % SNAPSHOT_EXITS_REMEMBERED];
		map_remove(&snapshot->known_since_ns, (uint64_t)*oldest);
		map_remove(&snapshot->maps_hashes, (uint64_t)*oldest);
		*oldest = record->pid;
	} else if (record->kind == RECORD_SIDE_BAND_LOST) {
		snapshot->last_loss_ns = record->time_ns;
	}
	return queued;
}
