#include "core/analyser/analyser.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "core/analyser/callchains.h"
#include "core/analyser/hybrid.h"
#include "core/analyser/relay.h"
#include "core/runtimes/runtimes.h"

enum {
	RECORDS_PER_STEP = 512
};
#define NAME_REFRESH_NS (20 * NS_PER_MS)

struct analyser {
	struct source *source;
	ARRAY(struct sink *) sinks; /* Those that have failed are NULL. */
	ARRAY(struct probe *) probes;
	struct profile *profile;
	struct callchains callchains;
	struct runtimes *runtimes;
	struct hybrid hybrid;
	uint64_t names_refreshed_ns;
	bool unflushed;
	bool idle;
	bool stopped;
	/* The analyser that reads the real source: this one, or the one upstream. Only its copy of
	 * the members below is used, and so two threads may share them. */
	struct analyser *first;
	_Atomic uint64_t analyse_ns;
	_Atomic uint64_t draw_ns;
	_Atomic uint64_t downstream_bytes; /* The size of that profile, and its budget; or 0. */
	_Atomic uint64_t downstream_budget_bytes;
	atomic_bool source_ended;
	atomic_bool sink_failed;
	struct error sink_error; /* It does not change once `sink_failed` is set. */
};

static void drop_sink(struct analyser *analyser, struct sink **sink, const struct error *error)
{
	if (!analyser->sink_failed)
		analyser->sink_error = *error;
	analyser->sink_failed = true;
	*sink = NULL;
}

static void write_to_sinks(void *context, const struct record *record)
{
	struct analyser *analyser = context;
	struct error error;
	analyser->unflushed = true;
	ARRAY_EACH(sink, &analyser->sinks)
		if (*sink && !(*sink)->write(*sink, record, &error))
			drop_sink(analyser, sink, &error);
}

static void flush_sinks(struct analyser *analyser)
{
	struct error error;
	analyser->unflushed = false;
	ARRAY_EACH(sink, &analyser->sinks)
		if (*sink && (*sink)->flush && !(*sink)->flush(*sink, &error))
			drop_sink(analyser, sink, &error);
}

void analyser_add_sink(struct analyser *analyser, struct sink *sink)
{
	ARRAY_PUSH(&analyser->sinks, sink);
	analyser->profile->on_symbol = write_to_sinks;
	analyser->profile->on_symbol_context = analyser;
}

void analyser_add_probe(struct analyser *analyser, struct probe *probe)
{
	ARRAY_PUSH(&analyser->probes, probe);
}

void analyser_insert(struct analyser *analyser, const struct record *record)
{
	/* Its texts may be the profile's, which can free them as it adds a record. */
	write_to_sinks(analyser, record);
	profile_add(analyser->profile, record);
}

struct analyser *analyser_new(struct source *source, struct sink *sink,
			      const struct analyser_options *options)
{
	struct analyser *analyser = NEW(struct analyser);
	struct profile_options profile_options = options->profile;
	profile_options.binaries.live = source->live;
	struct profile *profile = profile_new(&profile_options);
	analyser->first = analyser;
	analyser->source = source;
	analyser->profile = profile;
	analyser->runtimes = runtimes_new((struct runtime_host){source->live, profile->binaries});
	if (sink)
		analyser_add_sink(analyser, sink);
	analyser->hybrid.keeps_apart =
		options->selected_event && hybrid_names_core(options->selected_event);
	callchains_init(&analyser->callchains, source, profile, options->unwinder);
	return analyser;
}

struct analyser *analyser_new_downstream(struct analyser *upstream,
					 const struct profile_options *profile, size_t queue_bytes,
					 struct error *error)
{
	struct analyser_options options = {.profile = *profile};
	options.profile.binaries = upstream->profile->options.binaries;
	struct source *relay = relay_start(upstream, queue_bytes, error);
	if (!relay)
		return NULL;
	struct analyser *analyser = analyser_new(relay, NULL, &options);
	analyser->first = upstream;
	analyser->profile->code.names_are_sent = true;
	analyser->profile->code.calls_are_sent = profile->inline_frames;
	analyser->hybrid.keeps_apart = upstream->hybrid.keeps_apart;
	upstream->downstream_budget_bytes = analyser->profile->options.memory_budget_bytes;
	return analyser;
}

void analyser_free(struct analyser *analyser)
{
	if (!analyser)
		return;
	if (analyser->first != analyser)
		analyser->source->close(analyser->source);
	struct profile *profile = analyser->profile;
	callchains_deinit(&analyser->callchains);
	runtimes_free(analyser->runtimes);
	hybrid_deinit(&analyser->hybrid);
	ARRAY_EACH(probe, &analyser->probes)
		(*probe)->close(*probe);
	ARRAY_FREE(&analyser->probes);
	ARRAY_FREE(&analyser->sinks);
	profile_free(profile);
	free(analyser);
}

/* The memory that it reports is that of the profile that the user sees. */
static void complete_status(struct analyser *analyser, struct status_record *status)
{
	const struct profile *profile = analyser->profile;
	status->self_ns = clock_process_cpu_ns();
	status->analyse_ns = analyser->analyse_ns;
	status->draw_ns = analyser->draw_ns;
	status->memory_bytes = analyser->downstream_bytes ?: profile_bytes(profile);
	status->memory_budget_bytes =
		analyser->downstream_budget_bytes ?: profile->options.memory_budget_bytes;
}

static void complete_code_mapping(struct analyser *analyser, struct record *record)
{
	struct binaries *binaries = analyser->profile->binaries;
	binaries_complete_mmap(binaries, record);
	if (analyser->source->note_generated_code &&
	    frame_traits(binary_frame_kind(binaries_for_mmap(binaries, record)))->per_process)
		analyser->source->note_generated_code(analyser->source);
}

/* Fills in what the source leaves open. False if the record is to go no further. */
static bool complete(struct analyser *analyser, struct record *record)
{
	ARRAY_EACH(probe, &analyser->probes)
		(*probe)->inspect(*probe, analyser, record);
	if (record->kind == RECORD_SAMPLE)
		callchains_complete(&analyser->callchains, record);
	else if (record->kind == RECORD_MMAP && (record->mmap.protection & PROT_EXEC))
		complete_code_mapping(analyser, record);
	else if (record->kind == RECORD_STATUS && analyser->source->live)
		complete_status(analyser, &record->status);
	else if (record->kind == RECORD_SWITCH)
		record->time_ns = record_kept_time(record);
	return runtimes_see(analyser->runtimes, record);
}

/* The profile gets the merged events of a hybrid CPU, and the sinks get the source's. */
static void take(struct analyser *analyser, struct record *record)
{
	struct profile *profile = analyser->profile;
	const bool is_downstream = analyser->first != analyser;
	const uint32_t source_event = record->event;
	if (is_downstream && analyser->source->live && record->kind == RECORD_STATUS)
		analyser->first->downstream_bytes = record->status.memory_bytes =
			profile_bytes(profile);
	if (record->kind == RECORD_EVENT) {
		const struct record merged = hybrid_describe(&analyser->hybrid, record);
		profile_add(profile, &merged);
	} else if (record->kind != RECORD_VERBATIM) {
		record->event = hybrid_event(&analyser->hybrid, source_event);
		if (!is_downstream && !complete(analyser, record))
			return;
		profile_add(profile, record);
		record->event = source_event;
	}
	write_to_sinks(analyser, record);
}

void analyser_refresh_names(struct analyser *analyser)
{
	profile_refresh_names(analyser->profile);
	if (analyser->unflushed)
		flush_sinks(analyser);
}

static void refresh_names_if_due(struct analyser *analyser)
{
	const uint64_t now_ns = clock_now_ns();
	if (now_ns - analyser->names_refreshed_ns < NAME_REFRESH_NS)
		return;
	analyser->names_refreshed_ns = now_ns;
	profile_refresh_names(analyser->profile);
}

enum source_result analyser_step(struct analyser *analyser, struct error *error)
{
	struct profile *profile = analyser->profile;
	if (profile->finished)
		return SOURCE_END;
	const uint64_t started_ns = clock_thread_cpu_ns();
	refresh_names_if_due(analyser);
	enum source_result result = SOURCE_RECORD;
	for (size_t count = 0; count < RECORDS_PER_STEP && result == SOURCE_RECORD; count++) {
		struct record record;
		result = analyser->source->next(analyser->source, &record, error);
		if (result == SOURCE_RECORD)
			take(analyser, &record);
	}
	if (result == SOURCE_END || result == SOURCE_FAILED)
		profile_refresh_names(profile);
	if (result != SOURCE_RECORD && analyser->unflushed)
		flush_sinks(analyser);
	if (result == SOURCE_END || result == SOURCE_FAILED) {
		profile_finish(profile);
		analyser->first->source_ended = true;
	}
	analyser->first->analyse_ns += clock_thread_cpu_ns() - started_ns;
	return result;
}

enum source_result analyser_wait_and_step(struct analyser *analyser, bool stop, int wake,
					  int timeout_ms, struct error *error)
{
	struct source *source = analyser->source;
	const bool ended = analyser->profile->finished;
	struct pollfd waits[] = {{ended ? -1 : source->descriptor, POLLIN, 0},
				 {stop ? -1 : wake, POLLIN, 0}};
	if (stop && !analyser->stopped && !ended)
		source->stop(source);
	else if (ended ? !stop : analyser->idle)
		poll(waits, COUNT_OF(waits), timeout_ms);
	analyser->stopped |= stop;
	const enum source_result result = analyser_step(analyser, error);
	analyser->idle = result == SOURCE_IDLE;
	return result;
}

bool analyser_source_ended(const struct analyser *analyser)
{
	return analyser->first->source_ended;
}

const struct error *analyser_sink_error(const struct analyser *analyser)
{
	return analyser->first->sink_failed ? &analyser->first->sink_error : NULL;
}

struct source *analyser_source(struct analyser *analyser)
{
	return analyser->source;
}

struct profile *analyser_profile(struct analyser *analyser)
{
	return analyser->profile;
}

void analyser_add_draw_time(struct analyser *analyser, uint64_t cpu_ns)
{
	analyser->first->draw_ns += cpu_ns;
}
