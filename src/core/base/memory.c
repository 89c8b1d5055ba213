#include "core/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *insist(void *block)
{
	if (!block) {
		fputs("ptop: out of memory. Try a lower --max-memory.\n", stderr);
		abort();
	}
	return block;
}

void *memory_zeroed(size_t count, size_t size)
{
	return insist(calloc(MAX(count, 1), size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
	return insist(reallocarray(block, MAX(count, 1), size));
}

void *memory_copy(const void *bytes, size_t size)
{
	void *copy = memory_resize(NULL, size, 1);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *memory_copy_text(const char *text)
{
	return insist(strdup(text));
}

char *memory_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = NULL;
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return insist(length < 0 ? NULL : text);
}
