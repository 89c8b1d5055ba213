/* shapes CPU_SECONDS [SHAPE]: spends that long under each shape of stack that is hard to unwind.
 * With 0 it passes through each just once. Shapes that cannot end whole run only by name. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

static double seconds;

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

DISTINCT void leaf(void)
{
	if (seconds > 0)
		burn(seconds);
}

DISTINCT static void handler(int signal)
{
	(void)signal;
	leaf();
}

DISTINCT static void in_signal(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
	raise(SIGUSR1);
}

DISTINCT static int compare(const void *left, const void *right)
{
	leaf();
	return *(const int *)left - *(const int *)right;
}

DISTINCT static void in_qsort(void)
{
	int numbers[] = {2, 1};
	qsort(numbers, 2, sizeof *numbers, compare);
}

DISTINCT static void allocate(size_t bytes)
{
	char *space = alloca(bytes);
	_Alignas(64) char aligned[64];
	KEEP(space);
	KEEP(aligned);
	leaf();
	KEEP(space);
}

DISTINCT static void in_alloca(void)
{
	allocate(3000);
}

DISTINCT static void in_vdso(void)
{
	const double end = cpu_seconds() + seconds;
	do {
		struct timespec time;
		for (int turn = seconds > 0 ? 10000 : 1; turn; turn--)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	} while (cpu_seconds() < end);
}

DISTINCT static void recurse(int levels)
{
	if (levels > 1)
		recurse(levels - 1);
	else
		leaf();
}

DISTINCT static void in_recursion(void)
{
	recurse(200);
}

DISTINCT static void beyond_copy(void)
{
	recurse(100000);
}

DISTINCT static void *thread_main(void *argument)
{
	leaf();
	return argument;
}

DISTINCT static void in_thread(void)
{
	pthread_t thread;
	if (!pthread_create(&thread, NULL, thread_main, NULL))
		pthread_join(thread, NULL);
}

/* Generated code that keeps a frame pointer and calls its argument. */
DISTINCT static void in_jit(void)
{
#ifdef __aarch64__
	static const uint32_t CODE[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
	static const uint8_t CODE[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
	char *page = mmap(NULL, 128, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, CODE, sizeof CODE);
	__builtin___clear_cache(page, page + sizeof CODE);
	if (mprotect(page, 128, PROT_READ | PROT_EXEC))
		exit(1);
	((void (*)(void (*)(void)))page)(leaf);
}

#ifdef __x86_64__
#define FUNCTION(name, body)                                                                       \
	void name(void);                                                                           \
	__asm__(".text\n.type " #name ", @function\n" #name ":\n" body "\n.size " #name            \
		", . - " #name)

/* Its frame hangs from r12, which its callee saves and overwrites. */
FUNCTION(in_other_register,
	 ".cfi_startproc; push %r12; .cfi_def_cfa_offset 16; .cfi_offset r12, -16;"
	 "mov %rsp, %r12; .cfi_def_cfa_register r12; sub $64, %rsp; call overwrite;"
	 "mov %r12, %rsp; .cfi_def_cfa_register rsp; pop %r12; .cfi_def_cfa_offset 8; ret;"
	 ".cfi_endproc");
FUNCTION(overwrite, ".cfi_startproc; push %r12; .cfi_def_cfa_offset 16; .cfi_offset r12, -16;"
		    "xor %r12d, %r12d; call leaf; pop %r12; .cfi_def_cfa_offset 8; ret;"
		    ".cfi_endproc");

/* Its CFA is rsp + 16, negated twice: an operation that only libunwind evaluates. */
FUNCTION(in_odd_expression, ".cfi_startproc; push %rax; .cfi_escape 0x0f, 4, 0x77, 16, 0x1f, 0x1f;"
			    "call leaf; pop %rax; .cfi_def_cfa rsp, 8; ret; .cfi_endproc");

FUNCTION(in_frame_pointers, "push %rbp; mov %rsp, %rbp; call frameless; call leaf; pop %rbp; ret");
FUNCTION(frameless, "nop; nop; ret");

FUNCTION(without_any_trace, "push %rbp; mov $1, %ebp; call leaf; pop %rbp; ret");
#endif

static const struct {
	const char *name;
	void (*run)(void);
} SHAPES[] = {
#define SHAPE(name)                                                                                \
	{                                                                                          \
#name, name                                                                        \
	}
	SHAPE(in_signal),         SHAPE(in_qsort),          SHAPE(in_alloca), SHAPE(in_vdso),
	SHAPE(in_recursion),      SHAPE(in_thread),         SHAPE(in_jit),    SHAPE(beyond_copy),
#ifdef __x86_64__
	SHAPE(in_other_register),

	SHAPE(in_frame_pointers), SHAPE(without_any_trace),
#ifndef IN_DEBUG_FRAME /* Which libunwind does not read. */
	SHAPE(in_odd_expression),
#endif
#endif
};

int main(int count, char **arguments)
{
	seconds = seconds_argument(count, arguments, 0);
	const char *wanted = count > 2 ? arguments[2] : "in_";
	for (size_t index = 0; index < sizeof SHAPES / sizeof *SHAPES; index++)
		if (!strncmp(SHAPES[index].name, wanted, strlen(wanted)))
			SHAPES[index].run();
	return 0;
}
