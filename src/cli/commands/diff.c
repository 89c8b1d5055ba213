#include "output/diff.h"

#include "cli/commands/commands.h"
#include "cli/result.h"
#include "cli/run.h"
#include "cli/screens.h"
#include "core/analyser/event_name.h"
#include "core/query/summary.h"
#include "ui/terminal/terminal.h"

struct side {
	struct run run;
	struct selection selection;
	struct function_table functions;
};

static void side_deinit(struct side *side)
{
	function_table_deinit(&side->functions);
	run_deinit(&side->run);
}

static bool read_side(const struct options *given, const char *path, struct side *side,
		      struct diff_side *description, struct error *error)
{
	struct options options = *given;
	options.input = path;
	struct queries *queries = &side->run.queries;
	if (!run_read(&side->run, &options, false, NULL, error) ||
	    !run_selection(queries->profile, &options, &side->selection, error))
		return false;
	struct summary summary;
	summary_query(queries, &side->selection, &summary);
	functions_query(queries, &side->selection, &side->functions);
	*description = (struct diff_side){path,
					  summary.event_name,
					  summary.timed ? summary.to_ns - summary.from_ns : UNKNOWN,
					  summary.lost,
					  summary.dropped,
					  summary.kind,
					  side->functions.all};
	return side->functions.all.period ||
	       error_set(error, "%s has no samples to compare.", path);
}

/* Folded stacks do not say what they counted, so they match any event. */
static bool events_differ(const struct diff_side *first, const struct diff_side *second)
{
	return !event_role(first->kind)->imported && !event_role(second->kind)->imported &&
	       !event_names_match(first->event_name, second->event_name);
}

int command_diff(const struct options *options)
{
	CLEANUP(side_deinit) struct side before = {0};
	CLEANUP(side_deinit) struct side after = {0};
	struct diff_report report = {.row_limit = result_row_limit(options)};
	struct error error;
	if (!result_format(options, &report.format, &error) ||
	    !read_side(options, options->operands[0], &before, &report.before, &error) ||
	    !read_side(options, options->operands[1], &after, &report.after, &error))
		return message_fail(&error);
	diff_query(&before.functions, &after.functions, &report.table);
	bool done = false;
	if (terminal_present() && !options->output && !options->format) {
		done = screens_show_diff(&report, &error);
	} else {
		struct result result;
		result_start(&result, options->output);
		diff_write(&report, &result.stream);
		done = result_finish(&result, &error);
	}
	diff_table_deinit(&report.table);
	if (!done)
		return message_fail(&error);
	if (events_differ(&report.before, &report.after))
		message_print("The two recordings are of different events, so a change may be the "
			      "event's and not the program's. --select picks one in both.");
	message_print_warnings(&before.run.queries, &before.selection);
	message_print_warnings(&after.run.queries, &after.selection);
	return STATUS_DONE;
}
