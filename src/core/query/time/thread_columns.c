#include "core/query/time/thread_columns.h"

#include "core/query/stacks/functions.h"

static void format_thread_pid(const void *item, struct buffer *out)
{
	const struct thread_row *row = item;
	if (row->is_pool && row->pid < 0)
		buffer_append_text(out, "pooled");
	else
		buffer_format(out, "%d", row->pid);
}

static void format_pid(const void *row, struct buffer *out)
{
	buffer_append_text(out, thread_row_id(row, LEVEL_PROCESSES).text);
}

static void format_tid(const void *row, struct buffer *out)
{
	buffer_append_text(out, thread_row_id(row, LEVEL_THREADS).text);
}

static struct cell_value off_cpu_ns_of(const void *item)
{
	const uint64_t *times_ns = ((const struct thread_row *)item)->times_ns;
	return cell_of_count(times_ns[TIME_BLOCKED] == UNKNOWN
				     ? UNKNOWN
				     : times_ns[TIME_BLOCKED] + times_ns[TIME_PREEMPTED]);
}

static struct cell_value pooled_of(const void *item)
{
	const struct thread_row *row = item;
	return cell_of_count(row->is_pool ? row->pooled : UNKNOWN);
}

#define ROW(field) .offset = offsetof(struct thread_row, field)
#define THREADS .only_in = VARIANT(LEVEL_THREADS)
#define PROCESSES .only_in = VARIANT(LEVEL_PROCESSES)
static const struct column THREAD_COLUMNS[] = {
	{"pid", "PID", COLUMN_ID, ROW(pid), .text = {1, 7}, .format = format_thread_pid, THREADS},
	{"tid", "TID", COLUMN_ID, ROW(tid), .text = {2, 7}, .format = format_tid, THREADS},
	{"name", "Thread", COLUMN_TEXT, ROW(name), .text = {3, 7, 32}, THREADS},
	{"pid", "PID", COLUMN_ID, ROW(pid), .text = {1, 7}, .format = format_pid, PROCESSES},
	{"threads", "Threads", COLUMN_ID, ROW(thread_count), .text = {2, 7}, PROCESSES},
	{"name", "Process", COLUMN_TEXT, ROW(name), .text = {3, 7, 32}, PROCESSES},
	{"samples", "Samples", COLUMN_COUNT, ROW(weight.samples), .text = {4, 9}},
	{"percent", "Share", COLUMN_SHARE, ROW(weight.period), .text = {5, 8}},
	{"on_cpu_ns", "Running", COLUMN_DURATION, ROW(times_ns[TIME_RUNNING]), .text = {6, 8}},
	{"off_cpu_ns", NULL, COLUMN_DURATION, .compute = off_cpu_ns_of},
	{"preempted_ns", "Preempted", COLUMN_DURATION, ROW(times_ns[TIME_PREEMPTED]),
	 .text = {7, 9}},
	{"blocked_ns", "Blocked", COLUMN_DURATION, ROW(times_ns[TIME_BLOCKED]), .text = {8, 8}},
	{"switches", NULL, COLUMN_COUNT, ROW(switches)},
	{"hottest", "Hottest", COLUMN_SYMBOL, ROW(hottest), .text = {9, 0, FUNCTION_NAME_COLUMNS}},
	{"pooled", NULL, COLUMN_COUNT, .compute = pooled_of},
	{"started_ns", NULL, COLUMN_DURATION, ROW(started_ns), THREADS},
	{"exited_ns", NULL, COLUMN_DURATION, ROW(exited_ns), THREADS},
	{0},
};

struct table threads_table(const struct thread_table *threads)
{
	return table_variant(TABLE_OF(THREAD_COLUMNS, &threads->rows, threads->all.period),
			     threads->level);
}
