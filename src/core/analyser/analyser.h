/* Feeds a source's records to a profile, unwinding on the way, and on to a sink if there is one. */
#pragma once

#include "core/query/queries.h"
#include "core/record/source.h"
#include "core/unwind/unwinder.h"

struct analyser_options {
	struct profile_options profile;
	enum unwinder_kind unwinder;
	/* May be NULL. If it names one kind of core, the events of a hybrid CPU are not merged. */
	const char *selected_event;
};

struct analyser;

/* The source and the sink, which may be NULL, stay the caller's and must outlive the analyser. */
struct analyser *analyser_new(struct source *source, struct sink *sink,
			      const struct analyser_options *options);
void analyser_free(struct analyser *analyser);

/* Takes a few milliseconds' worth of records at most. SOURCE_RECORD means that more may be ready.
 * After a failure the profile holds what came before it. */
enum source_result analyser_step(struct analyser *analyser, struct error *error);

/* Why the sink takes no more, or NULL. The analysis goes on without it. */
const struct error *analyser_sink_error(const struct analyser *analyser);

/* Whether the source is a recording that says more of itself than the profile keeps. */
bool analyser_passed_over_facts(const struct analyser *analyser);

struct source *analyser_source(struct analyser *analyser);
struct queries *analyser_queries(struct analyser *analyser);

/* Counts CPU time as drawing. Any thread may call this. */
void analyser_add_draw_time(struct analyser *analyser, uint64_t cpu_ns);
