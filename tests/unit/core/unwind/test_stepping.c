/* Single-steps real programs from exec to exit and unwinds at every instruction that is new.
 * The answer must equal libunwind's, and the calls that were seen to be made. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/unwind/registers.h"
#include "support/mappings.h"
#include "unit.h"

enum {
	MOST_FRAMES = 512,
	COPY_BYTES = 32768
};

struct call {
	uint64_t slot;
	uint64_t return_address;
};

struct traced_thread {
	ARRAY(struct call) calls;
	uint64_t pc;
	uint64_t sp;
	uint64_t signalled_sp; /* While a handler runs below it. */
};

struct trace {
	pid_t pid;
	int memory;
	struct mappings mappings;
	struct unwinder *unwinders[2];
	struct traced_thread threads[2];
	struct map seen;
	size_t deepest;
};

static void read_maps(struct trace *trace)
{
	CLEANUP(buffer_deinit) struct buffer maps = {0};
	ck_assert(file_read(&maps, "/proc/%d/maps", trace->pid));
	trace->mappings.codes.count = 0;
	for (char *line = strtok((char *)buffer_text(&maps), "\n"); line;
	     line = strtok(NULL, "\n")) {
		struct mmap_record mmap = {0};
		char *next = line;
		mmap.start = strtoull(next, &next, 16);
		mmap.length = strtoull(next + 1, &next, 16) - mmap.start;
		const bool executable = next[3] == 'x';
		mmap.file_offset = strtoull(next + 5, &next, 16);
		mmap.major = strtoul(next, &next, 16);
		mmap.minor = strtoul(next + 1, &next, 16);
		mmap.inode = strtoull(next, &next, 10);
		next += strspn(next, " ");
		mmap.path = *next ? next : "//anon";
		if (executable)
			mappings_add(&trace->mappings, trace->pid, mmap);
	}
}

static void follow_calls(const struct trace *trace, struct traced_thread *thread, uint64_t pc,
			 uint64_t sp)
{
	while (thread->calls.count && ARRAY_LAST(&thread->calls)->slot < sp)
		thread->calls.count--;
	uint64_t pushed = 0;
	if (sp == thread->sp - 8 && pc - thread->pc > 7 &&
	    pread(trace->memory, &pushed, sizeof pushed, (off_t)sp) > 0 && pushed - thread->pc <= 8)
		ARRAY_PUSH(&thread->calls, (struct call){sp, pushed});
	if (sp >= thread->signalled_sp)
		thread->signalled_sp = 0;
	thread->pc = pc;
	thread->sp = sp;
}

static void check_against_calls(const struct traced_thread *thread, const uint64_t *frames,
				size_t count, const char *place)
{
	size_t left = thread->calls.count;
	for (size_t index = 1; index < count && left; index++)
		left -= frames[index] == thread->calls.items[left - 1].return_address;
	/* A signal adds its trampoline and the interrupted frame, which no call made. */
	const size_t most = 1 + thread->calls.count + (thread->signalled_sp ? 2 : 0);
	if (frames[0] != thread->pc || left || count > most)
		ck_abort_msg("%zu frames for %zu calls at %s", count, thread->calls.count, place);
}

/* Generated code cannot be read, so its prologue cannot be told from its body. GCC's start-up
 * helpers have no CFI, set up no frame or do so late, and are not called directly. */
static bool is_beyond_knowing(const struct unwind_code *code, uint64_t pc)
{
	struct symbol symbol;
	return binary_frame_kind(code->binary) == FRAME_JIT ||
	       (binary_symbol(code->binary, pc - code->start + code->offset, &symbol) &&
		symbol.name &&
		strstr("frame_dummy register_tm_clones __do_global_dtors_aux", symbol.name));
}

static void check_stack(struct trace *trace, const struct traced_thread *thread,
			const struct user_regs_struct *r)
{
	struct unwind_code code;
	if (!mappings_locate(&trace->mappings, r->rip, &code))
		read_maps(trace);
	if (!mappings_locate(&trace->mappings, r->rip, &code))
		ck_abort_msg("nothing is mapped at %llx", r->rip);
	if (is_beyond_knowing(&code, r->rip))
		return;
	char place[64];
	snprintf(place, sizeof place, "offset %" PRIx64 " of a mapping of %" PRIx64 " bytes",
		 thread->pc - code.start + code.offset, code.end - code.start);

	static uint8_t stack[COPY_BYTES];
	const uint64_t registers[] = {r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi,
				      r->rbp, r->rsp, r->rip, r->r8,  r->r9,  r->r10,
				      r->r11, r->r12, r->r13, r->r14, r->r15};
	const struct sample_record sample = {
		.register_abi = PERF_SAMPLE_REGS_ABI_64,
		.register_mask = UNWIND_REGISTER_MASK,
		.registers = registers,
		.stack = stack,
		.stack_bytes = pread(trace->memory, stack, sizeof stack, (off_t)r->rsp),
		.stack_limit_bytes = sizeof stack};
	for (size_t kind = 0; kind < COUNT_OF(trace->unwinders); kind++) {
		static uint64_t frames[2][MOST_FRAMES];
		static size_t counts[2];
		if (unwinder_walk(trace->unwinders[kind], &trace->mappings.space, &sample,
				  frames[kind], MOST_FRAMES, &counts[kind]) != STACK_COMPLETE)
			ck_abort_msg("unwinder %zu stops short at %s", kind, place);
		check_against_calls(thread, frames[kind], counts[kind], place);
		if (counts[kind] != counts[0] ||
		    memcmp(frames[kind], frames[0], counts[0] * sizeof(uint64_t)) != 0)
			ck_abort_msg("the unwinders differ at %s", place);
		trace->deepest = MAX(trace->deepest, counts[kind]);
	}
}

static void take_step(struct trace *trace, pid_t tid, int status)
{
	struct traced_thread *thread = &trace->threads[tid != trace->pid];
	struct user_regs_struct registers;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &registers))
		return;
	follow_calls(trace, thread, registers.rip, registers.rsp);
	const uint64_t caller =
		thread->calls.count ? ARRAY_LAST(&thread->calls)->return_address : 0;
	if (!(*map_at(&trace->seen, registers.rip ^ caller << 32))++)
		check_stack(trace, thread, &registers);
	const int signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
	if (signal)
		thread->signalled_sp = registers.rsp;
	ptrace(PTRACE_SINGLESTEP, tid, NULL, (void *)(intptr_t)signal);
}

static void step_through(const char *workload)
{
	struct trace trace = {
		.pid = fork(),
		.unwinders = {unwinder_new(UNWINDER_FAST), unwinder_new(UNWINDER_LIBUNWIND)}};
	if (!trace.pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execle(unit_workload(workload), workload, NULL, (char *[]){NULL});
		_exit(127);
	}
	int status = 0;
	pid_t tid = waitpid(trace.pid, &status, 0);
	ck_assert_msg(WIFSTOPPED(status), "%s cannot be traced", workload);
	ptrace(PTRACE_SETOPTIONS, tid, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
	AUTO_FREE char *memory_path = memory_format("/proc/%d/mem", tid);
	trace.memory = open(memory_path, O_RDONLY);
	mappings_init(&trace.mappings, ARCH_X86_64, true);
	for (; tid != trace.pid || WIFSTOPPED(status); tid = waitpid(-1, &status, __WALL))
		if (WIFSTOPPED(status))
			take_step(&trace, tid, status);

	ck_assert_int_eq(status, 0);
	ck_assert_uint_gt(trace.seen.count, 2000);
	ck_assert_uint_gt(trace.deepest, 200);
	ck_assert(trace.threads[1].pc);
	for (size_t index = 0; index < 2; index++) {
		unwinder_free(trace.unwinders[index]);
		ARRAY_FREE(&trace.threads[index].calls);
	}
	mappings_deinit(&trace.mappings);
	map_deinit(&trace.seen);
	close(trace.memory);
}

START_TEST(a_dynamic_program_unwinds_at_every_instruction)
{
	step_through("shapes");
}
END_TEST

START_TEST(so_does_a_static_one_without_an_index_of_its_cfi)
{
	step_through("shapes-static");
}
END_TEST

START_TEST(so_does_one_with_its_cfi_in_debug_frame)
{
	step_through("shapes-debug-frame");
}
END_TEST

UNIT_TESTS(a_dynamic_program_unwinds_at_every_instruction,
	   so_does_a_static_one_without_an_index_of_its_cfi,
	   so_does_one_with_its_cfi_in_debug_frame)
