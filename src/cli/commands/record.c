#include "cli/commands/commands.h"
#include "cli/recording.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "core/query/time/gaps.h"

/* Every sample goes to the file, and nobody looks at the history in memory. */
#define BUDGET_BYTES (48 * MIB)

static void print_remedies(const struct profile *profile)
{
	gap_list gaps = {0};
	const struct gap *largest[GAP_KIND_COUNT] = {0};
	gaps_query(profile, (struct range){0, profile->duration_ns}, &gaps);
	ARRAY_EACH(gap, &gaps)
		if (!largest[gap->kind] || gap->amount > largest[gap->kind]->amount)
			largest[gap->kind] = gap;
	for (size_t kind = 0; kind < GAP_KIND_COUNT; kind++)
		if (largest[kind])
			message_print("Samples are missing, most of all from %s. %s",
				      gap_text(largest[kind]).text,
				      gap_remedy(profile, largest[kind]).text);
	ARRAY_FREE(&gaps);
}

int command_record(const struct options *options)
{
	const struct options recording = run_with_names_only(
		options, options->analyser.profile.memory_budget_bytes ?: BUDGET_BYTES);
	const char *path = options->output ? options->output : "perf.data";
	CLEANUP(run_deinit) struct run run = {0};
	struct error error;
	if (!run_open(&run, &recording, path, &error) || !run_to_end(&run, &error) ||
	    !run_finish_recording(&run, &error))
		return message_fail(&error);
	const struct profile *profile = run.queries.profile;
	message_print_notices(profile);
	print_remedies(profile);
	recording_print(&run, options);
	/* Ctrl-C reaches both, and whether the command has died of it yet is chance. */
	return signals_interrupted() ? STATUS_DONE : recorder_command_status(run.source);
}
