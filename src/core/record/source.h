/* Where records come from, and where they can go. */
#pragma once

#include "core/base/error.h"
#include "core/record/record.h"

enum source_result {
	SOURCE_RECORD,
	SOURCE_IDLE, /* Nothing yet: wait for `descriptor`, then ask again. */
	SOURCE_END,
	SOURCE_FAILED,
};

/* Yields RUN, then the EVENTs, then the rest in order of time. VERBATIM records may come anywhere
 * after RUN. Use it from one thread at a time. */
struct source {
	/* Never waits for a target or a pipe. */
	enum source_result (*next)(struct source *source, struct record *record,
				   struct error *error);
	/* Asks for an early end. What was already collected still comes, then SOURCE_END. */
	void (*stop)(struct source *source);
	/* From 0 to 1, or NAN if there is no telling. */
	double (*progress)(const struct source *source);
	/* May be NULL. Says that this thread's stack copies are of no use above `top`. */
	void (*note_stack_top)(struct source *source, int32_t tid, struct stack_top top);
	/* May be NULL. Says how much stack a sample of this process needed. UNKNOWN means more than
	 * was copied. */
	void (*note_stack_use)(struct source *source, int32_t pid, uint64_t bytes);
	/* May be NULL. Says that the target has code that is named as of when its samples are read,
	 * so that they must not wait. */
	void (*note_generated_code)(struct source *source);
	void (*close)(struct source *source);
	int descriptor;
	bool live; /* Its processes run on this machine now, so /proc speaks of them. */
};

/* Takes records in the order of a source, with stacks unwound. */
struct sink {
	bool (*write)(struct sink *sink, const struct record *record, struct error *error);
	/* May be NULL. Called when the source is idle, so that little is lost if ptop is killed. */
	bool (*flush)(struct sink *sink, struct error *error);
	/* Finishes the output and frees the sink, whether or not that succeeds. */
	bool (*close)(struct sink *sink, struct error *error);
};
