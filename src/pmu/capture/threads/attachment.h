/* A set of events, opened on every thread of a target: a table with a column for each event and
 * CPU, and a row for each thread. A target of CPUs has one row.
 *
 * A thread that turns up in a later scan may or may not have inherited the events, and the kernel
 * does not say which. It gets its own, and the first record that shows them to be a second copy
 * turns them off. */
#pragma once

#include "core/record/wire.h"
#include "pmu/capture/ring.h"
#include "pmu/target/procfs.h"

enum column_role {
	COLUMN_SAMPLER,
	COLUMN_TRACKER,
	COLUMN_COUNTER,    /* These two are done without if they do not open. */
	COLUMN_EXIT_COUNT, /* A counter that reports each heir's total as it exits. */
};

struct column {
	struct perf_event_attr attr;
	enum column_role role;
	uint32_t number; /* Of its event or counter. */
	int cpu;
	int leader; /* A column, or -1. */
	int output; /* The descriptor of its ring, or -1. */
	uint32_t wire_event;
};

struct opened_event {
	int descriptor; /* -1 for a counter that would not open. */
	bool copy;      /* The thread has inherited the same event, so this one is off. */
};

struct attachment {
	const struct kernel *kernel;
	struct wire_format *format;
	bool patched;      /* The kernel has the patches, and the columns opt in to them. */
	bool threads_only; /* New threads inherit the events, but children do not. */
	ARRAY(struct column) columns;
	pid_list rows;
	ARRAY(struct opened_event) cells; /* Row by row. */
	size_t first_scan_rows;           /* These cannot have inherited anything. */
	size_t ended_rows;
	struct map descendants;  /* The threads in `rows` that are not of a named process. */
	struct map cell_of_id;   /* Plus one. */
	struct map cell_of_task; /* Plus one: the cell heard from, by thread and column. */
};

struct thread_lister {
	/* Returns how many of them, at the start, the user named. The rest are of descendants. */
	size_t (*list)(void *context, pid_list *tids);
	void (*leave_out)(void *context, pid_t tid); /* A descendant that may not be profiled. */
	void (*pause)(void *context); /* Called between rows: the rings are already filling. */
	void *context;
};

void attachment_add_column(struct attachment *attachment, struct column column);

/* Opens one row, on a thread, on -1 for all, or with PERF_FLAG_PID_CGROUP on a cgroup. Returns 0,
 * or the kernel's refusal with nothing of the row left open. */
int attachment_add_row(struct attachment *attachment, pid_t tid, unsigned long flags);

/* Opens a row on every thread, scanning until no more turn up. A thread that exits meanwhile is no
 * failure; ESRCH means that all did. *refused is the thread that a refusal was about. */
int attachment_cover(struct attachment *attachment, const struct thread_lister *lister,
		     pid_t *refused);

/* The column of the event with this id, or NULL. *wanted is false if the record is a second copy.
 * `tid` is the thread that wrote it. */
const struct column *attachment_identify(struct attachment *attachment, uint64_t id, pid_t tid,
					 bool *wanted);

/* Call when a thread's number begins or ends its use. */
void attachment_forget(struct attachment *attachment, pid_t tid);

struct column_total {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t lost;
};

/* Sums a column over its rows, the threads that inherited from them included. */
struct column_total attachment_read(const struct attachment *attachment, size_t column);

/* Whether every thread, or every named one, has gone with all that inherited from it. */
bool attachment_has_ended(struct attachment *attachment, bool only_named);

void attachment_disable(const struct attachment *attachment);

/* Closes everything, and leaves the attachment ready for new columns. */
void attachment_clear(struct attachment *attachment);

static inline struct opened_event *attachment_cell(const struct attachment *attachment, size_t row,
						   size_t column)
{
	return &attachment->cells.items[row * attachment->columns.count + column];
}
