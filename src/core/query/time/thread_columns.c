/* The columns of the tables of threads, processes and CPUs. */
#include "core/query/stacks/functions.h"
#include "core/query/time/threads.h"

struct sentence thread_row_name(const struct thread_row *row)
{
	if (row->is_pool)
		return sentence_of("%s (pooled)", row->name);
	if (*row->name || row->pid >= 0)
		return sentence_of("%s %d", row->name, row->tid >= 0 ? row->tid : row->pid);
	return row->id == (uint32_t)NO_CPU ? sentence_of("unknown") : sentence_of("%u", row->id);
}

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

static void format_name(const void *row, struct buffer *out)
{
	buffer_append_text(out, thread_row_name(row).text);
}

static void format_nothing(const void *row, struct buffer *out)
{
	(void)row;
	(void)out;
}

#define ROW(field) .offset = offsetof(struct thread_row, field)
#define THREADS .only_in = VARIANT(LEVEL_THREADS)
#define PROCESSES .only_in = VARIANT(LEVEL_PROCESSES)
#define CPUS .only_in = VARIANT(LEVEL_CPUS)
#define STATE(place, state)                                                                        \
	COLUMN_PERCENT, ROW(percents[state]), .screen = {place, 8, .rounded = true}
static const struct column THREAD_COLUMNS[] = {
	{"pid", "PID", COLUMN_ID, ROW(pid), .text = {1, 7}, .format = format_thread_pid, THREADS},
	{"tid", "TID", COLUMN_ID, ROW(tid), .text = {2, 7}, .screen = {2, 8}, .format = format_tid,
	 THREADS},
	{"name", "Thread", COLUMN_TEXT, ROW(name), .text = {3, 7, 32}, .screen = {1, 16}, THREADS},
	{"pid", "PID", COLUMN_ID, ROW(pid), .text = {1, 7}, .screen = {2, 8}, .format = format_pid,
	 PROCESSES},
	{"threads", "Threads", COLUMN_ID, ROW(thread_count), .text = {2, 7}, PROCESSES},
	{"name", "Process", COLUMN_TEXT, ROW(name), .text = {3, 7, 32}, .screen = {1, 16},
	 PROCESSES},
	{NULL, "CPU", COLUMN_CUSTOM, .screen = {1, 16}, .format = format_name, CPUS},
	{NULL, "Number", COLUMN_ID, ROW(id), .screen = {2, 8, .heading = ""},
	 .format = format_nothing, CPUS},
	{NULL, NULL, COLUMN_CUSTOM, .format = format_name, .searched = true},
	{"samples", "Samples", COLUMN_COUNT, ROW(weight.samples), .text = {4, 9}},
	{"percent", "Share", COLUMN_SHARE, ROW(weight.period), .text = {5, 8},
	 .screen = {3, 8, .bold = true}},
	{NULL, "Run", STATE(4, TIME_RUNNING)},
	{NULL, "Preempt", STATE(5, TIME_PREEMPTED)},
	{NULL, "Blocked", STATE(6, TIME_BLOCKED)},
	{NULL, "Strip", COLUMN_CUSTOM, .screen = {7, .gap = 2, .heading = ""}},
	{"on_cpu_ns", "Running", COLUMN_DURATION, ROW(times_ns[TIME_RUNNING]), .text = {6, 8}},
	{"off_cpu_ns", NULL, COLUMN_DURATION, ROW(off_cpu_ns)},
	{"preempted_ns", "Preempted", COLUMN_DURATION, ROW(times_ns[TIME_PREEMPTED]),
	 .text = {7, 9}},
	{"blocked_ns", "Blocked", COLUMN_DURATION, ROW(times_ns[TIME_BLOCKED]), .text = {8, 8}},
	{"switches", NULL, COLUMN_COUNT, ROW(switches)},
	{"hottest", "Hottest", COLUMN_SYMBOL, ROW(hottest), .text = {9, 0, FUNCTION_NAME_COLUMNS},
	 .screen = {8, .gap = 2, .from_width = 117}},
	{"pooled", NULL, COLUMN_COUNT, ROW(pooled)},
	{"started_ns", NULL, COLUMN_DURATION, ROW(started_ns), THREADS},
	{"exited_ns", NULL, COLUMN_DURATION, ROW(exited_ns), THREADS},
	{"polled", NULL, COLUMN_BOOL, ROW(polled)},
	{0},
};

struct table threads_table(const struct thread_table *threads)
{
	return table_variant(TABLE_OF(THREAD_COLUMNS, &threads->rows, threads->all.period),
			     threads->level);
}
