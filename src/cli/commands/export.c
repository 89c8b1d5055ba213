#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/result.h"
#include "cli/run.h"
#include "config.h"
#include "core/base/text.h"
#include "output/export/exports.h"

#ifndef HAVE_PPROF
#define pprof_write NULL
#endif

static const char *const FORMATS[] = {"folded", "svg", "pages-svg", "pprof", "order", NULL};
static export_writer *const WRITERS[] = {folded_write, flame_svg_write, pages_svg_write,
					 pprof_write, order_write};

static const char *format_by_name(const char *path)
{
	if (text_ends_with(path, ".svg"))
		return "svg";
	return text_ends_with(path, ".pprof") || text_ends_with(path, ".pb.gz") ? "pprof"
										: "folded";
}

static bool choose_format(const struct options *options, size_t *format, struct error *error)
{
	if (!options_choose("--format", options->format ?: format_by_name(options->output ?: ""),
			    FORMATS, format, error))
		return false;
	if (!WRITERS[*format])
		return error_set(error, "this ptop was built without pprof. Install protobuf-c and "
					"build it again.");
	if (WRITERS[*format] == pprof_write && !names_file(options->output) &&
	    isatty(STDOUT_FILENO))
		return error_usage(error, "pprof is not for a terminal. Add -o profile.pb.gz.");
	return true;
}

int command_export(const struct options *options)
{
	CLEANUP(run_deinit) struct run run = {0};
	struct error error;
	size_t format = 0;
	if (!choose_format(options, &format, &error) ||
	    !run_read(&run, options, WRITERS[format] == pages_svg_write, NULL, &error))
		return message_fail(&error);
	struct selection selection;
	struct result result;
	result_start(&result, options->output);
	if (!run_selection(run.queries.profile, options, &selection, &error) ||
	    !WRITERS[format](&run.queries, &selection, &result.stream, &error) ||
	    !result_finish(&result, &error))
		return message_fail(&error);
	message_print_warnings(&run.queries, &selection);
	return STATUS_DONE;
}
