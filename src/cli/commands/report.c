#include "output/report.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/recording.h"
#include "cli/result.h"
#include "cli/run.h"
#include "cli/views.h"

enum {
	NARROWEST_COLUMNS = 60,
	WIDEST_COLUMNS = 100
};

static size_t text_columns(const struct options *options)
{
	struct winsize size;
	if (options->output || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col)
		return WIDEST_COLUMNS;
	return MAX(MIN(size.ws_col, WIDEST_COLUMNS), NARROWEST_COLUMNS);
}

static int print_report(const struct options *options, const char *record_to)
{
	CLEANUP(run_deinit) struct run run = {0};
	struct report report = {
		.queries = &run.queries,
		.sections = views_section,
		.view = views_find(options->view).section,
		.grouping = options->grouping,
		.annotate = options->annotate,
		.row_limit = result_row_limit(options),
		.columns = text_columns(options),
	};
	struct error error;
	if (!result_format(options, &report.format, &error) ||
	    !run_read(&run, options, report_needs_times(&report), record_to, &error))
		return message_fail(&error);
	/* A recording that has failed is no reason to withhold the report. */
	const int status = run_finish_recording(&run, &error) ? STATUS_DONE : message_fail(&error);
	if (record_to && status == STATUS_DONE)
		recording_print(&run, options);
	struct result result;
	result_start(&result, options->output);
	if (!run_selection(report.queries->profile, options, &report.selection, &error) ||
	    !report_write(&report, &result.stream, &error) || !result_finish(&result, &error))
		return message_fail(&error);
	if (report.format == REPORT_CSV)
		message_print_warnings(report.queries, &report.selection);
	return status;
}

int command_report(const struct options *options)
{
	if (options->command == COMMAND_REPORT)
		return print_report(options, NULL);
	/* In place of the screens, -o still names a recording. */
	struct options printing = *options;
	printing.output = NULL;
	return print_report(&printing, options->output);
}
