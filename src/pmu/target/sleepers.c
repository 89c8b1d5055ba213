#include "pmu/target/sleepers.h"

#include <asm/perf_regs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/file.h"

#if defined(__x86_64__)
#define STACK_POINTER PERF_REG_X86_SP
#define PROGRAM_COUNTER PERF_REG_X86_IP
#elif defined(__aarch64__)
#define STACK_POINTER PERF_REG_ARM64_SP
#define PROGRAM_COUNTER PERF_REG_ARM64_PC
#endif

enum {
	MOST_PAGES = 17
};

/* The line ends in the stack pointer and the program counter, unless it says "running". */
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

/* Page by page, since a read stops short only between its parts. */
static uint32_t read_stack(pid_t tid, uint64_t sp, void *out, size_t size)
{
	const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	struct iovec pages[MOST_PAGES];
	size_t count = 0;
	for (; count < MOST_PAGES; count++) {
		pages[count] = (struct iovec){(void *)(uintptr_t)sp, page_bytes - sp % page_bytes};
		sp += pages[count].iov_len;
	}
	const ssize_t copied =
		process_vm_readv(tid, &(struct iovec){out, size}, 1, pages, count, 0);
	return (uint32_t)MAX(copied, 0);
}

static size_t place_of(uint64_t mask, unsigned number)
{
	return (size_t)__builtin_popcountll(mask & ((UINT64_C(1) << number) - 1));
}

void sleepers_describe(struct record about, uint32_t event, const struct perf_event_attr *attr,
		       struct queue *queue)
{
	CLEANUP(buffer_deinit) struct buffer before = {0};
	CLEANUP(buffer_deinit) struct buffer after = {0};
	uint64_t sp = 0;
	uint64_t pc = 0;
	if (!file_read(&before, "/proc/%d/task/%d/syscall", about.pid, about.tid) ||
	    !parse_position(buffer_text(&before), &sp, &pc))
		return;
	struct record record = about;
	record.kind = RECORD_SAMPLE;
	record.event = event;
	record.sample = (struct sample_record){.ip = pc, .period = 1, .count = 1};
	AUTO_FREE uint8_t *stack = memory_zeroed(attr->sample_stack_user + 1, 1);
	/* The other registers are not to be had without stopping the thread. */
	uint64_t registers[64] = {0};
	if (attr->sample_stack_user) {
		registers[place_of(attr->sample_regs_user, STACK_POINTER)] = sp;
		registers[place_of(attr->sample_regs_user, PROGRAM_COUNTER)] = pc;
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
	queue_push(queue, LANE_UNBOUNDED, &record);
	about.kind = RECORD_SWITCH;
	about.context_switch = (struct switch_record){.out = true};
	queue_push(queue, LANE_UNBOUNDED, &about);
}
