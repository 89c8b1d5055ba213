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

static void print_summary(const struct writer_options *writer, const struct run *run,
			  const char *path)
{
	const struct profile *profile = analyser_queries(run->analyser)->profile;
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
	if (run->shortened_stacks)
		fprintf(stderr,
			"ptop: perf and samply see the recursion of %s deep stacks shortened, with "
			"every caller kept. "
			"--chain-frames max writes it out.\n",
			units_count(run->shortened_stacks).text);
	if (!writer->compress && !writer->keep_stacks && bytes > LARGE_FILE_BYTES &&
	    bytes / LARGE_SAMPLE_BYTES > profile->samples)
		fputs("ptop: This file is large for its samples. -z compresses it; perf reads that "
		      "too, but samply does not.\n",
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
	run_print_notices(analyser_queries(run.analyser)->profile);
	print_summary(&options->writer, &run, path);
	return recorder_command_status(run.source);
}
