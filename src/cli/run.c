#include "cli/run.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/recording.h"
#include "cli/result.h"
#include "cli/signals.h"
#include "core/analyser/credentials.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"
#include "core/hugepages/evidence.h"
#include "core/symbols/files/debuginfod.h"
#include "core/symbols/files/files.h"
#include "core/symbols/kernel/kallsyms.h"

/* After a live run, a server that has sent nothing for this long is given up on. */
#define DOWNLOAD_TIMEOUT_NS (5 * NS_PER_S)

enum {
	PROGRESS_MS = 500,
	DOWNLOAD_POLL_MS = 20,
};

static struct source *open_source(const struct options *options, const char *record_to,
				  struct error *error)
{
	struct recorder_options recorder = options->recorder;
	recorder.keep_stacks = options->writer.keep_stacks;
	recorder.keep_switches = options->writer.switch_events;
	/* A part of a file would pass for the whole, so Ctrl-C ends ptop there. */
	if (recorder.target.kind != TARGET_NONE || is_standard_stream(options->input))
		signals_catch_interrupts();
	if (recorder.target.kind == TARGET_NONE)
		return reader_open(options->input, error);
	const bool prints_result =
		options->command != COMMAND_RECORD && !names_file(options->output);
	if (recorder.command_streams[STDOUT_FILENO] < 0 &&
	    (prints_result || is_standard_stream(record_to)))
		recorder.command_streams[STDOUT_FILENO] = STDERR_FILENO;
	return recorder_open(&recorder, error);
}

static void describe_input(const char *path, struct binaries_options *binaries)
{
	struct stat status;
	const int failed =
		is_standard_stream(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status);
	const bool is_file = !failed && S_ISREG(status.st_mode);
	binaries->recorded_ns = is_file ? files_time_ns(status.st_mtim) : 0;
	binaries->recorder = is_file ? status.st_uid : geteuid();
}

void run_add_analyser(struct run *run, const struct analyser_options *options)
{
	run->analyser = analyser_new(run->source, run->sink, options);
	if (run->source->live) {
		analyser_add_probe(run->analyser, credentials_probe_new());
		analyser_add_probe(run->analyser, evidence_probe_new());
	}
	run->queries.profile = analyser_profile(run->analyser);
}

bool run_open(struct run *run, const struct options *options, const char *record_to,
	      struct error *error)
{
	*run = (struct run){0};
	if (record_to ? !result_check_path(options, record_to, error)
		      : !result_check(options, error))
		return false;
	/* Root's first screen needs the kernel's names, which take as long as attaching does. */
	if (options->command == COMMAND_SCREENS && options->recorder.target.kind != TARGET_NONE &&
	    geteuid() == 0)
		run->kallsyms_ahead = kallsyms_read_ahead();
	/* The source comes first, so that a refused target leaves an earlier recording in place. */
	run->source = open_source(options, record_to, error);
	struct writer_options writer = options->writer;
	writer.path = record_to;
	writer.tally = &run->written;
	if (run->source && record_to)
		run->sink = writer_open(&writer, error);
	if (!run->source || (record_to && !run->sink)) {
		run_deinit(run);
		return false;
	}
	run->record_to = record_to;
	run->recording = record_to ? recording_hold(record_to) : -1;
	run->only_records = options->command == COMMAND_RECORD;
	if (!options->recorder.duration_ns ||
	    __builtin_add_overflow(clock_now_ns(), options->recorder.duration_ns, &run->due_ns))
		run->due_ns = UNKNOWN;
	run->shares_terminal = options->recorder.target.command != NULL;
	struct analyser_options analyser = options->analyser;
	if (options->input)
		describe_input(options->input, &analyser.profile.binaries);
	analyser.profile.binaries.kallsyms_ahead = run->kallsyms_ahead;
	analyser.selected_event = options->select;
	run->debuginfod = analyser.profile.binaries.debuginfod =
		options->debuginfod ? debuginfod_new() : NULL;
	if (run->source->live)
		debuginfod_set_waiting(run->debuginfod, DEBUGINFOD_WAIT_NEVER);
	run_add_analyser(run, &analyser);
	return true;
}

static struct options with_digest(const struct options *options, bool wanted)
{
	struct options changed = *options;
	changed.analyser.profile.digest =
		(struct digest_options){wanted, options->from_ns, options->to_ns};
	return changed;
}

struct options run_with_names_only(const struct options *options, uint64_t budget_bytes)
{
	struct options changed = with_digest(options, true);
	struct profile_options *profile = &changed.analyser.profile;
	profile->names_only = true;
	profile->binaries.jit_map_bytes = profile_budget_bytes(profile);
	profile->memory_budget_bytes = budget_bytes;
	return changed;
}

static void show_progress(const struct run *run)
{
	const struct profile *profile = run->queries.profile;
	const double done =
		run->source->progress ? run->source->progress(run->source) : (double)NAN;
	fprintf(stderr, "\r%s samples", units_count(profile->samples).text);
	if (run->source->live)
		fprintf(stderr, " in %s. Ctrl-C ends.", units_clock(profile->duration_ns).text);
	else if (!isnan(done))
		fprintf(stderr, ", %.0f %% read", 100 * done);
	fputs("\033[K", stderr);
}

/* Sampling has ended, so waiting costs no samples. The result and the recording get the names. */
static void await_downloads(struct run *run)
{
	const int interrupts = signals_interrupted();
	debuginfod_set_waiting(run->debuginfod, DEBUGINFOD_WAIT_ALWAYS);
	debuginfod_set_timeout(run->debuginfod, DOWNLOAD_TIMEOUT_NS);
	if (debuginfod_is_worth_waiting(run->debuginfod) && isatty(STDERR_FILENO))
		message_print("Waiting for debuginfod. Ctrl-C goes on without it.");
	while (debuginfod_is_worth_waiting(run->debuginfod)) {
		poll(NULL, 0, DOWNLOAD_POLL_MS);
		if (signals_interrupted() != interrupts)
			debuginfod_set_timeout(run->debuginfod, 0);
	}
	analyser_refresh_names(run->analyser);
}

bool run_to_end(struct run *run, struct error *error)
{
	const bool has_terminal = !run->shares_terminal && isatty(STDERR_FILENO) &&
				  tcgetpgrp(STDERR_FILENO) == getpgrp();
	const uint64_t started_ns = clock_now_ns();
	uint64_t shown_ns = started_ns;
	enum source_result result = SOURCE_RECORD;
	while (result == SOURCE_RECORD || result == SOURCE_IDLE) {
		const bool stop =
			signals_interrupted() || (run->reported_sink_error && run->only_records);
		result = analyser_wait_and_step(run->analyser, stop, signals_descriptor(),
						PROGRESS_MS, error);
		const struct error *sink_error = analyser_sink_error(run->analyser);
		if (sink_error && !run->reported_sink_error) {
			fputs(shown_ns != started_ns ? "\r\033[K" : "", stderr);
			message_fail(sink_error);
			run->reported_sink_error = true;
		}
		if (has_terminal && clock_now_ns() - shown_ns > PROGRESS_MS * NS_PER_MS) {
			shown_ns = clock_now_ns();
			show_progress(run);
		}
	}
	if (shown_ns != started_ns)
		fputs("\r\033[K", stderr);
	if (run->debuginfod && run->source->live && result == SOURCE_END)
		await_downloads(run);
	/* Nobody has asked for the command to stop. */
	if (result == SOURCE_FAILED || (run->reported_sink_error && run->only_records))
		run->ending.spared_until_ns = run->due_ns;
	return result == SOURCE_END;
}

bool run_read(struct run *run, const struct options *options, bool needs_times,
	      const char *record_to, struct error *error)
{
	const struct options reading = with_digest(options, !needs_times);
	return run_open(run, &reading, record_to, error) && run_to_end(run, error);
}

bool run_finish_recording(struct run *run, struct error *error)
{
	struct sink *sink = run->sink;
	run->sink = NULL;
	const bool finished = !sink || sink->close(sink, error);
	if (run->reported_sink_error)
		*error = (struct error){0};
	return finished;
}

void run_deinit(struct run *run)
{
	struct error already_reported;
	run_finish_recording(run, &already_reported);
	if (run->record_to)
		file_close(&run->recording);
	const struct launched_command *command = run->source ? recorder_command(run->source) : NULL;
	if (command)
		ending_await(command, run->ending);
	if (run->source)
		run->source->close(run->source);
	queries_deinit(&run->queries);
	analyser_free(run->analyser);
	debuginfod_free(run->debuginfod);
	kallsyms_ahead_free(run->kallsyms_ahead);
	*run = (struct run){0};
}

static bool names_event(const char *typed, const char *name)
{
	return text_starts_with(name, typed) &&
	       (text_ends_with(typed, "/") || strchr(":/", name[strlen(typed)]));
}

static bool select_event(const struct profile *profile, const char *typed, uint32_t *selected,
			 struct error *error)
{
	AUTO_FREE const char **names = memory_zeroed(profile->events.count + 1, sizeof *names);
	for (uint32_t number = profile_event_count(profile); number--;) {
		const struct event_record *event = &profile->events.items[number].description;
		names[number] = event->name;
		if (names_event(typed, event->name) || names_event(typed, event->requested))
			*selected = number;
	}
	size_t exact = 0;
	if (options_choose("event", typed, names, &exact, error))
		*selected = (uint32_t)exact;
	return *selected != NO_ID;
}

bool run_selection(const struct profile *profile, const struct options *options,
		   struct selection *selection, struct error *error)
{
	*selection = selection_all();
	selection->from_ns = options->from_ns;
	selection->to_ns = options->to_ns;
	if ((options->from_ns || options->to_ns != UNKNOWN) && !profile->run.timed)
		return error_usage(error,
				   "these samples have no times, so --from and --to cannot apply.");
	if (profile->finished && options->from_ns > profile->duration_ns)
		return error_usage(error, "--from %s is past the end: the run lasts %s.",
				   units_duration(options->from_ns).text,
				   units_duration(profile->duration_ns).text);
	return !options->select || select_event(profile, options->select, &selection->event, error);
}
