#include "cli/commands/trial_phase.h"

#include <math.h>
#include <stdio.h>

#include "core/query/pages/describe.h"
#include "core/query/summary.h"
#include "core/query/time/counters.h"

enum {
	WANTED_SAMPLES = 200,
	PATIENCE = 10,
	/* A phase is cut into this many slices, whose variation estimates the noise. */
	SLICES = 8,
	POLL_MS = 100,
};

static bool has_enough(const struct profile *profile, uint64_t duration_ns)
{
	return profile->duration_ns >= duration_ns &&
	       (profile->samples >= WANTED_SAMPLES ||
		profile->duration_ns / PATIENCE >= duration_ns);
}

static bool sample(struct phase *phase, uint64_t duration_ns, struct dialogue *dialogue,
		   struct error *error)
{
	enum source_result result = SOURCE_RECORD;
	while (result == SOURCE_RECORD || result == SOURCE_IDLE) {
		const bool stop =
			has_enough(phase->profile, duration_ns) || dialogue->cancelled(dialogue);
		result = analyser_wait_and_step(phase->run.analyser, stop, -1, POLL_MS, error);
	}
	return result == SOURCE_END;
}

static double huge_percent_of(const struct pages *pages)
{
	uint64_t period = 0;
	ARRAY_EACH(size, &pages->sizes)
		period += size->bytes >= pages->huge_bytes ? size->weight.period : 0;
	return units_share(period, pages->all.period);
}

static void measure_slices(struct phase *phase, struct queries *queries, struct selection selection)
{
	double huge[SLICES];
	double cpu[SLICES];
	double instructions[SLICES];
	double misses[SLICES];
	const uint64_t slice_ns = phase->profile->duration_ns / SLICES;
	for (size_t slice = 0; slice < SLICES; slice++) {
		selection.from_ns = slice * slice_ns;
		selection.to_ns = selection.from_ns + slice_ns;
		CLEANUP(pages_deinit) struct pages pages;
		struct summary summary;
		pages_query(queries, &selection, PAGES_CODE, &pages);
		summary_query(queries, &selection, &summary);
		huge[slice] = huge_percent_of(&pages);
		cpu[slice] = summary.cpu_percent;
		instructions[slice] = counters_value(phase->profile, METRIC_IPC, &selection);
		misses[slice] = counters_value(phase->profile, METRIC_ITLB, &selection);
	}
	phase->huge_percent = measure_of(huge, SLICES);
	phase->cpu_percent = measure_of(cpu, SLICES);
	phase->instructions_per_cycle = measure_of(instructions, SLICES);
	phase->itlb_per_thousand = measure_of(misses, SLICES);
}

bool phase_measure(struct phase *phase, int32_t pid, uint64_t duration_ns,
		   struct dialogue *dialogue, struct error *error)
{
	char ids[16];
	snprintf(ids, sizeof ids, "%d", pid);
	/* A child's addresses, time and counters say nothing of its parent's pages. */
	const struct recorder_options recorder = {.target = {.kind = TARGET_PROCESSES, .ids = ids},
						  .no_inherit = true,
						  .call_graph = CALL_GRAPH_NONE,
						  .code_page_size = TRISTATE_ON,
						  .command_streams = {-1, -1, -1}};
	phase->run.source = recorder_open(&recorder, error);
	if (!phase->run.source)
		return false;
	run_add_analyser(&phase->run, &(struct analyser_options){0});
	struct queries *queries = &phase->run.queries;
	phase->profile = queries->profile;
	if (!sample(phase, duration_ns, dialogue, error))
		return false;
	if (dialogue->cancelled(dialogue))
		return error_set(error, "The trial was stopped.");
	if (phase->profile->target_exited)
		return error_set(error, "Process %d exited during the trial.", pid);

	const struct selection selection = selection_all();
	measure_slices(phase, queries, selection);
	pages_query(queries, &selection, PAGES_CODE, &phase->pages);
	phase->huge_percent.mean = huge_percent_of(&phase->pages);
	return phase->pages.all.samples ||
	       error_set(error,
			 "Process %d did not run in %s, so it has no hot code. Try again while "
			 "it is busy, or name the child that does its work.",
			 pid, units_duration(phase->profile->duration_ns).text);
}

void phase_deinit(struct phase *phase)
{
	pages_deinit(&phase->pages);
	run_deinit(&phase->run);
}

static void append_measure(struct buffer *out, struct measure measure, int digits, const char *what)
{
	if (isnan(measure.mean))
		return;
	buffer_format(out, " %.*f", digits, measure.mean);
	if (!isnan(measure.noise))
		buffer_format(out, " +/- %.*f", digits, measure.noise);
	buffer_format(out, " %s.", what);
}

void phase_report(const struct phase *phase, const char *heading, struct dialogue *dialogue)
{
	const struct pages *pages = &phase->pages;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	buffer_format(&text, "%s samples in %s.", units_count(pages->all.samples).text,
		      units_duration(phase->profile->duration_ns).text);
	AUTO_FREE char *on_huge =
		memory_format("%% on %s pages", units_page_size(pages->huge_bytes).text);
	append_measure(&text, phase->huge_percent, 1, on_huge);
	append_measure(&text, phase->cpu_percent, 1, "% CPU");
	append_measure(&text, phase->instructions_per_cycle, 3, "instructions per cycle");
	append_measure(&text, phase->itlb_per_thousand, 3, "iTLB misses per 1,000 instructions");
	if (pages->segments.count) {
		buffer_format(&text, " Hot set of %s: ", pages->segments.items->name);
		segment_describe_hot_set(pages, pages->segments.items, &text);
	}
	dialogue->say(dialogue, heading, buffer_text(&text));
}
