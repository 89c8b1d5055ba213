#include <stdio.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/run.h"
#include "core/base/text.h"

/* Every sample goes to the file, and nobody looks at the history in memory. */
#define BUDGET_BYTES (48 * MIB)

static void print_summary(const struct profile *profile, const char *path)
{
	CLEANUP(buffer_deinit) struct buffer place = {0};
	const bool streams = strcmp(path, "-") == 0;
	text_append_safe(&place, streams ? "standard output" : path, false);
	struct stat status;
	if (!streams && stat(path, &status) == 0 && S_ISREG(status.st_mode))
		buffer_format(&place, " (%s)", units_bytes((uint64_t)status.st_size).text);
	fprintf(stderr, "ptop: wrote %s samples over %s to %s.\n",
		units_count(profile->samples).text, units_duration(profile->duration_ns).text,
		buffer_text(&place));
}

int command_record(const struct options *options)
{
	struct options own = run_with_digest(options, true);
	uint64_t *budget_bytes = &own.analyser.profile.memory_budget_bytes;
	*budget_bytes = *budget_bytes ? *budget_bytes : BUDGET_BYTES;
	own.analyser.profile.unseen = true;

	const char *path = options->output ? options->output : "perf.data";
	CLEANUP(run_deinit) struct run run = {0};
	struct error error;
	if (!run_open(&run, &own, path, &error) || !run_to_end(&run, &error) ||
	    !run_finish_recording(&run, &error))
		return run_fail(&error);
	const struct profile *profile = analyser_queries(run.analyser)->profile;
	run_print_notices(profile);
	print_summary(profile, path);
	run_print_recording_notes(&run, options);
	return recorder_command_status(run.source);
}
