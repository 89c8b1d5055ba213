/* Keeps the records of a run in memory, compressed and under a cap, so that they can be saved at
 * any moment. Past the cap the oldest go, and a checkpoint stands in for them. */
#pragma once

#include "core/record/source.h"

struct backlog;

/* The part of the run that a save holds. */
struct backlog_extent {
	uint64_t dropped_samples; /* Before it. */
	uint64_t from_ns;         /* Both count from the start of sampling. */
	uint64_t to_ns;
	bool is_cut; /* Otherwise it is the whole run. */
	bool is_timed;
	bool may_lack_state; /* Some of the names, mappings or threads from before did not fit. */
};

/* Stack copies are kept only with `keep_stacks`. */
struct backlog *backlog_new(size_t cap_bytes, bool keep_stacks);
void backlog_free(struct backlog *self);

/* Takes records from one thread, and never fails. It is not to be closed. */
struct sink *backlog_sink(struct backlog *self);

/* Gives `to` what is kept now, and leaves it open. Any thread may call this: records go on being
 * kept meanwhile, and never wait for `to`. */
bool backlog_save(struct backlog *self, struct sink *to, struct backlog_extent *extent,
		  struct error *error);

/* "the run from 65 s to 200 s", or "what followed the first 1,200 samples" */
struct sentence backlog_describe_part(const struct backlog_extent *extent);
