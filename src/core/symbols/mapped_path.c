#include "core/symbols/mapped_path.h"

#include "core/base/text.h"

#define DELETED " (deleted)"

bool mapped_path_is_anonymous(const char *path)
{
	static const char *const STARTS[] = {"//anon",         "[anon",     "[heap]", "[stack",
					     "/anon_hugepage", "/dev/zero", "/SYSV"};
	for (size_t index = 0; index < COUNT_OF(STARTS); index++)
		if (text_starts_with(path, STARTS[index]))
			return true;
	/* Recordings that perf has rewritten name the JIT map instead. */
	return !*path || (text_starts_with(path, "/tmp/perf-") && text_ends_with(path, ".map"));
}

size_t mapped_path_length(const char *path)
{
	return strlen(path) - (text_ends_with(path, DELETED) ? strlen(DELETED) : 0);
}
