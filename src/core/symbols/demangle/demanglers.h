/* The languages behind demangle.h. Each takes a stem, and appends to an empty `out`. */
#pragma once

#include "core/base/buffer.h"

/* Debian gives libiberty's headers a folder, and Fedora does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

bool demangle_cxx(const char *stem, bool with_parameters, struct buffer *out);
bool demangle_rust(const char *stem, struct buffer *out);

/* The length of the name in Rust's older mangling that starts `symbol`, or 0. */
size_t demangle_rust_legacy_bytes(const char *symbol);

/* Runs one of libiberty's printers, and stops it if the text grows too long. `out` must not be
 * read after a failure. */
typedef int demangle_printer(void *input, demangle_callbackref append, void *output);
bool demangle_print(demangle_printer *print, void *input, struct buffer *out);

enum {
	/* Back references let a short name stand for an endless one. */
	DEMANGLED_LIMIT_BYTES = 1 << 18
};
