/* Any bytes as a recording, all the way: analysed, reported in every view, and saved. */
#include "cli/views.h"

#include "core/analyser/analyser.h"
#include "core/backlog/backlog.h"
#include "core/formats/ptop/writer.h"
#include "core/model/budget/compact.h"
#include "fuzz.h"

enum {
	MOST_STEPS = 4
};

static void save(struct backlog *backlog)
{
	struct error error;
	struct sink *file = writer_open(&(struct writer_options){.path = "/dev/null"}, &error);
	backlog_save(backlog, file, &(struct backlog_extent){0}, &error);
	file->close(file, &error);
}

/* A save closes a chunk, which the next record then pushes out of so small a backlog. */
static void save_twice(struct backlog *backlog)
{
	save(backlog);
	const struct record next = record_of(RECORD_THREAD_STATE, 0);
	backlog_sink(backlog)->write(backlog_sink(backlog), &next, NULL);
	save(backlog);
	backlog_free(backlog);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct source *source = fuzz_open(bytes, size);
	if (!source)
		return 0;
	/* Paths in the input must not lead to this machine's files. */
	const struct analyser_options options = {
		.profile.binaries.symfs = "/nonexistent",
		.profile.digest = {.wanted = size % 2, .to_ns = UNKNOWN}};
	struct backlog *backlog = backlog_new(size % 7 * KIB, size % 11 < 5);
	struct analyser *analyser = analyser_new(source, backlog_sink(backlog), &options);
	struct error error;
	for (int step = 0; step < MOST_STEPS && analyser_step(analyser, &error) == SOURCE_RECORD;
	     step++)
		continue;
	struct queries queries = {.profile = analyser_profile(analyser)};
	/* No input is long enough to reach a real budget. */
	if (size % 5 < 2) {
		queries.profile->options.memory_budget_bytes = KIB;
		compact_to_budget(queries.profile);
	}
	struct report report = {.sections = views_section,
				.queries = &queries,
				.selection = selection_all(),
				.format = REPORT_JSON,
				.row_limit = 10,
				.columns = 80};
	struct stream out = {0};
	report_write(&report, &out, &error);
	report.format = size % 3 ? REPORT_TEXT : REPORT_CSV;
	for (size_t index = 0; (report.view = views_section(index)); index++)
		report_write(&report, &out, &error);
	buffer_deinit(&out.text);
	queries_deinit(&queries);
	analyser_free(analyser);
	save_twice(backlog);
	source->close(source);
	return 0;
}
