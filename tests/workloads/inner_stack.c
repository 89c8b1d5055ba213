/* inner-stack SECONDS: runs two coroutines whose stack lies in a frame of main, then goes on below
 * it. One's first frame says that it has no caller, as a thread's does; the other is glibc's. */
#include <ucontext.h>

#include "workload.h"

static double seconds_each;

DISTINCT static void in_context(void)
{
	burn(seconds_each);
}

static void run_context(char *stack, size_t size)
{
	static ucontext_t outer;
	static ucontext_t inner;
	getcontext(&inner);
	inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
	inner.uc_link = &outer;
	makecontext(&inner, in_context, 0);
	swapcontext(&outer, &inner);
}

DISTINCT void on_inner_stack(double seconds)
{
	burn(seconds);
}

DISTINCT static void below_it(double seconds)
{
	burn(seconds);
}

void switch_to(void *top, double seconds);
#ifdef __x86_64__
__asm__(".text\n.globl switch_to\n.type switch_to, @function\nswitch_to:\n"
	".cfi_startproc\n.cfi_undefined rip\n"
	"push %rbx\nmov %rsp, %rbx\nmov %rdi, %rsp\n"
	"call on_inner_stack\n"
	"mov %rbx, %rsp\npop %rbx\nret\n"
	".cfi_endproc\n.size switch_to, . - switch_to");
#else
void switch_to(void *top, double seconds)
{
	(void)top;
	on_inner_stack(seconds);
}
#endif

int main(int count, char **arguments)
{
	_Alignas(16) char stack[8192] = {0};
	seconds_each = seconds_argument(count, arguments, 1);
	switch_to(stack + sizeof stack, seconds_each);
	run_context(stack, sizeof stack);
	below_it(seconds_each);
	return 0;
}
