#include "support/timed_records.h"

#include <stdio.h>
#include <sys/mman.h>

struct record timed_record(enum record_kind kind, uint64_t ms, int32_t tid)
{
	struct record record = record_of(kind, START_NS + ms * MS);
	record.pid = PID;
	record.tid = tid;
	record.cpu = 0;
	return record;
}

void timed_add(struct queries *queries, struct record record)
{
	profile_add(queries->profile, &record);
}

static void add_code(struct queries *queries)
{
	struct record record = timed_record(RECORD_MMAP, 0, PID);
	record.mmap = (struct mmap_record){.start = TEXT,
					   .length = 4 * MIB,
					   .protection = PROT_EXEC,
					   .path = "/no/such/server"};
	timed_add(queries, record);
	record.kind = RECORD_SYMBOL;
	for (unsigned function = 0; function < UNNAMED; function++) {
		char name[16];
		snprintf(name, sizeof name, "f%u", function);
		record.symbol =
			(struct symbol_record){TEXT + function * 4 * KIB, 64, name, .named = true};
		timed_add(queries, record);
	}
}

struct queries timed_start(bool has_switches, uint64_t budget_bytes)
{
	struct queries queries = {.profile = profile_new(&(struct profile_options){
					  .memory_budget_bytes = budget_bytes})};
	struct record record = record_of(RECORD_RUN, 0);
	record.run = (struct run_record){.start_ns = START_NS,
					 .page_bytes = 4 * KIB,
					 .huge_page_bytes = 2 * MIB,
					 .ring_bytes = 64 * KIB,
					 .timed = true,
					 .counts_loss = true,
					 .has_switches = has_switches};
	timed_add(&queries, record);
	record.kind = RECORD_EVENT;
	for (record.event = CLOCK_EVENT; record.event <= WAIT_EVENT; record.event++) {
		const bool waits = record.event == WAIT_EVENT;
		record.description = (struct event_record){
			.name = waits ? "off-cpu" : "cpu-clock",
			.attr = {.type = PERF_TYPE_SOFTWARE,
				 .config = waits ? PERF_COUNT_SW_CONTEXT_SWITCHES
						 : PERF_COUNT_SW_CPU_CLOCK,
				 .sample_type = PERF_SAMPLE_CODE_PAGE_SIZE},
			.kind = {waits ? ROLE_WAIT : ROLE_TIMER, UNIT_NS},
			.call_graph = CALL_GRAPH_DWARF,
			.period_from_switches = waits};
		timed_add(&queries, record);
	}
	add_code(&queries);
	return queries;
}

void timed_end(struct queries *queries)
{
	struct profile *profile = queries->profile;
	queries_deinit(queries);
	profile_free(profile);
}

struct record timed_sample(uint64_t ms, int32_t tid, uint32_t function)
{
	static uint64_t chain[2] = {PERF_CONTEXT_USER};
	struct record record = timed_record(RECORD_SAMPLE, ms, tid);
	chain[1] = TEXT + function * 4 * KIB;
	record.event = CLOCK_EVENT;
	record.misc = PERF_RECORD_MISC_USER;
	record.sample = (struct sample_record){.ip = chain[1],
					       .period = MS,
					       .count = 1,
					       .code_page_bytes = 4 * KIB,
					       .chain = chain,
					       .chain_length = 2,
					       .end = STACK_COMPLETE};
	return record;
}

static void add_switch(struct queries *queries, uint64_t ms, int32_t tid, bool out, bool preempted)
{
	struct record record = timed_record(RECORD_SWITCH, ms, tid);
	record.context_switch = (struct switch_record){.out = out, .preempted = preempted};
	timed_add(queries, record);
}

void timed_run(struct queries *queries, uint64_t ms, int32_t tid)
{
	add_switch(queries, ms, tid, false, false);
}

void timed_preempt(struct queries *queries, uint64_t ms, int32_t tid)
{
	add_switch(queries, ms, tid, true, true);
}

void timed_block(struct queries *queries, uint64_t ms, int32_t tid)
{
	add_switch(queries, ms, tid, true, false);
}

void timed_leave(struct queries *queries, uint64_t ms, int32_t tid, uint32_t function)
{
	struct record record = timed_sample(ms, tid, function);
	record.event = WAIT_EVENT;
	record.sample.period = 1;
	timed_add(queries, record);
}

void timed_lose(struct queries *queries, uint64_t from_ms, uint64_t to_ms, int32_t cpu,
		uint64_t count)
{
	struct record record = timed_record(RECORD_LOSS, to_ms, PID);
	record.cpu = cpu;
	record.loss = (struct loss_record){LOSS_RING, count, START_NS + from_ms * MS,
					   record.time_ns, false};
	timed_add(queries, record);
}

void timed_throttle(struct queries *queries, enum record_kind kind, uint64_t ms, uint64_t stream)
{
	struct record record = timed_record(kind, ms, PID);
	record.throttle.stream_id = stream;
	timed_add(queries, record);
}

void timed_status(struct queries *queries, uint64_t ms, uint64_t user_ms, uint64_t system_ms)
{
	struct record record = timed_record(RECORD_STATUS, ms, PID);
	record.status = (struct status_record){.target_user_ns = user_ms * MS,
					       .target_system_ns = system_ms * MS};
	timed_add(queries, record);
}

void timed_poll(struct queries *queries, uint64_t ms, const char *name, uint64_t value,
		uint64_t running_ms)
{
	struct record record = timed_record(RECORD_READ, ms, PID);
	record.read = (struct read_record){name, value, ms * MS, running_ms * MS, true};
	timed_add(queries, record);
}

struct selection timed_range(uint64_t from_ms, uint64_t to_ms)
{
	struct selection selection = selection_all();
	selection.from_ns = from_ms * MS;
	selection.to_ns = to_ms == UNKNOWN ? UNKNOWN : to_ms * MS;
	return selection;
}
