#include <stdio.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/run.h"
#include "core/base/text.h"

/* Every sample goes to the file, and nobody looks at the history in memory. */
#define BUDGET_BYTES (48 * MIB)
#define LARGE_FILE_BYTES (8 * MIB)
/* A twentieth of one of perf's with a stack copy. */
#define LARGE_SAMPLE_BYTES 420

static void print_summary(const struct options *options, const struct profile *profile,
			  const char *path)
{
	CLEANUP(buffer_deinit) struct buffer place = {0};
	const bool streams = strcmp(path, "-") == 0;
	text_append_safe(&place, streams ? "standard output" : path, false);
	struct stat status;
	const bool is_file = !streams && stat(path, &status) == 0 && S_ISREG(status.st_mode);
	const uint64_t bytes = is_file ? (uint64_t)status.st_size : 0;
	if (is_file)
		buffer_format(&place, " (%s)", units_bytes(bytes).text);
	fprintf(stderr, "ptop: wrote %s samples over %s to %s.\n",
		units_count(profile->samples).text, units_duration(profile->duration_ns).text,
		buffer_text(&place));
	if (!options->compress && !options->keep_stacks && bytes > LARGE_FILE_BYTES &&
	    bytes / LARGE_SAMPLE_BYTES > profile->samples)
		fputs("ptop: Deep stacks or many switches make this file large. -z compresses it; "
		      "perf reads that too, but samply does not.\n",
		      stderr);
}

int command_record(const struct options *options)
{
	struct options own = *options;
	uint64_t *budget_bytes = &own.analyser.profile.memory_budget_bytes;
	*budget_bytes = *budget_bytes ? *budget_bytes : BUDGET_BYTES;

	const char *path = options->output ? options->output : "perf.data";
	CLEANUP(run_deinit) struct run run = {0};
	struct error error;
	if (!run_open(&run, &own, path, &error) || !run_to_end(&run, &error) ||
	    !run_finish_recording(&run, &error))
		return run_fail(&error);
	const struct profile *profile = analyser_queries(run.analyser)->profile;
	run_print_notices(profile);
	print_summary(options, profile, path);
	return recorder_command_status(run.source);
}
