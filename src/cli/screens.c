/* `ptop`, `ptop TARGET` and `ptop -i FILE`. */
#include "cli/screens.h"

#include <fcntl.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/commands/hugepages.h"
#include "cli/recording.h"
#include "cli/run.h"
#include "cli/save.h"
#include "cli/signals.h"
#include "cli/views.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/symbols/files/debuginfod.h"
#include "pmu/target/process_list.h"
#include "ui/loop.h"
#include "ui/panes/panes.h"
#include "ui/views/views.h"

enum {
	BUDGET_PARTS_FOR_UNWINDING = 4
};

struct screens {
	struct options options; /* A shallow copy, to which the picker adds a target. */
	char picked[16];
	struct process_list processes;
	struct run run;
	struct backlog *backlog; /* What `w` saves. */
	int output;              /* What the output pane reads, or -1. */
	int output_end;          /* What is written to. */
};

static bool first_event(void *context, const struct profile *profile, uint32_t *event,
			struct error *error)
{
	const struct screens *screens = context;
	struct selection selection;
	const bool found = run_selection(profile, &screens->options, &selection, error);
	*event = selection.event;
	return found;
}

static bool save(void *context, const char *path, struct sentence *note, struct error *error)
{
	const struct screens *screens = context;
	return save_write(screens->backlog, &screens->options, path, note, error);
}

static void list_processes(void *context, struct process_table *table)
{
	struct screens *screens = context;
	process_list_read(&screens->processes, table);
}

/* A file can wait while a query runs. A target cannot, nor can the copy of a stream. */
static bool needs_unwinding_thread(const struct options *options)
{
	return options->recorder.target.kind != TARGET_NONE ||
	       (options->output && is_standard_stream(options->input));
}

/* On that thread the analyser only unwinds, names and records, and show_run gives the screens a
 * profile of their own. */
static bool open_analyser(struct screens *screens, struct error *error)
{
	struct options options = screens->options;
	options.recorder.may_wait_for_beat = !options.output;
	if (needs_unwinding_thread(&options))
		options = run_with_names_only(&options,
					      profile_budget_bytes(&options.analyser.profile) /
						      BUDGET_PARTS_FOR_UNWINDING);
	return run_open(&screens->run, &options, options.output, error);
}

static bool attach(void *context, int32_t pid, struct error *error)
{
	struct screens *screens = context;
	snprintf(screens->picked, sizeof screens->picked, "%d", pid);
	screens->options.recorder.target =
		(struct target){.kind = TARGET_PROCESSES, .ids = screens->picked};
	return open_analyser(screens, error);
}

/* A terminal, as the command would have had, so that it does not hold its lines back. */
static void open_output(struct screens *screens)
{
	struct termios modes;
	screens->output = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (screens->output >= 0 && unlockpt(screens->output) == 0)
		screens->output_end = open(ptsname(screens->output), O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (screens->output_end >= 0 && tcgetattr(screens->output_end, &modes) == 0) {
		cfmakeraw(&modes);
		tcsetattr(screens->output_end, TCSANOW, &modes);
		return;
	}
	int ends[2] = {-1, -1};
	file_close(&screens->output);
	file_close(&screens->output_end);
	if (pipe2(ends, O_CLOEXEC) == 0)
		fcntl(ends[0], F_SETFL, O_NONBLOCK);
	screens->output = ends[0];
	screens->output_end = ends[1];
}

/* The keys are for the screens, and what a command writes is for its pane. */
static bool open_run(struct screens *screens, struct error *error)
{
	int *streams = screens->options.recorder.command_streams;
	const bool command = screens->options.recorder.target.command != NULL;
	AUTO_CLOSE int null_input =
		command && isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
	streams[STDIN_FILENO] = null_input;
	streams[STDOUT_FILENO] = streams[STDERR_FILENO] = screens->output_end;
	return open_analyser(screens, error);
}

/* The log of -v would scribble over the screens. Returns where it goes now, or -1. */
static int send_log_to_pane(const struct screens *screens)
{
	char path[64];
	if (!screens->options.verbose || !isatty(STDERR_FILENO))
		return -1;
	/* A descriptor of its own, so that the log never waits and the command still does. */
	snprintf(path, sizeof path, "/proc/self/fd/%d", screens->output_end);
	const int pane = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	log_start(pane);
	return pane;
}

static bool show_without_profile(struct terminal *terminal, struct ui_subject shown, bool live,
				 struct error *error)
{
	struct ui *ui = ui_new(&(struct ui_options){.views = views_screen,
						    .first_view = shown.view,
						    .subjects = {shown},
						    .live = live,
						    .ascii = terminal_info(terminal).ascii});
	const bool done = loop_run(ui, NULL, terminal, error);
	ui_free(ui);
	return done;
}

static struct ui *new_ui(struct screens *screens, struct worker *worker, struct queries *queries,
			 bool ascii)
{
	static const struct trial_subject TRIAL = {hugepages_try};
	const struct options *options = &screens->options;
	const bool ranged = options->from_ns || options->to_ns != UNKNOWN;
	return ui_new(&(struct ui_options){
		.views = views_screen,
		.first_view = views_find(options->view).screen,
		.subjects = {{&OUTPUT_VIEW, &screens->output},
			     {&TRIAL_VIEW, &TRIAL},
			     {&FUNCTIONS_VIEW, &options->grouping}},
		.worker = worker,
		.queries = queries,
		.live = screens->run.source->live,
		.inlined = options->analyser.profile.inline_frames,
		.ascii = ascii,
		.from_ns = options->from_ns,
		.to_ns = ranged ? options->to_ns : 0,
		.recording = options->output,
		.first_event = first_event,
		.save = save,
		.context = screens,
	});
}

/* Closes the terminal as soon as the user quits: the rest may take a moment. */
static bool show_profile(struct screens *screens, struct analyser *analyser,
			 struct terminal *terminal, struct error *error)
{
	struct worker *worker = analyser ? worker_start(analyser, error) : NULL;
	if (!worker) {
		terminal_close(terminal);
		return false;
	}
	CLEANUP(queries_deinit) struct queries queries = {.profile = analyser_profile(analyser)};
	struct ui *ui = new_ui(screens, worker, &queries, terminal_info(terminal).ascii);
	const bool shown = loop_run(ui, worker, terminal, error);
	terminal_close(terminal);
	debuginfod_set_timeout(screens->run.debuginfod, 0);
	struct error later;
	const bool stopped = worker_stop(worker, shown ? error : &later);
	ui_free(ui);
	return shown && stopped;
}

static bool show_run(struct screens *screens, struct terminal *terminal, struct error *error)
{
	struct run *run = &screens->run;
	const struct options *options = &screens->options;
	const bool split = needs_unwinding_thread(options);
	screens->backlog = save_keep_records(run, options);
	struct analyser *downstream =
		split ? analyser_new_downstream(run->analyser, &options->analyser.profile,
						options->recorder.queue_bytes, error)
		      : NULL;
	const bool shown =
		show_profile(screens, split ? downstream : run->analyser, terminal, error);
	analyser_free(downstream);
	return shown && run_finish_recording(run, error);
}

static bool show(struct screens *screens, struct error *error)
{
	struct terminal *terminal = terminal_open(error);
	if (!terminal)
		return false;
	const struct picker_subject picker = {screens, list_processes, attach};
	AUTO_CLOSE int log_pane = send_log_to_pane(screens);
	bool shown = screens->run.analyser ||
		     show_without_profile(terminal, (struct ui_subject){&PICKER_VIEW, &picker},
					  true, error);
	if (screens->run.analyser)
		shown = show_run(screens, terminal, error);
	else
		terminal_close(terminal);
	if (log_pane >= 0)
		log_start(STDERR_FILENO);
	return shown;
}

int command_screens(const struct options *options)
{
	struct screens screens = {.options = *options, .output = -1, .output_end = -1};
	const enum target_kind kind = options->recorder.target.kind;
	const bool picks = kind == TARGET_NONE && !options->input;
	struct error error = {0};
	if (is_standard_stream(options->output)) {
		error_usage(&error, "-o - needs standard output, which the screens use.\n"
				    "Use ptop record -o - instead.");
		return message_fail(&error);
	}
	if (!terminal_present() && picks) {
		error_usage(&error, "there is no terminal to pick a process on.\n"
				    "Name a target, as in ptop -p PID, or see ptop --help.");
		return message_fail(&error);
	}
	if (!terminal_present())
		return command_report(options);
	if (options->recorder.target.command || (options->verbose && isatty(STDERR_FILENO)))
		open_output(&screens);
	const bool shown = terminal_check(&error) && (picks || open_run(&screens, &error)) &&
			   (signals_interrupted() || show(&screens, &error));
	const int status = shown ? STATUS_DONE : message_fail(&error);
	if (shown && screens.run.analyser && options->output)
		recording_print(&screens.run, options);
	screens.run.ending = (struct ending){.after_screens = true, .output = screens.output};
	run_deinit(&screens.run);
	backlog_free(screens.backlog);
	file_close(&screens.output);
	file_close(&screens.output_end);
	process_list_deinit(&screens.processes);
	return status;
}

bool screens_show_diff(const struct diff_report *report, struct error *error)
{
	const struct diff_subject comparison = {&report->table, &report->before, &report->after};
	struct terminal *terminal = terminal_open(error);
	if (!terminal)
		return false;
	const bool shown = show_without_profile(
		terminal, (struct ui_subject){&DIFF_VIEW, &comparison}, false, error);
	terminal_close(terminal);
	return shown;
}
