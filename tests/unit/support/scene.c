#include "support/scene.h"

#include <sys/mman.h>

#define START_NS (1000 * NS_PER_S)
#define RUN_MS 20000
#define SERVER UINT64_C(0x555500000000)
#define LIBC UINT64_C(0x7f0000000000)
#define JIT UINT64_C(0x7e0000000000)
#define HEAP UINT64_C(0x555600000000)
#define KERNEL UINT64_C(0xffffffff81000000)

enum {
	PID = 4121,
	WORKER_TID = 4122,
	HELPER_PID = 4130,
	FUNCTION_BYTES = 0x400,
	SAMPLE_MS = 10,
};

/* In the tables below, a stack is spelled with these letters, outermost first. */
static const struct {
	char letter;
	uint64_t address;
	const char *name;
} FUNCTIONS[] = {
	{'_', SERVER + 0x1000, "_start"},
	{'m', SERVER + 0x2000, "main"},
	{'h', SERVER + 0x3000, "handle_request"},
	{'p', SERVER + 0x11000, "parse_row"},
	{'t', SERVER + 0x12000, "next_token"},
	{'s', SERVER + 0x45000, "sort_rows"},
	{'v', SERVER + 0x87000,
	 "_ZNSt6vectorIN2db3RowESaIS1_EE17_M_realloc_insertIJRKS1_EEEvN9__gnu_"
	 "cxx17__normal_iteratorIPS1_S3_EEDpOT_"},
	{'g', SERVER + 0xc0000, "collect_garbage"},
	{'w', SERVER + 0x4000, "worker_loop"},
	{'u', SERVER + 0x5000, "解析_\033[31mred"},
	{'c', LIBC + 0x9000, "memcpy"},
	{'W', LIBC + 0x15000, "write"},
	{'j', JIT + 0x1000, "JS:*render /srv/app/views/page.js:10:3"},
	{'S', KERNEL + 0x1000, "do_syscall_64"},
	{'V', KERNEL + 0x9000, "vfs_write"},
};

static const struct {
	const char *stack;
	int32_t tid;
	unsigned weights[2]; /* Of 100, in each half of the run. */
	enum stack_end end;
} WORK[] = {
	{"_mhp", PID, {30, 6}, STACK_COMPLETE},      {"_mhpt", PID, {18, 2}, STACK_COMPLETE},
	{"_mhpc", PID, {8, 2}, STACK_COMPLETE},      {"_mhs", PID, {2, 36}, STACK_COMPLETE},
	{"_mhsv", PID, {1, 11}, STACK_COMPLETE},     {"_mhsc", PID, {1, 3}, STACK_COMPLETE},
	{"_mhWSV", PID, {9, 9}, STACK_COMPLETE},     {"wj", WORKER_TID, {18, 18}, STACK_COMPLETE},
	{"wu", WORKER_TID, {3, 3}, STACK_COMPLETE},  {"ssv", PID, {3, 3}, STACK_TRUNCATED},
	{"_mc", HELPER_PID, {7, 7}, STACK_COMPLETE},
};

static struct record task_record(enum record_kind kind, uint64_t ms, int32_t tid)
{
	struct record record = record_of(kind, START_NS + ms * NS_PER_MS);
	record.pid = tid == WORKER_TID ? PID : tid;
	record.tid = tid;
	record.cpu = tid == PID ? 0 : 1;
	return record;
}

static void add_mapping(struct profile *profile, int32_t pid, uint64_t start, uint64_t length,
			const char *path)
{
	struct record record = task_record(RECORD_MMAP, 0, pid);
	record.mmap = (struct mmap_record){.start = start,
					   .length = length,
					   .protection = start == HEAP ? PROT_WRITE : PROT_EXEC,
					   .path = path};
	profile_add(profile, &record);
}

static void add_thread(struct profile *profile, int32_t tid, const char *name)
{
	struct record record = task_record(RECORD_COMM, 0, tid);
	record.comm.name = name;
	profile_add(profile, &record);
	record = task_record(RECORD_THREAD_STATE, 0, tid);
	profile_add(profile, &record);
	if (tid == WORKER_TID)
		return;
	add_mapping(profile, tid, SERVER, MIB, "/no/such/bin/server");
	add_mapping(profile, tid, LIBC, 256 * KIB, "/no/such/lib/libc.so.6");
	add_mapping(profile, tid, JIT, 2 * MIB, "//anon");
	add_mapping(profile, tid, HEAP, MIB, "[heap]");
}

static void add_events(struct profile *profile)
{
	static const struct fallback_step STEPS[] = {
		{"cycles:ppp", "EOPNOTSUPP", "lower precise_ip"}};
	struct record record = record_of(RECORD_EVENT, 0);
	record.event = 0;
	record.description = (struct event_record){
		.name = "cycles:pp",
		.requested = "cycles:P",
		.kind = {ROLE_COUNTER, UNIT_CYCLES},
		.attr = {.freq = 1,
			 .sample_freq = 1000 / SAMPLE_MS,
			 .precise_ip = 2,
			 .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CODE_PAGE_SIZE},
		.call_graph = CALL_GRAPH_DWARF,
		.fallbacks = STEPS,
		.fallback_count = 1};
	profile_add(profile, &record);
	struct event_record *faults = &record.description;
	record.event = 1;
	faults->name = faults->requested = "minor-faults";
	faults->kind = (struct event_kind){ROLE_FAULT_END, UNIT_EVENTS};
	faults->fallback_count = 0;
	faults->attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
						.sample_period = 1,
						.sample_type = faults->attr.sample_type |
							       PERF_SAMPLE_ADDR |
							       PERF_SAMPLE_DATA_PAGE_SIZE};
	profile_add(profile, &record);
}

static void add_start(struct profile *profile)
{
	struct record record = record_of(RECORD_RUN, 0);
	record.run = (struct run_record){.start_ns = START_NS,
					 .architecture = ARCH_X86_64,
					 .target = "server 4121",
					 .page_bytes = 4 * KIB,
					 .huge_page_bytes = 2 * MIB,
					 .ring_bytes = 4 * MIB,
					 .cpu_count = 2,
					 .timed = true,
					 .counts_loss = true,
					 .has_switches = true};
	profile_add(profile, &record);
	add_events(profile);
	add_thread(profile, PID, "server");
	add_thread(profile, WORKER_TID, "worker");
	add_thread(profile, HELPER_PID, "helper");
	add_mapping(profile, KERNEL_PID, KERNEL, 2 * MIB, "[kernel.kallsyms]_text");
	for (size_t index = 0; index < COUNT_OF(FUNCTIONS); index++) {
		const uint64_t address = FUNCTIONS[index].address;
		record = task_record(RECORD_SYMBOL, 0, address >= KERNEL ? KERNEL_PID : PID);
		record.symbol = (struct symbol_record){address, FUNCTION_BYTES,
						       FUNCTIONS[index].name, .named = true};
		profile_add(profile, &record);
	}
}

static uint64_t address_of(char letter)
{
	size_t index = 0;
	while (FUNCTIONS[index].letter != letter)
		index++;
	return FUNCTIONS[index].address + 0x10;
}

static void add_sample(struct profile *profile, uint64_t ms, int32_t tid, const char *stack,
		       enum stack_end end, uint64_t data_address)
{
	uint64_t chain[16] = {0};
	uint32_t length = 0;
	for (size_t depth = strlen(stack); depth--;) {
		const uint64_t address = address_of(stack[depth]);
		if (!length || (address < KERNEL && chain[length - 1] >= KERNEL))
			chain[length++] =
				address >= KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		chain[length++] = address;
	}
	const uint64_t ip = chain[1];
	struct record record = task_record(RECORD_SAMPLE, ms, tid);
	record.event = data_address != 0;
	record.misc = PERF_RECORD_MISC_EXACT_IP |
		      (ip >= KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	record.sample = (struct sample_record){
		.ip = ip,
		.period = data_address ? 1 : 30000000,
		.count = 1,
		.data_address = data_address,
		.code_page_bytes = ip >= KERNEL || (ip >= JIT && ip < LIBC) ? 2 * MIB : 4 * KIB,
		.data_page_bytes = data_address ? 4 * KIB : 0,
		.chain = chain,
		.chain_length = length,
		.end = end};
	profile_add(profile, &record);
}

static void add_switch(struct profile *profile, uint64_t ms, int32_t tid, bool out)
{
	struct record record = task_record(RECORD_SWITCH, ms, tid);
	record.context_switch = (struct switch_record){.out = out, .preempted = tid == PID};
	profile_add(profile, &record);
}

/* A thread runs for one sampling period. Stepping by 37 spreads each kind of work evenly. */
static void add_work(struct profile *profile, uint64_t ms)
{
	unsigned pick = (unsigned)(ms / SAMPLE_MS * 37 % 100);
	size_t index = 0;
	for (; pick >= WORK[index].weights[ms >= RUN_MS / 2]; index++)
		pick -= WORK[index].weights[ms >= RUN_MS / 2];
	add_switch(profile, ms, WORK[index].tid, false);
	add_sample(profile, ms, WORK[index].tid, WORK[index].stack, WORK[index].end, 0);
	if (ms % 2000 >= 400 && ms % 2000 < 520)
		add_sample(profile, ms + 1, WORKER_TID, "wg", STACK_COMPLETE, 0);
	if (ms % 200 == 0)
		add_sample(profile, ms + 2, PID, "_mhpc", STACK_COMPLETE, HEAP + ms * 32);
	add_switch(profile, ms + SAMPLE_MS - 1, WORK[index].tid, true);
}

static void add_heartbeat(struct profile *profile, uint64_t ms)
{
	const uint64_t ns = ms * NS_PER_MS;
	struct record record = record_of(RECORD_STATUS, START_NS + ns);
	record.status = (struct status_record){.target_user_ns = ns / 100 * 81,
					       .target_system_ns = ns / 100 * 9,
					       .self_ns = ns / 200,
					       .collect_ns = ns / 1000,
					       .analyse_ns = ns / 400,
					       .draw_ns = ns / 1000,
					       .memory_bytes = 31 * MIB,
					       .memory_budget_bytes = 256 * MIB,
					       .ring_peak_bytes = 512 * KIB};
	profile_add(profile, &record);
	record = record_of(RECORD_COST, START_NS + ns);
	record.cost = (struct cost_record){.from_kernel = true,
					   .count = {ms / SAMPLE_MS, ms / 100, 0, 3},
					   .ns = {ns / 300, ns / 50000, 0, 90000},
					   .estimated_ns = {ns / 400, 0, 0, 90000}};
	profile_add(profile, &record);
	const struct read_record reads[] = {{"task-clock", ns / 10 * 9, ns, ns, true},
					    {"page-faults", ms / 200, ns, ns, true},
					    {"cycles", ns * 3, ns, ns, true},
					    {"instructions", ns * 4, ns, ns, true}};
	for (size_t index = 0; index < COUNT_OF(reads); index++) {
		record = record_of(RECORD_READ, START_NS + ns);
		record.read = reads[index];
		profile_add(profile, &record);
	}
}

static void add_loss(struct profile *profile, uint64_t ms)
{
	struct record record = task_record(RECORD_LOSS, ms, WORKER_TID);
	record.event = 0;
	record.loss = (struct loss_record){.cause = LOSS_RING,
					   .count = 48,
					   .from_ns = record.time_ns - 300 * NS_PER_MS,
					   .to_ns = record.time_ns,
					   .exact = true};
	profile_add(profile, &record);
}

void scene_add_run(struct profile *profile)
{
	add_start(profile);
	for (uint64_t ms = 0; ms < RUN_MS; ms += SAMPLE_MS) {
		if (ms % 250 == 0)
			add_heartbeat(profile, ms);
		if (ms == 16500)
			add_loss(profile, ms);
		add_work(profile, ms);
	}
	add_heartbeat(profile, RUN_MS);
}

void scene_init(struct scene *scene)
{
	*scene = (struct scene){
		.profile = profile_new(&(struct profile_options){.inline_frames = false})};
	scene->queries.profile = scene->profile;
	scene_add_run(scene->profile);
}

void scene_deinit(struct scene *scene)
{
	if (scene->ui)
		ui_free(scene->ui);
	buffer_deinit(&scene->text);
	queries_deinit(&scene->queries);
	profile_free(scene->profile);
}
