/* The Threads section: a table of threads, and one of processes. */
#include "core/query/time/threads.h"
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
	if (threads.polled)
		buffer_append_text(
			&stream->text,
			"These times are partly polled: Preempted then includes the wait "
			"after a wake-up.\n");
}

static struct table table_of_threads(const struct report *report)
{
	const struct thread_table threads = rows_of(report, LEVEL_THREADS);
	return threads_table(&threads);
}

static void threads_json(const struct report *report, struct json *json)
{
	CLEANUP(table_deinit) struct table threads = table_of_threads(report);
	json_table(json, "threads", threads);
	CLEANUP(thread_table_deinit)
	struct thread_table processes = rows_of(report, LEVEL_PROCESSES);
	json_table(json, "processes", threads_table(&processes));
}

const struct report_section threads_section = {"threads", .table = table_of_threads,
					       .text = threads_text, .json = threads_json};
