#include "core/base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void memory_exhausted(void)
{
	/* Other threads will run out too, and must not cut the first one's handlers short. */
	static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&first);
	quick_exit(EXIT_FAILURE);
}

void *memory_insist(void *block)
{
	if (!block)
		memory_exhausted();
	return block;
}

bool memory_check_errno(void)
{
	if (errno == ENOMEM)
		memory_exhausted();
	return false;
}

void *memory_zeroed(size_t count, size_t size)
{
	return memory_insist(calloc(MAX(count, 1), size));
}

void *memory_zeroed_now(size_t count, size_t size)
{
	void *block = memory_resize(NULL, count, size);
	explicit_bzero(block, count * size);
	return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
	return memory_insist(reallocarray(block, MAX(count, 1), size));
}

void *memory_copy(const void *bytes, size_t size)
{
	void *copy = memory_resize(NULL, size, 1);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *memory_copy_text(const char *text)
{
	return memory_insist(strdup(text));
}

char *memory_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = NULL;
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return memory_insist(length < 0 ? NULL : text);
}
