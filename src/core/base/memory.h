/* Allocation that never returns NULL. Sizes from outside are checked before they get here.
 * Running out of memory ends ptop, wherever it happens: going on without a binary or a block of
 * samples would give a wrong profile. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "core/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(memory_release)
#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEVER_NULL __attribute__((returns_nonnull))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum {
	CACHE_LINE_BYTES = 64,
	/* About what the allocator adds to each block. */
	MEMORY_BLOCK_BYTES = 16,
};

/* Calls quick_exit. What has to be undone first, such as the screens, registers with
 * at_quick_exit. */
__attribute__((noreturn)) void memory_exhausted(void);

/* For what a library has allocated: returns it, unless it is NULL. */
NEVER_NULL void *memory_insist(void *block);

/* For an mmap that has just failed: returns false, unless it failed for lack of memory. */
bool memory_check_errno(void);

NEVER_NULL void *memory_zeroed(size_t count, size_t size);
/* For a table that is read at random before it is written, which would fault twice on each page. */
NEVER_NULL void *memory_zeroed_now(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *block, size_t count, size_t size);
NEVER_NULL void *memory_copy(const void *bytes, size_t size);
NEVER_NULL char *memory_copy_text(const char *text);
NEVER_NULL PRINTF_LIKE(1) char *memory_format(const char *format, ...);

static inline int compare_uint64(const void *first, const void *second)
{
	return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

static inline void memory_release(void *variable)
{
	free(*(void **)variable);
}
