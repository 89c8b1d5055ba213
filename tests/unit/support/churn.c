#include "support/churn.h"

#include <stdio.h>
#include <sys/mman.h>

#define START_NS (50 * NS_PER_S)
#define PROGRAM UINT64_C(0x400000)
#define LIBRARIES UINT64_C(0x7f0000000000)
#define STAYING_TURN 1500
#define PAGE UINT64_C(0x1000)

struct task {
	int32_t pid;
	int32_t tid;
};

static const struct task SERVER = {CHURN_PID, CHURN_PID};

static void add(struct churn *churn, struct task task, struct record record)
{
	record.pid = task.pid;
	record.tid = task.tid;
	record.time_ns = churn->now_ns += NS_PER_US * (1 + churn->turn % 3);
	record.misc = PERF_RECORD_MISC_USER;
	profile_add(churn->queries.profile, &record);
}

static struct label numbered(const char *format, uint32_t number)
{
	struct label text;
	snprintf(text.text, sizeof text.text, "%s%u", format, number);
	return text;
}

static void map(struct churn *churn, struct task task, uint64_t start, const char *path,
		uint32_t protection)
{
	add(churn, task,
	    (struct record){.kind = RECORD_MMAP,
			    .mmap = {.start = start,
				     .length = PAGE,
				     .protection = protection,
				     .path = path}});
}

static void name_function(struct churn *churn, struct task task, uint64_t start, const char *name)
{
	add(churn, task,
	    (struct record){.kind = RECORD_SYMBOL,
			    .symbol = {.start = start, .size = 64, .name = name, .named = true}});
}

static void name_thread(struct churn *churn, struct task task, const char *name, bool exec)
{
	add(churn, task, (struct record){.kind = RECORD_COMM, .comm = {name, exec}});
}

static void change_state(struct churn *churn, struct task task, bool out, bool preempted)
{
	add(churn, task,
	    (struct record){.kind = RECORD_SWITCH,
			    .context_switch = {.out = out, .preempted = preempted}});
}

/* Without a caller if `caller` is 0. */
static void sample(struct churn *churn, struct task task, uint64_t start, uint64_t caller,
		   uint64_t data)
{
	const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_USER, start + 8, caller + 9};
	const uint32_t count = churn->turn == CHURN_BUSY_TURN ? CHURN_BUSY_SAMPLES : 1;
	for (uint32_t index = 0; index < count; index++)
		add(churn, task,
		    (struct record){.kind = RECORD_SAMPLE,
				    .sample = {.ip = chain[1],
					       .period = 1000 + churn->turn % 7,
					       .count = 1,
					       .data_address = data,
					       .data_page_bytes = data ? PAGE : 0,
					       .chain = chain,
					       .chain_length = caller ? 3 : 2,
					       .end = STACK_COMPLETE}});
}

struct churn churn_start(enum churn_kind kind, struct profile *profile)
{
	struct churn churn = {.kind = kind, .queries.profile = profile, .now_ns = START_NS};
	struct record record = record_of(RECORD_RUN, 0);
	record.run = (struct run_record){
		.start_ns = START_NS, .timed = true, .has_switches = true, .target = "server"};
	profile_add(profile, &record);
	add(&churn, SERVER,
	    (struct record){.kind = RECORD_EVENT,
			    .description = {.name = "cycles",
					    .attr.sample_type =
						    PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE,
					    .call_graph = CALL_GRAPH_FP}});
	name_thread(&churn, SERVER, "server", true);
	map(&churn, SERVER, PROGRAM, "/nowhere/server", PROT_EXEC);
	name_function(&churn, SERVER, PROGRAM, "main");
	name_function(&churn, SERVER, PROGRAM + 64, "serve");
	return churn;
}

void churn_end(struct churn *churn)
{
	queries_deinit(&churn->queries);
	profile_free(churn->queries.profile);
}

/* Runs a new function, in a new file or as JIT code. */
static void run_new_code(struct churn *churn, struct task task, const char *path, uint64_t caller)
{
	/* The kernel soon gives the same addresses again. */
	const uint64_t start = LIBRARIES + churn->turn % 64 * PAGE;
	map(churn, task, start, path, PROT_EXEC);
	name_function(churn, task, start, numbered("work_", churn->turn).text);
	sample(churn, task, start, caller, 0);
}

static void run_child(struct churn *churn, bool is_process)
{
	const int32_t id = CHURN_FIRST_ID + (int32_t)(churn->turn % CHURN_ID_COUNT);
	const struct task child = {is_process ? id : CHURN_PID, id};
	add(churn, child, (struct record){.kind = RECORD_FORK, .task = {CHURN_PID, CHURN_PID}});
	change_state(churn, child, false, false);
	if (churn->kind == CHURN_THREAD_NAMES)
		name_thread(churn, child, numbered("worker-", churn->turn).text, false);
	if (churn->kind == CHURN_BINARIES) {
		name_thread(churn, child, numbered("test_", churn->turn).text, true);
		run_new_code(churn, child, numbered("/nowhere/test_", churn->turn).text, 0);
	} else if (churn->kind == CHURN_JIT_PROCESSES) {
		run_new_code(churn, child, "//anon", PROGRAM);
	} else if (churn->turn % 4 || churn->turn == CHURN_BUSY_TURN) {
		sample(churn, child, PROGRAM + 64, PROGRAM, 0);
	}
	change_state(churn, child, true, churn->turn % 2);
	change_state(churn, child, false, false);
	if (!churn->loses_exits)
		add(churn, child, (struct record){.kind = RECORD_EXIT});
}

static void take_turn(struct churn *churn)
{
	const uint64_t fresh = LIBRARIES + 2 * PAGE * churn->turn;
	switch (churn->kind) {
	case CHURN_RENAMES:
		name_thread(churn, SERVER, numbered("request-", churn->turn).text, false);
		sample(churn, SERVER, PROGRAM + 64, PROGRAM, 0);
		break;
	case CHURN_LIBRARIES:
		run_new_code(churn, SERVER, numbered("/nowhere/lib", churn->turn).text, PROGRAM);
		break;
	case CHURN_DATA:
		map(churn, SERVER, fresh, "//anon", PROT_READ);
		sample(churn, SERVER, PROGRAM + 64, PROGRAM, fresh);
		break;
	case CHURN_JIT_FUNCTIONS:
		run_new_code(churn, SERVER, "//anon", PROGRAM);
		break;
	case CHURN_JIT_AREAS:
		map(churn, SERVER, fresh, "//anon", PROT_EXEC);
		sample(churn, SERVER, fresh, PROGRAM, 0);
		break;
	case CHURN_MOVING_LIBRARY:
		map(churn, SERVER, fresh, "/nowhere/plugin", PROT_EXEC);
		name_function(churn, SERVER, fresh, "plug");
		sample(churn, SERVER, fresh, PROGRAM, 0);
		break;
	case CHURN_MOVING_LIBRARIES:
		map(churn, SERVER, fresh, numbered("/nowhere/lib", churn->turn).text, PROT_EXEC);
		name_function(churn, SERVER, fresh, numbered("work_", churn->turn).text);
		sample(churn, SERVER, fresh, PROGRAM, 0);
		if (churn->turn > STAYING_TURN && churn->turn % 100 == 0)
			sample(churn, SERVER, LIBRARIES + 2 * PAGE * STAYING_TURN, PROGRAM, 0);
		break;
	default:
		run_child(churn, churn->kind >= CHURN_FORKS);
	}
}

void churn_run(struct churn *churn, uint32_t turns)
{
	for (const uint32_t end = churn->turn + turns; churn->turn < end; churn->turn++) {
		churn->now_ns = MAX(churn->now_ns, START_NS + churn->turn * CHURN_TURN_NS);
		take_turn(churn);
		if (churn->turn % 256 == 0)
			churn->most_bytes =
				MAX(churn->most_bytes, profile_bytes(churn->queries.profile));
	}
}
