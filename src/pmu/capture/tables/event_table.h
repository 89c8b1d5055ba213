/* A set of perf events, opened on every thread of a target: a column for each event and CPU, a row
 * for each thread, and a descriptor in each cell. A target of whole CPUs has one row.
 *
 * A thread that a later scan finds may or may not have inherited the events, and the kernel does
 * not say which. It gets a row anyway. If a record then arrives twice, that row is turned off. */
#pragma once

#include "pmu/capture/ring_set.h"

enum event_purpose {
	PURPOSE_SAMPLES,
	PURPOSE_SIDE_BAND,
	PURPOSE_SWITCHES,     /* Apart from the other side band, so that they can be turned off. */
	PURPOSE_STACK_PIECES, /* A BPF program writes with it. */
	/* These two are optional: a row is kept even if they do not open. */
	PURPOSE_COUNTER,
	PURPOSE_EXIT_TIMES,
};

struct event_column {
	struct perf_event_attr attr;
	enum event_purpose purpose;
	uint32_t number; /* Of its event or counter. */
	int cpu;
	int leader; /* A column, or -1. */
	int output; /* The descriptor of its ring, or -1. */
	uint32_t wire_event;
	uint64_t lost; /* Its lost counters' sum, when they were last read. */
};

struct event_cell {
	int descriptor; /* -1 for a counter that would not open. */
	bool duplicate; /* The thread has inherited the same event, so this one is off. */
};

struct event_table {
	const struct kernel *kernel;
	struct ring_set *rings; /* Those that its events write to. */
	bool patched;      /* The columns ask a patched kernel for their cost and times of loss. */
	bool threads_only; /* New threads inherit the events, but child processes do not. */
	ARRAY(struct event_column) columns;
	pid_list rows;
	ARRAY(struct event_cell) cells; /* Row by row. */
	size_t first_scan_rows;         /* These cannot have inherited anything. */
	size_t ended_rows;
	pid_t refused;           /* The thread whose row would not open, if attach_table failed. */
	struct map descendants;  /* The threads in `rows` that are not of a named process. */
	struct map cell_of_id;   /* The index in `cells`, plus one. */
	struct map cell_of_task; /* The same, by thread and column, for the last record seen. */
};

void event_table_add_column(struct event_table *table, struct event_column column);

/* Opens a row on a thread. Returns 0, or an errno with nothing of the row left open. */
int event_table_add_row(struct event_table *table, pid_t tid);
/* The same for the one row of whole CPUs, or of the cgroup that is open as `cgroup` unless -1. */
int event_table_add_cpu_row(struct event_table *table, int cgroup);

/* The column of the event with this id, or NULL. `tid` is the thread that wrote the record, and
 * *wanted is false if the record is a duplicate. */
const struct event_column *event_table_identify(struct event_table *table, uint64_t id, pid_t tid,
						bool *wanted);

/* Call when a thread is born or exits, since its number may be used again. */
void event_table_forget(struct event_table *table, pid_t tid);

/* Sums a column over its rows and the threads that inherited from them. */
struct wire_read event_table_read(const struct event_table *table,
				  const struct event_column *column);

/* What a patched kernel has measured of the events since they were opened. */
struct cost_record event_table_read_cost(const struct event_table *table);

/* Whether every thread, or every named one, has gone with all that inherited from it. */
bool event_table_has_ended(struct event_table *table, bool only_named);

void event_table_disable(const struct event_table *table);
/* Turns the events of one purpose on or off, also where they were inherited. */
void event_table_enable(const struct event_table *table, enum event_purpose purpose, bool enabled);

/* Closes everything, and leaves the table ready for new columns. */
void event_table_clear(struct event_table *table);

static inline struct event_cell *event_table_cell(const struct event_table *table, size_t row,
						  const struct event_column *column)
{
	return &table->cells.items[row * table->columns.count +
				   (size_t)(column - table->columns.items)];
}
