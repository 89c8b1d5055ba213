#include "cli/save.h"

#include "cli/recording.h"
#include "core/formats/perf/attrs.h"
#include "core/model/save.h"

static bool memory_holds_all(const struct run *run)
{
	ARRAY_EACH(event, &analyser_queries(run->analyser)->profile->events)
		if (event->description.stored_fields & CARRIED_FIELDS)
			return false;
	return !analyser_passed_over_facts(run->analyser);
}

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
	*note = describe(analyser_queries(copy.analyser), &copy.written);
	return true;
}

bool save_run(const struct run *run, const struct options *options, const char *path,
	      struct sentence *note, struct error *error)
{
	const bool holds_all = memory_holds_all(run);
	if (!holds_all && run_can_read_again(run, options))
		return copy_input(options, path, note, error);
	if (!run_check_output(options, path, error))
		return false;
	struct writer_options writer = options->writer;
	struct writer_tally written = {0};
	if (!holds_all)
		written = (struct writer_tally){
			.left_out = "header facts and sample fields that ptop does not show"};
	writer.path = path;
	writer.tally = &written;
	/* Memory holds neither stack copies nor single switches. */
	writer.keep_stacks = writer.switch_events = false;
	struct sink *sink = writer_open(&writer, error);
	if (!sink)
		return false;
	struct queries *queries = analyser_queries(run->analyser);
	struct error later;
	const bool saved = profile_save(queries->profile, sink, error);
	*note = describe(queries, &written);
	return sink->close(sink, saved ? error : &later) && saved;
}
