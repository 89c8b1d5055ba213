/* Builds precise samples as the kernel's drivers do, from a program that is single-stepped: the
 * address of one moment, with the stack of a later one. The truth is the stack of the first. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/analyser/callchains.h"
#include "core/base/buffer.h"
#include "core/model/sample.h"
#include "core/unwind/registers.h"
#include "pmu/target/snapshot.h"
#include "support/one_event.h"
#include "unit.h"

enum {
	STEPS = 6000,
	/* The workload's frames lie within this much below its first stack pointer, and above. */
	STACK_BYTES = 8192,
	MOST_FRAMES = 64,
	/* Among the sampled registers. */
	FP = 6,
	SP = 7,
	PC = 8,
};

struct moment {
	uint64_t registers[17];
	uint8_t stack[STACK_BYTES];
};

struct driver {
	const char *name;
	bool own_registers; /* Those just after the sampled instruction; else the interrupt's. */
	bool tells_interrupt;
	bool by_pointers;
	unsigned least_right_percent;
	unsigned most_wrong_percent; /* 1 if it is not given. */
};

static struct moment *moments;
static uint64_t stack_start;
static struct profile *profile;
static pid_t pid;

static void describe_process(void)
{
	profile = profile_of_one_event(PRECISE_PMU, CALL_GRAPH_DWARF);
	struct record record;
	struct queue queue;
	struct error error;
	CLEANUP(snapshot_deinit) struct snapshot snapshot = {.queue = &queue};
	ck_assert(queue_init(&queue, 0, &error));
	snapshot_mappings(&snapshot, pid, 0);
	queue_publish(&queue, 1);
	while (queue_take(&queue, &record) == SOURCE_RECORD)
		profile_add(profile, &record);
	queue_deinit(&queue);
}

static void trace(const char *workload)
{
	pid = fork();
	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execle(unit_workload(workload), workload, NULL, (char *[]){NULL});
		_exit(127);
	}
	int status = 0;
	waitpid(pid, &status, 0);
	ck_assert_msg(WIFSTOPPED(status), "%s cannot be traced", workload);
	ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL);
	ptrace(PTRACE_CONT, pid, NULL, NULL);
	waitpid(pid, &status, 0);
	describe_process();
	AUTO_FREE char *path = memory_format("/proc/%d/mem", pid);
	const int memory = open(path, O_RDONLY);
	moments = memory_zeroed(STEPS, sizeof *moments);
	for (struct moment *now = moments; now < moments + STEPS; now++) {
		struct user_regs_struct r;
		ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL);
		waitpid(pid, &status, 0);
		ck_assert(!ptrace(PTRACE_GETREGS, pid, NULL, &r));
		*now = (struct moment){
			{r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip}, {0}};
		stack_start = now == moments ? r.rsp - STACK_BYTES * 3 / 4 : stack_start;
		ck_assert(pread(memory, now->stack, STACK_BYTES, (off_t)stack_start) > 0);
	}
	close(memory);
}

static void end_trace(void)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	profile_free(profile);
	free(moments);
}

static struct record sample_of(const uint64_t *registers, const struct moment *copied)
{
	struct record record = record_of(RECORD_SAMPLE, 1);
	const uint64_t skipped = registers[SP] - stack_start;
	record.pid = record.tid = pid;
	record.event = 0;
	record.misc = PERF_RECORD_MISC_USER;
	record.sample = (struct sample_record){.ip = registers[PC],
					       .register_abi = PERF_SAMPLE_REGS_ABI_64,
					       .register_mask = UNWIND_REGISTER_MASK,
					       .registers = registers,
					       .stack = copied->stack + skipped,
					       .stack_bytes = (uint32_t)(STACK_BYTES - skipped),
					       .stack_limit_bytes = STACK_BYTES};
	return record;
}

/* As the kernel follows them. Returns the length. */
static uint32_t follow_pointers(const struct moment *moment, uint64_t *chain)
{
	uint32_t length = 2;
	for (uint64_t frame[2] = {moment->registers[FP]};
	     frame[0] - stack_start <= STACK_BYTES - sizeof frame && length < MOST_FRAMES;) {
		memcpy(frame, moment->stack + (frame[0] - stack_start), sizeof frame);
		chain[length++] = frame[1];
	}
	return length;
}

static const char *name_of(uint32_t node)
{
	return profile->code.functions.items[profile_function_of(profile, node)].name;
}

/* The functions on the stack as the model takes it, up to and with main. */
static void name_stack(const struct record *record, struct buffer *names)
{
	const struct entry entry = sample_to_entry(profile, record);
	for (uint32_t node = entry.stack; node != STACK_ROOT;
	     node = stacks_parent(&profile->stacks, node)) {
		const char *name = name_of(node);
		buffer_format(names, "%s<", name);
		if (strcmp(name, "main") == 0)
			break;
	}
}

/* A long loop may return and be called again within the skid, too seldom for that to show. */
static bool is_beyond_telling(const struct moment *sampled, const struct moment *interrupt)
{
	const char *entered = NULL;
	size_t entries = 0;
	for (const struct moment *moment = sampled; moment <= interrupt; moment++) {
		const struct record record = sample_of(moment->registers, moment);
		const char *name = name_of(sample_to_entry(profile, &record).stack);
		entries += name != entered && strcmp(name, "loop") == 0;
		entered = name;
		if (!entries)
			break;
	}
	return entries > 1;
}

static void check_driver(const struct driver *driver, size_t skid)
{
	struct source source = {0};
	struct callchains step;
	callchains_init(&step, &source, profile, UNWINDER_FAST);
	unsigned total = 0;
	unsigned right = 0;
	unsigned wrong = 0;
	/* Real samples are far apart, in no order of the code's. */
	for (uint64_t seed = skid; total < STEPS / 4; total++) {
		const struct moment *sampled = &moments[unit_random(&seed) % (STEPS - skid)];
		const struct moment *interrupt = sampled + skid;
		CLEANUP(buffer_deinit) struct buffer truth = {0};
		struct record record = sample_of(sampled->registers, sampled);
		callchains_complete(&step, &record);
		ck_assert(record.sample.end == STACK_COMPLETE);
		name_stack(&record, &truth);

		uint64_t registers[COUNT_OF(sampled->registers)];
		memcpy(registers, (driver->own_registers ? sampled + 1 : interrupt)->registers,
		       sizeof registers);
		registers[PC] = sampled->registers[PC];
		uint64_t chain[MOST_FRAMES] = {(uint64_t)PERF_CONTEXT_USER,
					       interrupt->registers[PC]};
		record = sample_of(registers, interrupt);
		record.misc |= PERF_RECORD_MISC_EXACT_IP;
		record.sample.chain = chain;
		record.sample.chain_length = driver->tells_interrupt ? 2 : 0;
		if (driver->by_pointers) {
			record.sample.registers = NULL;
			record.sample.chain_length = follow_pointers(interrupt, chain);
		}
		callchains_complete(&step, &record);
		CLEANUP(buffer_deinit) struct buffer found = {0};
		name_stack(&record, &found);
		const bool same = strcmp(buffer_text(&truth), buffer_text(&found)) == 0;
		right += record.sample.end == STACK_COMPLETE && same;
		wrong += record.sample.end == STACK_COMPLETE && !same &&
			 !is_beyond_telling(sampled, interrupt);
	}
	callchains_deinit(&step);
	ck_assert_msg(100 * wrong <= MAX(driver->most_wrong_percent, 1) * total &&
			      100 * right >= driver->least_right_percent * total,
		      "%s, %zu instructions late: %u right and %u wrong but complete, of %u",
		      driver->name, skid, right, wrong, total);
}

static void check_skids(const struct driver *driver)
{
	static const size_t SKIDS[] = {1, 8, 30, 80};
	for (size_t index = 0; index < COUNT_OF(SKIDS); index++)
		check_driver(driver, SKIDS[index]);
}

START_TEST(a_stack_copy_has_the_true_callers_or_is_not_complete)
{
	static const struct driver DRIVERS[] = {
		{"adaptive PEBS", .own_registers = true, .tells_interrupt = true,
		 .least_right_percent = 60},
		{"adaptive PEBS under perf", .own_registers = true, .least_right_percent = 60},
		{"IBS or older PEBS", .tells_interrupt = true, .least_right_percent = 40},
		{"IBS or older PEBS under perf", .least_right_percent = 30},
	};
	trace("calls");
	for (size_t index = 0; index < COUNT_OF(DRIVERS); index++)
		check_skids(&DRIVERS[index]);
	end_trace();
}
END_TEST

START_TEST(so_does_a_chain_of_frame_pointers)
{
	trace("calls-fp");
	check_skids(
		&(struct driver){"frame pointers", .by_pointers = true, .least_right_percent = 25});
	end_trace();
}
END_TEST

START_TEST(a_short_loop_does_not_get_the_caller_of_its_next_call)
{
	/* It takes some samples to find that out, and more without the interrupt's address. */
	static const struct driver DRIVERS[] = {
		{"adaptive PEBS", .own_registers = true, .tells_interrupt = true,
		 .most_wrong_percent = 3},
		{"IBS", .tells_interrupt = true, .most_wrong_percent = 3},
		{"IBS under perf", .most_wrong_percent = 8},
	};
	trace("short-loop-turns");
	for (size_t index = 0; index < COUNT_OF(DRIVERS); index++)
		check_skids(&DRIVERS[index]);
	end_trace();
}
END_TEST

START_TEST(a_function_that_has_returned_does_not_get_a_shorter_recursion)
{
	trace("short-loop-recursion");
	check_skids(&(struct driver){"IBS", .tells_interrupt = true, .least_right_percent = 15});
	end_trace();
}
END_TEST

UNIT_TESTS(a_stack_copy_has_the_true_callers_or_is_not_complete, so_does_a_chain_of_frame_pointers,
	   a_short_loop_does_not_get_the_caller_of_its_next_call,
	   a_function_that_has_returned_does_not_get_a_shorter_recursion)
