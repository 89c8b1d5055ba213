/* inner-stack SECONDS: runs a coroutine whose stack lies in a frame of main, then goes on below it.
 * The coroutine's first frame says that it has no caller, as a thread's does. */
#include "workload.h"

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
	const double seconds = seconds_argument(count, arguments, 1);
	switch_to(stack + sizeof stack, seconds);
	below_it(seconds);
	return 0;
}
