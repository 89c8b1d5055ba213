#include "cli/save.h"

#include "cli/recording.h"

static struct sentence describe(struct queries *queries, const struct writer_tally *written)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (*written->left_out)
		buffer_format(&text, "Left out: %s. ", written->left_out);
	else if (written->uncounted_samples)
		buffer_append_text(&text, "Only ptop counts all of its merged samples. ");
	else if (written->shortened_stacks)
		buffer_append_text(&text, "Only ptop shows all of its recursion. ");
	const bool has_caveat = text.count;
	const uint64_t samples = queries->profile->samples;
	buffer_format(&text, "It has %s sample%s: ", units_count(samples).text,
		      samples == 1 ? "" : "s");
	recording_append_ledger(&text, queries);
	return sentence_of("%s.%s", buffer_text(&text), has_caveat ? "" : " Open it with ptop -i.");
}

static bool copy_input(const struct options *given, const char *path, struct sentence *note,
		       struct error *error)
{
	const struct options options = run_with_digest(given, true);
	CLEANUP(run_deinit) struct run copy = {0};
	if (!run_open(&copy, &options, path, error))
		return false;
	enum source_result result = SOURCE_RECORD;
	while (result == SOURCE_RECORD && !analyser_sink_error(copy.analyser))
		result = analyser_step(copy.analyser, error);
	if (result == SOURCE_FAILED || !run_finish_recording(&copy, error))
		return false;
	*note = describe(copy.queries, &copy.written);
	return true;
}

bool save_run(const struct run *run, const struct options *options, const char *path,
	      struct sentence *note, struct error *error)
{
	if (!run_can_read_again(run, options))
		return error_set(error, "only a replay of a file can be saved. Use -o FILE.");
	return copy_input(options, path, note, error);
}
