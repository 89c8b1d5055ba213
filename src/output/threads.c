#include "core/query/time/threads.h"

#include <math.h>

#include "core/base/short_names.h"
#include "core/base/text.h"
#include "core/query/stacks/functions.h"
#include "core/query/stacks/hottest.h"
#include "output/activity.h"
#include "output/csv.h"
#include "output/json.h"

enum {
	ID_COLUMNS = 7,
	WIDEST_NAME_COLUMN = 32
};

static struct label known(struct label label, bool is_known)
{
	return is_known ? label : (struct label){"-"};
}

/* A pool has no id, and shows how many it stands for. */
static void append_ids(struct buffer *out, const struct thread_row *row, enum threads_level level)
{
	const struct label own = thread_row_id(row, level);
	/* The sign before a pool's count takes two bytes. */
	const int width = ID_COLUMNS + row->is_pool;
	if (level == LEVEL_PROCESSES)
		buffer_format(out, "%*s %*u  ", width, own.text, ID_COLUMNS, row->thread_count);
	else if (row->is_pool && row->pid < 0)
		buffer_format(out, "%*s %*s  ", ID_COLUMNS, "pooled", width, own.text);
	else
		buffer_format(out, "%*d %*s  ", ID_COLUMNS, row->pid, width, own.text);
}

static void table_text(const struct report *report, const struct thread_table *table,
		       struct buffer *out)
{
	const bool of_threads = table->level == LEVEL_THREADS;
	const size_t shown = MIN(table->rows.count, report->row_limit);
	size_t name_columns = strlen("Process");
	for (size_t index = 0; index < shown; index++)
		name_columns = MAX(name_columns,
				   MIN(strlen(table->rows.items[index].name), WIDEST_NAME_COLUMN));
	buffer_format(out, "%7s %7s  %-*s %9s %8s %8s %9s %8s  %s\n", "PID",
		      of_threads ? "TID" : "Threads", (int)name_columns,
		      of_threads ? "Thread" : "Process", "Samples", "Share", "Running", "Preempted",
		      "Blocked",
		      event_role(selection_kind(report->queries->profile, &report->selection))
				      ->hottest_heading
			      ?: "Hottest");
	CLEANUP(short_names_deinit) struct short_names hottest = {0};
	for (size_t index = 0; index < shown; index++)
		short_names_add(&hottest, table->rows.items[index].hottest ?: "",
				FUNCTION_NAME_COLUMNS);
	short_names_fit(&hottest);
	for (const struct thread_row *row = table->rows.items; row < table->rows.items + shown;
	     row++) {
		const double share = units_share(row->weight.period, table->all.period);
		append_ids(out, row, table->level);
		text_append_padded(out, row->name, name_columns);
		buffer_format(out, " %9s %8s", units_count(row->weight.samples).text,
			      known(units_percent(share), !isnan(share)).text);
		for (size_t state = 0; state < TIME_STATE_COUNT; state++)
			buffer_format(out, " %*s", state == TIME_PREEMPTED ? 9 : 8,
				      known(units_duration(row->times_ns[state]),
					    row->times_ns[state] != UNKNOWN)
					      .text);
		buffer_append_text(out, row->hottest ? "  " : "");
		buffer_append_text(out,
				   short_names_text(&hottest, (size_t)(row - table->rows.items)));
		buffer_append_text(out, "\n");
	}
	if (shown < table->rows.count)
		buffer_format(out, "and %s more; --limit 0 lists them all.\n",
			      units_count(table->rows.count - shown).text);
}

static void threads_text(const struct report *report, struct buffer *out)
{
	CLEANUP(thread_table_deinit) struct thread_table processes;
	CLEANUP(thread_table_deinit) struct thread_table threads;
	threads_query(report->queries, &report->selection, LEVEL_PROCESSES, &processes);
	threads_query(report->queries, &report->selection, LEVEL_THREADS, &threads);
	if (!threads.rows.count)
		return;
	if (processes.rows.count > 1 && processes.rows.count < threads.rows.count) {
		table_text(report, &processes, out);
		buffer_append_text(out, "\n");
	}
	table_text(report, &threads, out);
	if (!threads.has_states)
		buffer_append_text(
			out,
			"This profile has no context switches, so waiting time is not known.\n");
}

static uint64_t off_cpu_ns(const struct thread_row *row)
{
	const uint64_t blocked_ns = row->times_ns[TIME_BLOCKED];
	return blocked_ns == UNKNOWN ? UNKNOWN : blocked_ns + row->times_ns[TIME_PREEMPTED];
}

static void level_json(const struct report *report, enum threads_level level, json_object *list)
{
	CLEANUP(thread_table_deinit) struct thread_table table;
	threads_query(report->queries, &report->selection, level, &table);
	ARRAY_EACH(row, &table.rows) {
		json_object *item = json_put_object(list, NULL);
		json_put_id(item, "pid", row->pid);
		if (level == LEVEL_THREADS)
			json_put_id(item, "tid", row->tid);
		else
			json_put_count(item, "threads", row->thread_count);
		json_put_text(item, "name", row->name);
		json_put_count(item, "samples", row->weight.samples);
		json_put_real(item, "percent", units_share(row->weight.period, table.all.period));
		json_put_count(item, "on_cpu_ns", row->times_ns[TIME_RUNNING]);
		json_put_count(item, "off_cpu_ns", off_cpu_ns(row));
		json_put_count(item, "preempted_ns", row->times_ns[TIME_PREEMPTED]);
		json_put_count(item, "blocked_ns", row->times_ns[TIME_BLOCKED]);
		json_put_count(item, "switches", row->switches);
		json_put_text(item, "hottest", row->hottest);
		json_put_count(item, "pooled", row->is_pool ? row->pooled : UNKNOWN);
		if (level == LEVEL_THREADS) {
			json_put_count(item, "started_ns", row->started_ns);
			json_put_count(item, "exited_ns", row->exited_ns);
		}
	}
}

static void threads_json(const struct report *report, json_object *root)
{
	level_json(report, LEVEL_THREADS, json_put_array(root, "threads"));
	level_json(report, LEVEL_PROCESSES, json_put_array(root, "processes"));
}

static void threads_csv(const struct report *report, struct buffer *out)
{
	CLEANUP(thread_table_deinit) struct thread_table table;
	threads_query(report->queries, &report->selection, LEVEL_THREADS, &table);
	buffer_append_text(
		out, "pid,tid,name,samples,percent,on_cpu_ns,off_cpu_ns,preempted_ns,blocked_ns,"
		     "switches,hottest,pooled\n");
	ARRAY_EACH(row, &table.rows) {
		csv_id(out, row->pid);
		csv_id(out, row->tid);
		csv_text(out, row->name);
		csv_count(out, row->weight.samples);
		csv_real(out, units_share(row->weight.period, table.all.period));
		csv_count(out, row->times_ns[TIME_RUNNING]);
		csv_count(out, off_cpu_ns(row));
		csv_count(out, row->times_ns[TIME_PREEMPTED]);
		csv_count(out, row->times_ns[TIME_BLOCKED]);
		csv_count(out, row->switches);
		csv_text(out, row->hottest);
		csv_count(out, row->is_pool ? row->pooled : UNKNOWN);
		csv_end_row(out);
	}
}

const struct report_section threads_section = {"threads", threads_text, threads_json, threads_csv};
