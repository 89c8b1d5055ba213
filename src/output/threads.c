/* The Threads section: a table of threads, and one of processes. */
#include "core/query/time/thread_columns.h"
#include "output/csv.h"
#include "output/sections.h"
#include "output/text_table.h"

static struct thread_table rows_of(const struct report *report, enum threads_level level)
{
	struct thread_table table;
	threads_query(report->queries, &report->selection, level, &table);
	return table;
}

static void threads_text(const struct report *report, struct stream *stream)
{
	CLEANUP(thread_table_deinit)
	struct thread_table processes = rows_of(report, LEVEL_PROCESSES);
	CLEANUP(thread_table_deinit) struct thread_table threads = rows_of(report, LEVEL_THREADS);
	if (!threads.rows.count)
		return;
	const struct event_kind kind = selection_kind(report->queries->profile, &report->selection);
	const struct text_options options = {report->row_limit,
					     .last_heading = event_role(kind)->hottest_heading};
	if (processes.rows.count > 1 && processes.rows.count < threads.rows.count) {
		text_table_write_with_rest(stream, threads_table(&processes), options);
		stream_end_line(stream);
	}
	text_table_write_with_rest(stream, threads_table(&threads), options);
	if (!threads.has_states)
		buffer_append_text(
			&stream->text,
			"This profile has no context switches, so waiting time is not known.\n");
}

static void level_json(const struct report *report, const char *key, enum threads_level level,
		       struct json *json)
{
	CLEANUP(thread_table_deinit) struct thread_table rows = rows_of(report, level);
	json_table(json, key, threads_table(&rows));
}

static void threads_json(const struct report *report, struct json *json)
{
	level_json(report, "threads", LEVEL_THREADS, json);
	level_json(report, "processes", LEVEL_PROCESSES, json);
}

static void threads_csv(const struct report *report, struct stream *stream)
{
	CLEANUP(thread_table_deinit) struct thread_table rows = rows_of(report, LEVEL_THREADS);
	csv_table(stream, threads_table(&rows));
}

const struct report_section threads_section = {"threads", NULL, threads_text, threads_json,
					       threads_csv};
