/* A runtime knows which named frames a stack's addresses stand for, and adds them between unwinding
 * and the model. "Add a runtime" in docs/development.md has the steps. */
#pragma once

#include "core/record/named_frames.h"
#include "core/symbols/binary.h"

struct runtime_host {
	/* The processes run on this machine now. Otherwise their pids mean nothing here, and their
	 * samples have been through the runtimes once, when they were recorded. */
	bool live;
	struct binaries *binaries; /* A binary from it lasts until the next record. */
};

struct runtime {
	size_t state_bytes; /* Its state starts as zeroes. */
	/* Sees each record but the samples, so that it can follow processes and their mappings.
	 * False keeps the record from the model and from recordings. */
	bool (*note)(void *state, const struct runtime_host *host, const struct record *record);
	/* Sees each sample once it is unwound, and may add to `frames` with named_frames_add. The
	 * first runtime that does has the sample to itself. */
	void (*add_frames)(void *state, struct record *sample, struct buffer *frames);
	void (*deinit)(void *state);
};

struct runtimes;

struct runtimes *runtimes_new(struct runtime_host host);
void runtimes_free(struct runtimes *runtimes);

/* A sample that has no named frames may get some, which last until the next call. False if the
 * record goes no further. */
bool runtimes_see(struct runtimes *runtimes, struct record *record);
