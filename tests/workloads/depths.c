/* depths CPU_SECONDS KIB FRAME_BYTES [PLACE]: recurses until it is that far down its stack, and
 * spends the time there. It touches only the top of each frame, and prints the number of levels.
 *
 *   main    on the first thread (default)
 *   thread  on another
 *   forked  in a child that another thread has forked, at first near the top
 *   fiber   on a stack from the heap, at first near its top and then that far down
 *
 * With OWN_DATA_BYTES defined, each thread has that much thread-local data. */
#include <alloca.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "workload.h"

static double seconds;
static size_t depth_bytes;
static size_t frame_bytes;
static unsigned levels;
#ifdef OWN_DATA_BYTES
__attribute__((used)) static __thread char own_data[OWN_DATA_BYTES] = {1};
#endif

DISTINCT static void at_the_bottom(void)
{
	say_ready();
	burn(seconds);
}

DISTINCT static void descend(uintptr_t bottom)
{
	char *room = alloca(frame_bytes);
	levels++;
	if ((uintptr_t)room > bottom)
		descend(bottom);
	else
		at_the_bottom();
	__asm__ volatile("" : : "r"(room) : "memory");
}

DISTINCT static void *at_the_top(void *unused)
{
	descend((uintptr_t)__builtin_frame_address(0) - depth_bytes);
	__asm__ volatile("");
	return unused;
}

DISTINCT static void descend_later(void)
{
	burn(seconds / 4);
	at_the_top(NULL);
	__asm__ volatile("");
}

static void *fork_and_descend(void *unused)
{
	if (fork()) {
		wait(NULL);
		_exit(0);
	}
	descend_later();
	fprintf(stderr, "levels %u\n", levels);
	_exit(unused != NULL);
}

static void run_fiber(void)
{
	static ucontext_t fiber, back;
	const size_t stack_bytes = depth_bytes + frame_bytes + (64 << 10);
	/* Much more of the mapping lies above the stack. */
	char *heap = calloc(1, stack_bytes + (8 << 20));
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = heap, .ss_size = stack_bytes};
	fiber.uc_link = &back;
	makecontext(&fiber, descend_later, 0);
	swapcontext(&back, &fiber);
	free(heap);
}

int main(int count, char **arguments)
{
	if (count < 4)
		return 2;
	seconds = seconds_argument(count, arguments, 0);
	depth_bytes = strtoul(arguments[2], NULL, 10) << 10;
	frame_bytes = strtoul(arguments[3], NULL, 10);
	const char *place = count > 4 ? arguments[4] : "main";
	pthread_t thread;
	if (!strcmp(place, "fiber"))
		run_fiber();
	else if (!strcmp(place, "main"))
		at_the_top(NULL);
	else if (pthread_create(&thread, NULL,
				strcmp(place, "thread") ? fork_and_descend : at_the_top, NULL) ||
		 pthread_join(thread, NULL))
		return 1;
	fprintf(stderr, "levels %u\n", levels);
	return 0;
}
