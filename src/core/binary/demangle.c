#include <setjmp.h>

/* Debian gives libiberty's headers a folder, and Fedora does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/binary/binary.h"

enum {
	/* Back references let a short name stand for an endless one. */
	LONGEST_NAME_BYTES = 16384
};

struct output {
	struct buffer text;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref append, void *context);

static void append(const char *piece, size_t size, void *context)
{
	struct output *output = context;
	if (output->text.count + size > LONGEST_NAME_BYTES)
		longjmp(output->too_long, 1);
	buffer_append(&output->text, piece, size);
}

static bool run(demangler *demangle, const char *name, struct output *output)
{
	output->text.count = 0;
	if (setjmp(output->too_long))
		return false;
	/* No parameter lists and no Rust hashes, as in perf report. */
	return demangle(name, DMGL_NO_OPTS, append, output) && output->text.count;
}

static char *demangled(const char *name)
{
	if (!text_starts_with(name, "_Z") && !text_starts_with(name, "_R"))
		return memory_copy_text(name);
	const char *suffix = strchrnul(name, '@'); /* @plt, or a version. */
	const size_t length = (size_t)(suffix - name);
	if (length > LONGEST_NAME_BYTES)
		return memory_copy_text(name);
	AUTO_FREE char *mangled = memory_format("%.*s", (int)length, name);
	struct output output = {0};
	/* Rust first, because its older names are also valid C++ names. */
	const bool done = run(rust_demangle_callback, mangled, &output) ||
			  run(cplus_demangle_v3_callback, mangled, &output);
	char *result = done ? memory_format("%s%s", buffer_text(&output.text), suffix)
			    : memory_copy_text(name);
	buffer_deinit(&output.text);
	return result;
}

/* Only a debug file spells out a symbol's default version, and a name should not depend on that. */
char *symbol_demangle(const char *name)
{
	char *result = demangled(name);
	char *version = strstr(result, "@@");
	if (version && version > result && version[2] &&
	    !version[2 + strspn(version + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")])
		*version = '\0';
	return result;
}
