/* Any bytes as a recording, all the way: analysed, reported in every view, and saved. */
#include "cli/views.h"

#include "core/analyser/analyser.h"
#include "core/model/budget/compact.h"
#include "fuzz.h"

enum {
	MOST_STEPS = 4
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct source *source = fuzz_open(bytes, size);
	if (!source)
		return 0;
	/* Paths in the input must not lead to this machine's files. */
	const struct analyser_options options = {
		.profile.binaries.symfs = "/nonexistent",
		.profile.digest = {.wanted = size % 2, .to_ns = UNKNOWN}};
	struct analyser *analyser = analyser_new(source, NULL, &options);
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
	source->close(source);
	return 0;
}
