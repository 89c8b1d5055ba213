/* What the libFuzzer targets share. */
#pragma once

#include "core/record/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

/* Reads every byte, so that the sanitizer sees a pointer that is wrong. */
void fuzz_touch(const void *bytes, size_t size);

/* Opens the bytes as a recording: in a file if their number is even, else in a pipe. */
struct source *fuzz_open(const uint8_t *bytes, size_t size);

/* Checks what a source promises, writes its records as `ptop -i FILE -o FILE` would, and closes it.
 */
void fuzz_drain(struct source *source);
