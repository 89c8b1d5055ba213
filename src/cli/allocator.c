/* Holds the libraries to the policy of core/base/memory.h, by standing in for malloc. When it fails
 * in them, libdw can crash, and zstd and zlib report what looks like a damaged file. */
#include <sys/resource.h>

#include "core/base/memory.h"
#include "core/base/units.h"

/* A library asks for more than this only on the word of a damaged file, and checks the result. */
#define LARGEST_PLAUSIBLE_BYTES (1024 * MIB)
#define STACK_BYTES (512 * KIB)

/* glibc's own entry points, under names that are not reserved. */
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");

__attribute__((noinline)) static void touch_stack(void)
{
	volatile char room[STACK_BYTES];
	room[0] = 0;
	(void)room[0];
}

/* A stack that cannot grow is a crash with no message, and libdw puts large arrays there. */
__attribute__((constructor)) static void grow_stack(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= 2 * STACK_BYTES)
		touch_stack();
}

static void *check(void *block, size_t count, size_t size)
{
	if (!block && count && size && count <= LARGEST_PLAUSIBLE_BYTES / size)
		memory_exhausted();
	return block;
}

void *malloc(size_t size)
{
	return check(libc_malloc(size), 1, size);
}

void *calloc(size_t nmemb, size_t size)
{
	return check(libc_calloc(nmemb, size), nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return check(libc_realloc(ptr, size), 1, size);
}
