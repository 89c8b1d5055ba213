/* The syntax of folded stacks: `thread;root;...;leaf COUNT`, one a line. */
#pragma once

#include "core/base/cursor.h"

/* 2^44: hours in nanoseconds, or terabytes. */
#define FOLDED_COUNT_LIMIT (UINT64_C(1) << 44)

enum folded_kind {
	FOLDED_STACK,
	FOLDED_BLANK, /* Or a comment. */
	FOLDED_MALFORMED
};

struct folded_line {
	enum folded_kind kind;
	struct cursor stack;
	uint64_t count;
	bool rounded; /* The count had a fraction. */
};

/* Takes a line and its end, which is LF, CRLF or CR. False, taking nothing, if the line may go on:
 * `whole` says that no more text will come. */
bool folded_take_line(struct cursor *text, bool whole, struct cursor *line);

struct folded_line folded_parse(struct cursor text);
