#include "support/workday.h"

#include <stdio.h>
#include <sys/mman.h>

#include "core/formats/ptop/ptop_records.h"
#include "unit.h"

#define START_NS (50 * NS_PER_S)
#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define JIT_TEXT UINT64_C(0x50000000)

enum {
	TASKS = 12,
	LIBRARIES = 6,
	FUNCTIONS = 64,
	FUNCTION_BYTES = 256,
	TEXT_BYTES = FUNCTIONS * FUNCTION_BYTES,
	PIDS = 200,
};

struct workday_task {
	int32_t pid; /* 0 for a vacant slot. */
	int32_t tid;
	uint64_t text; /* Where its process has its library. */
	bool running;
};

struct workday_source {
	struct source source;
	struct workday day;
	uint64_t turn;
	uint64_t now_ns;
	struct workday_task tasks[TASKS];
	uint32_t named_libraries; /* A bit for each. */
	uint32_t births;
	uint64_t faults;
	struct buffer queue;
	struct cursor unread;
	struct ptop_reader reader;
};

static uint64_t pick(struct workday_source *self, uint64_t count)
{
	return unit_random(&self->day.seed) % count;
}

static void emit(struct workday_source *self, const struct workday_task *task, struct record record)
{
	record.time_ns = self->now_ns += NS_PER_US;
	record.pid = task->pid;
	record.tid = task->tid;
	if (record.kind != RECORD_EVENT && record.kind != RECORD_SAMPLE)
		record.event = NO_ID;
	ptop_encode(&self->queue, PTOP_IN_MEMORY, &record);
}

static void name(struct workday_source *self, const struct workday_task *task, const char *prefix,
		 uint64_t number, uint64_t start)
{
	AUTO_FREE char *text = memory_format("%s_%ju", prefix, (uintmax_t)number);
	emit(self, task,
	     (struct record){.kind = RECORD_SYMBOL,
			     .symbol = {start, FUNCTION_BYTES, text, .named = true}});
}

static void map_code(struct workday_source *self, const struct workday_task *task, const char *path,
		     uint64_t start, const char *prefix)
{
	emit(self, task,
	     (struct record){.kind = RECORD_MMAP,
			     .misc = task->pid == KERNEL_PID ? PERF_RECORD_MISC_KERNEL
							     : PERF_RECORD_MISC_USER,
			     .mmap = {start, TEXT_BYTES, .protection = PROT_EXEC, .path = path}});
	for (uint64_t function = 0; prefix && function < FUNCTIONS; function++)
		name(self, task, prefix, function, start + function * FUNCTION_BYTES);
}

static void rename_task(struct workday_source *self, const struct workday_task *task, bool exec)
{
	AUTO_FREE char *text = memory_format("task-%ju", (uintmax_t)pick(self, 50));
	emit(self, task,
	     (struct record){.kind = RECORD_COMM,
			     .misc = exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
			     .comm = {text, exec}});
}

static void exec(struct workday_source *self, struct workday_task *task)
{
	const uint64_t library = pick(self, LIBRARIES);
	AUTO_FREE char *path = memory_format("/nowhere/lib%ju.so", (uintmax_t)library);
	rename_task(self, task, true);
	task->text = 0x7f0000000000 + pick(self, 1 << 20) * 4 * KIB;
	task->running = true;
	map_code(self, task, path, task->text,
		 self->named_libraries >> library & 1 ? NULL : "native");
	self->named_libraries |= 1U << library;
	emit(self, task,
	     (struct record){.kind = RECORD_BACKING,
			     .backing = {task->text, task->text, task->text + TEXT_BYTES,
					 .file_system = "ext4"}});
}

static void sample(struct workday_source *self, const struct workday_task *task, uint32_t event)
{
	const bool in_kernel = !pick(self, 4);
	const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_KERNEL,
				  KERNEL_TEXT + pick(self, TEXT_BYTES), (uint64_t)PERF_CONTEXT_USER,
				  task->text + pick(self, TEXT_BYTES),
				  (task->pid == WORKDAY_PID ? JIT_TEXT : task->text) + 1 +
					  pick(self, TEXT_BYTES - 1)};
	const uint32_t first = in_kernel ? 0 : 2;
	emit(self, task,
	     (struct record){.kind = RECORD_SAMPLE,
			     .misc = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			     .event = event,
			     .sample = {.ip = chain[first + 1],
					.period = event == WORKDAY_WAIT_EVENT ? 1 : NS_PER_MS,
					.count = 1,
					.chain = chain + first,
					.chain_length = COUNT_OF(chain) - first,
					.end = STACK_COMPLETE}});
}

static void switch_task(struct workday_source *self, struct workday_task *task, bool preempted)
{
	if (task->running && !preempted)
		sample(self, task, WORKDAY_WAIT_EVENT);
	emit(self, task,
	     (struct record){.kind = RECORD_SWITCH,
			     .context_switch = {task->running, task->running && preempted}});
	task->running = !task->running;
}

static void introduce(struct workday_source *self)
{
	const struct workday_task kernel = {KERNEL_PID, KERNEL_PID, .running = false};
	struct workday_task *first = &self->tasks[0];
	*first = (struct workday_task){WORKDAY_PID, WORKDAY_PID, .running = true};
	emit(self, &kernel,
	     (struct record){.kind = RECORD_RUN,
			     .run = {.start_ns = START_NS,
				     .date_ns = 1000 * NS_PER_S,
				     .timed = true,
				     .counts_loss = true,
				     .has_switches = true}});
	for (uint32_t event = WORKDAY_CLOCK_EVENT; event <= WORKDAY_WAIT_EVENT; event++) {
		const bool waits = event == WORKDAY_WAIT_EVENT;
		emit(self, &kernel,
		     (struct record){
			     .kind = RECORD_EVENT,
			     .event = event,
			     .description = {
				     .name = waits ? "off-cpu" : "cpu-clock",
				     .kind = {waits ? ROLE_WAIT : ROLE_TIMER, UNIT_NS},
				     .attr = {.type = PERF_TYPE_SOFTWARE,
					      .config = waits ? PERF_COUNT_SW_CONTEXT_SWITCHES
							      : PERF_COUNT_SW_CPU_CLOCK},
				     .call_graph = CALL_GRAPH_FP,
				     .period_from_switches = waits}});
	}
	emit(self, &kernel,
	     (struct record){.kind = RECORD_NOTICE, .notice.text = "An early warning."});
	map_code(self, &kernel, "[kernel.kallsyms]_text", KERNEL_TEXT, "kernel");
	exec(self, first);
	map_code(self, first, "//anon", JIT_TEXT, "jitted");
	struct workday_task sleeper = {WORKDAY_PID, WORKDAY_SLEEPER_TID, first->text, false};
	emit(self, &sleeper,
	     (struct record){.kind = RECORD_FORK, .task = {WORKDAY_PID, WORKDAY_PID}});
	switch_task(self, &sleeper, false);
	switch_task(self, &sleeper, false);
}

static bool has_id(const struct workday_source *self, int32_t id)
{
	for (size_t slot = 0; slot < TASKS; slot++)
		if (self->tasks[slot].pid && self->tasks[slot].tid == id)
			return true;
	return false;
}

static void start_task(struct workday_source *self, struct workday_task *task)
{
	const struct workday_task *parent = &self->tasks[pick(self, TASKS)];
	const int32_t id = 1000 + (int32_t)(self->births++ % PIDS);
	if (!parent->pid || has_id(self, id))
		return;
	const bool is_thread = parent->pid == WORKDAY_PID && pick(self, 2);
	*task = (struct workday_task){is_thread ? parent->pid : id, id, parent->text, false};
	emit(self, task, (struct record){.kind = RECORD_FORK, .task = {parent->pid, parent->tid}});
}

static void poll_counters(struct workday_source *self)
{
	const struct workday_task *first = &self->tasks[0];
	const uint64_t elapsed_ns = self->now_ns - START_NS;
	self->faults += pick(self, 1000);
	emit(self, first,
	     (struct record){.kind = RECORD_READ,
			     .read = {"page-faults", self->faults, elapsed_ns, elapsed_ns, true}});
	emit(self, first,
	     (struct record){.kind = RECORD_COST,
			     .cost = {.count = {self->turn}, .ns = {self->faults * 100}}});
	emit(self, first,
	     (struct record){.kind = RECORD_STATUS,
			     .status = {.target_user_ns = self->faults * 100 * NS_PER_US,
					.target_system_ns = elapsed_ns / 4,
					.self_ns = elapsed_ns / 50}});
}

static void change_something(struct workday_source *self, struct workday_task *task)
{
	const uint64_t what = pick(self, 100);
	if (what < 40) {
		switch_task(self, task, what < 10);
	} else if (what < 42) {
		rename_task(self, task, false);
	} else if (what < 44 && task->pid != WORKDAY_PID) {
		exec(self, task);
	} else if (what < 47 && task->tid != WORKDAY_PID) {
		emit(self, task, (struct record){.kind = RECORD_EXIT});
		task->pid = 0;
	} else if (what == 47) {
		name(self, &self->tasks[0], "jitted", self->turn,
		     JIT_TEXT + pick(self, FUNCTIONS) * FUNCTION_BYTES);
	} else if (what == 48) {
		emit(self, task,
		     (struct record){.kind = RECORD_LOSS,
				     .loss = {LOSS_DROPPED, 7, self->now_ns + NS_PER_US,
					      self->now_ns + NS_PER_US, true}});
	}
}

static void take_turn(struct workday_source *self)
{
	self->now_ns = MAX(self->now_ns, START_NS + self->turn * NS_PER_MS);
	struct workday_task *task = &self->tasks[pick(self, TASKS)];
	if (self->turn % 250 == 0)
		poll_counters(self);
	/* Throttling lasts for nearly all of the run, so that any cut falls within it. */
	if (self->turn % 1000 == 1 || self->turn % 1000 == 999)
		emit(self,
		     &(struct workday_task){WORKDAY_PID, WORKDAY_SLEEPER_TID, .running = false},
		     (struct record){.kind = self->turn % 1000 == 1 ? RECORD_THROTTLE
								    : RECORD_UNTHROTTLE});
	if (!task->pid)
		start_task(self, task);
	if (!task->pid)
		return;
	if (!task->running)
		switch_task(self, task, false);
	sample(self, task, WORKDAY_CLOCK_EVENT);
	change_something(self, task);
}

static enum source_result next_record(struct source *source, struct record *record,
				      struct error *error)
{
	struct workday_source *self = (struct workday_source *)source;
	(void)error;
	while (!self->unread.left) {
		if (self->turn > self->day.turns)
			return SOURCE_END;
		self->queue.count = 0;
		if (self->turn)
			take_turn(self);
		else
			introduce(self);
		self->turn++;
		self->unread = cursor_over(self->queue.items, self->queue.count);
	}
	ptop_decode(&self->reader, PTOP_IN_MEMORY, &self->unread, record);
	return SOURCE_RECORD;
}

static void close_source(struct source *source)
{
	struct workday_source *self = (struct workday_source *)source;
	buffer_deinit(&self->queue);
	ptop_reader_deinit(&self->reader);
	free(self);
}

struct source *workday_open(struct workday day)
{
	struct workday_source *self = NEW(struct workday_source);
	*self = (struct workday_source){.source = {.next = next_record, .close = close_source},
					.day = day,
					.now_ns = START_NS};
	return &self->source;
}
