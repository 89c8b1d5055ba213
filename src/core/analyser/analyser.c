#include "core/analyser/analyser.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "core/analyser/hybrid.h"
#include "core/analyser/stack_step.h"
#include "core/analyser/user_watch.h"
#include "core/hugepages/evidence.h"

enum {
	RECORDS_PER_STEP = 512
};
#define NAME_REFRESH_NS (20 * NS_PER_MS)

struct analyser {
	struct source *source;
	struct sink *sink;
	struct queries queries;
	struct stack_step stack_step;
	struct hybrid hybrid;
	struct evidence evidence;
	struct user_watch user_watch;
	uint64_t names_refreshed_ns;
	uint64_t analyse_ns;
	atomic_uint_fast64_t draw_ns;
	bool saw_verbatim;
	bool unflushed;
	bool sink_failed;
	struct error sink_error;
};

static void pass_on(void *context, const struct record *record)
{
	struct analyser *analyser = context;
	if (!analyser->sink || analyser->sink_failed)
		return;
	analyser->unflushed = true;
	analyser->sink_failed =
		!analyser->sink->write(analyser->sink, record, &analyser->sink_error);
}

struct analyser *analyser_new(struct source *source, struct sink *sink,
			      const struct analyser_options *options)
{
	struct analyser *analyser = NEW(struct analyser);
	struct profile_options profile_options = options->profile;
	profile_options.binaries.live = source->live;
	struct profile *profile = profile_new(&profile_options);
	if (sink) {
		profile->on_symbol = pass_on;
		profile->on_symbol_context = analyser;
	}
	analyser->source = source;
	analyser->sink = sink;
	analyser->hybrid.keeps_apart =
		options->selected_event && hybrid_names_core(options->selected_event);
	analyser->queries.profile = profile;
	stack_step_init(&analyser->stack_step, source, profile, options->unwinder);
	return analyser;
}

void analyser_free(struct analyser *analyser)
{
	if (!analyser)
		return;
	struct profile *profile = analyser->queries.profile;
	stack_step_deinit(&analyser->stack_step);
	hybrid_deinit(&analyser->hybrid);
	user_watch_deinit(&analyser->user_watch);
	evidence_deinit(&analyser->evidence);
	queries_deinit(&analyser->queries);
	profile_free(profile);
	free(analyser);
}

static void complete_status(struct analyser *analyser, struct status_record *status)
{
	const struct profile *profile = analyser->queries.profile;
	status->self_ns = clock_process_cpu_ns();
	status->analyse_ns = analyser->analyse_ns;
	status->draw_ns = atomic_load(&analyser->draw_ns);
	status->memory_bytes = profile_bytes(profile);
	status->memory_budget_bytes = profile->options.memory_budget_bytes;
}

static void add_evidence(struct analyser *analyser, const struct record *sample)
{
	struct profile *profile = analyser->queries.profile;
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		struct record backing;
		if (evidence_gather(&analyser->evidence, profile, sample, side, &backing)) {
			profile_add(profile, &backing);
			pass_on(analyser, &backing);
		}
	}
}

static void take(struct analyser *analyser, struct record *record)
{
	struct profile *profile = analyser->queries.profile;
	const bool live = analyser->source->live;
	if (record->kind == RECORD_VERBATIM) {
		analyser->saw_verbatim = true;
		pass_on(analyser, record);
		return;
	}
	if (record->kind == RECORD_EVENT) {
		const struct record merged = hybrid_describe(&analyser->hybrid, record);
		profile_add(profile, &merged);
		pass_on(analyser, record);
		return;
	}
	const uint32_t given_event = record->event;
	const uint32_t event = record->event = hybrid_event(&analyser->hybrid, given_event);
	if (live)
		user_watch_see(&analyser->user_watch, profile, record, pass_on, analyser);
	if (record->kind == RECORD_SAMPLE)
		stack_step_run(&analyser->stack_step, record);
	else if (record->kind == RECORD_MMAP && (record->mmap.protection & PROT_EXEC))
		binaries_complete_mmap(profile->binaries, record);
	else if (live && record->kind == RECORD_STATUS)
		complete_status(analyser, &record->status);
	else if (record->kind == RECORD_SWITCH)
		record->time_ns = record_kept_time(record);
	profile_add(profile, record);
	record->event = given_event;
	pass_on(analyser, record);
	record->event = event;
	if (live && record->kind == RECORD_SAMPLE)
		add_evidence(analyser, record);
}

static void refresh_names(struct analyser *analyser)
{
	const uint64_t now_ns = clock_now_ns();
	if (now_ns - analyser->names_refreshed_ns < NAME_REFRESH_NS)
		return;
	analyser->names_refreshed_ns = now_ns;
	profile_refresh_names(analyser->queries.profile);
}

enum source_result analyser_step(struct analyser *analyser, struct error *error)
{
	struct profile *profile = analyser->queries.profile;
	if (profile->finished)
		return SOURCE_END;
	const uint64_t started_ns = clock_thread_cpu_ns();
	refresh_names(analyser);
	enum source_result result = SOURCE_RECORD;
	for (size_t count = 0; count < RECORDS_PER_STEP && result == SOURCE_RECORD; count++) {
		struct record record;
		result = analyser->source->next(analyser->source, &record, error);
		if (result == SOURCE_RECORD)
			take(analyser, &record);
	}
	if (result == SOURCE_END || result == SOURCE_FAILED)
		profile_refresh_names(profile);
	if (result != SOURCE_RECORD && analyser->unflushed && !analyser->sink_failed) {
		analyser->unflushed = false;
		analyser->sink_failed =
			!analyser->sink->flush(analyser->sink, &analyser->sink_error);
	}
	if (result == SOURCE_END || result == SOURCE_FAILED)
		profile_finish(profile);
	analyser->analyse_ns += clock_thread_cpu_ns() - started_ns;
	return result;
}

const struct error *analyser_sink_error(const struct analyser *analyser)
{
	return analyser->sink_failed ? &analyser->sink_error : NULL;
}

bool analyser_passed_over_facts(const struct analyser *analyser)
{
	return analyser->saw_verbatim ||
	       (!analyser->source->live && hybrid_has_merged(&analyser->hybrid));
}

struct source *analyser_source(struct analyser *analyser)
{
	return analyser->source;
}

struct queries *analyser_queries(struct analyser *analyser)
{
	return &analyser->queries;
}

void analyser_add_draw_time(struct analyser *analyser, uint64_t cpu_ns)
{
	atomic_fetch_add(&analyser->draw_ns, cpu_ns);
}
