/* What a linker's symbol says about its function. Any bytes may be passed: time and memory are
 * bounded, and what is no C++ or Rust name comes back as it is. The caller frees each result. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The name as people read it: without parameters, Rust's hash, the suffix of a C++ or Rust clone,
 * or a default version. */
char *symbol_demangle(const char *symbol);

/* The same with C++'s parameters and qualifiers: `Row::at(int) const`. */
char *symbol_signature(const char *symbol);

/* `f.constprop.0.cold@V1` has the stem `f`, the clone suffix `.constprop.0.cold` and the tail
 * `@V1`. The tail is a version or `@plt`. */
struct symbol_parts {
	size_t stem_bytes;
	size_t suffix_bytes;
	bool mangled;
	bool rust;
};

struct symbol_parts symbol_split(const char *symbol);

/* Which of the compiler's copies of a constructor or destructor it is: "complete", "base",
 * "deleting" or "allocating". Otherwise NULL. */
const char *symbol_variant(const char *symbol);
