#include "cli/save.h"

#include "cli/recording.h"
#include "cli/result.h"

#define LEAST_BACKLOG_BYTES (4 * MIB)

enum {
	BUDGET_PARTS_FOR_BACKLOG = 4
};

/* Passes records to the file, and sums them up for the note. */
struct counting_sink {
	struct sink sink;
	struct sink *file;
	struct queries totals;
};

struct backlog *save_keep_records(struct run *run, const struct options *options)
{
	const uint64_t budget_bytes = profile_budget_bytes(&options->analyser.profile);
	struct backlog *backlog =
		backlog_new(MAX(budget_bytes / BUDGET_PARTS_FOR_BACKLOG, LEAST_BACKLOG_BYTES),
			    options->writer.keep_stacks);
	analyser_add_sink(run->analyser, backlog_sink(backlog));
	return backlog;
}

static bool count_and_write(struct sink *sink, const struct record *record, struct error *error)
{
	struct counting_sink *self = (struct counting_sink *)sink;
	/* Totals need no stacks, and mappings would have the profile read binaries. */
	struct record counted = *record;
	if (record->kind == RECORD_SAMPLE) {
		counted.misc = PERF_RECORD_MISC_USER;
		counted.sample = (struct sample_record){.period = record->sample.period,
							.count = record->sample.count,
							.derived = record->sample.derived};
	}
	if (record->kind != RECORD_MMAP && record->kind != RECORD_SYMBOL)
		profile_add(self->totals.profile, &counted);
	return self->file->write(self->file, record, error);
}

static struct sentence describe(struct queries *totals, const struct writer_tally *written,
				const struct backlog_extent *extent)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (extent->is_cut)
		buffer_format(&text, "Only %s: the oldest records had gone. -o FILE keeps all. ",
			      backlog_describe_part(extent).text);
	if (*written->left_out)
		buffer_format(&text, "Left out: %s. ", written->left_out);
	else if (written->uncounted_samples)
		buffer_append_text(&text, "Only ptop counts all of its merged samples. ");
	else if (written->shortened_stacks)
		buffer_append_text(&text, "Only ptop shows all of its recursion. ");
	const bool has_caveat = text.count;
	const uint64_t samples = totals->profile->samples;
	buffer_format(&text, "It has %s sample%s: ", units_count(samples).text,
		      samples == 1 ? "" : "s");
	recording_append_ledger(&text, totals);
	return sentence_of("%s.%s", buffer_text(&text), has_caveat ? "" : " Open it with ptop -i.");
}

bool save_write(struct backlog *backlog, const struct options *options, const char *path,
		struct sentence *note, struct error *error)
{
	struct writer_tally written = {0};
	struct writer_options writer = options->writer;
	writer.path = path;
	writer.needs_reader = true;
	writer.tally = &written;
	struct sink *file =
		result_check_path(options, path, error) ? writer_open(&writer, error) : NULL;
	if (!file)
		return false;
	struct profile *totals =
		profile_new(&(struct profile_options){.digest = {.wanted = true, .to_ns = UNKNOWN},
						      .memory_budget_bytes = LEAST_BACKLOG_BYTES});
	struct counting_sink counting = {{.write = count_and_write}, file, {.profile = totals}};
	struct backlog_extent extent;
	const bool saved = backlog_save(backlog, &counting.sink, &extent, error);
	profile_finish(totals);
	*note = describe(&counting.totals, &written, &extent);
	queries_deinit(&counting.totals);
	profile_free(totals);
	struct error later;
	return file->close(file, saved ? error : &later) && saved;
}
