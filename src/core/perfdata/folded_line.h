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
	struct cursor stack; /* Empty where py-spy saw no frame. */
	uint64_t count;
	bool rounded;       /* The count had a fraction. */
	bool counted_twice; /* The stack ends in a number too. */
};

/* Takes a line and its end, which is LF, CRLF or CR. False, taking nothing, if the line may go on:
 * `whole` says that no more text will come. */
bool folded_take_line(struct cursor *text, bool whole, struct cursor *line);

struct folded_line folded_parse(struct cursor text);

/* Whether it is a function that programs or threads are known to start in. */
bool folded_is_root(const char *name);

/* Whether the first name of a line is plainly a function: other tools write no thread. */
bool folded_names_function(const char *name);
