/* Who ran, who waited for a CPU and who was blocked: by thread, by process or by CPU. */
#pragma once

#include "core/query/queries.h"
#include "core/query/time/gaps.h"

enum threads_level {
	LEVEL_THREADS,
	LEVEL_PROCESSES,
	LEVEL_CPUS,
	LEVEL_COUNT
};

struct thread_row {
	uint32_t id; /* The profile's number for the thread or process, or the CPU's own. */
	int32_t pid; /* -1 where they do not apply, as in a pool. */
	int32_t tid;
	const char *name;
	uint32_t thread_count;
	/* A pool stands for exited threads or processes, of which `pooled` lived in the range. */
	bool is_pool;
	uint64_t pooled;       /* UNKNOWN if it is no pool. */
	enum life_state state; /* At the end of the run so far. Of a process: its most active. */
	struct weight weight;
	const char *hottest; /* The function with the most weight, or NULL. */
	uint64_t hottest_period;
	/* These are sums over its threads, whatever function or page is in focus. Without switches
	 * they are UNKNOWN, except that a timer's samples give the running time. */
	uint64_t times_ns[TIME_STATE_COUNT];
	uint64_t off_cpu_ns;
	uint64_t switches;
	bool polled;      /* A part of these comes from polls, and not from switches. */
	bool lacks_waits; /* Of a part, only the running time is known. */
	uint64_t lived_ns;
	double percents[TIME_STATE_COUNT]; /* Each state's share of `lived_ns`, or NAN. */
	/* Of a thread; UNKNOWN if they lie outside the run. */
	uint64_t started_ns;
	uint64_t exited_ns;
};

/* One step of time in a row's strip. `threads` is the mean number of threads in each state. Without
 * switches only TIME_RUNNING is set: from the CPU time of a timer's samples, or for other events as
 * a fraction of the heaviest cell's weight. */
struct strip_cell {
	float threads[TIME_STATE_COUNT];
	/* The one state that it is drawn as, or TIME_STATE_COUNT for none. Where cells hold
	 * several, each state gets its share of the cells. */
	uint32_t shown;
};

struct thread_table {
	enum threads_level level;
	struct range range;
	struct weight all;
	bool has_states;
	bool polled;                   /* Some row is. */
	ARRAY(struct thread_row) rows; /* By weight, then running time. */
	/* See threads_add_strips. */
	ARRAY(struct strip_cell) cells;
	size_t first_strip;
	size_t strip_columns;
};

/* Lists those with samples or a known state in the range. Focus on one leaves out the others. */
void threads_query(struct queries *queries, const struct selection *selection,
		   enum threads_level level, struct thread_table *table);
void thread_table_deinit(struct thread_table *table);

/* Works out strips for `count` rows from `first`, in the order that the rows have now. */
void threads_add_strips(struct queries *queries, const struct selection *selection,
			struct thread_table *table, size_t first, size_t count, size_t columns);

/* A row's strip_columns cells, or NULL if they were not asked for. */
const struct strip_cell *threads_strip(const struct thread_table *table, size_t row);

/* The selection, narrowed to one row. */
struct selection threads_focus(const struct selection *selection, enum threads_level level,
			       uint32_t id);

/* Its variant is the level. */
struct table threads_table(const struct thread_table *threads);

/* "worker 4122", or a CPU's number. */
struct sentence thread_row_name(const struct thread_row *row);

/* How many lived within the range. It does not look at the samples' times. */
void threads_count(const struct profile *profile, struct range range, uint32_t *threads,
		   uint32_t *processes);

/* A row's tid or pid, or "×300" for a pool of so many. */
struct label thread_row_id(const struct thread_row *row, enum threads_level level);
