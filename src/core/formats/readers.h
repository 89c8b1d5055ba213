/* The readers that reader_open chooses between. Each takes over the input, even if it fails. */
#pragma once

#include "core/formats/input.h"
#include "core/record/source.h"

struct source *perf_source_open(const struct input *input, struct error *error);

enum {
	FOLDED_LINE_LIMIT_BYTES = 4 << 20
};

/* Whether most lines at the start of a file are folded stacks. `whole` if there is no more. */
bool folded_recognise(struct cursor start, bool whole);
struct source *folded_source_open(const struct input *input);
