/* Reads a source's records, unwinds its samples, and feeds them to a profile and to any sinks. */
#pragma once

#include "core/model/profile.h"
#include "core/record/source.h"
#include "core/unwind/unwinder.h"

struct analyser_options {
	struct profile_options profile;
	enum unwinder_kind unwinder;
	/* May be NULL. If it names one kind of core, the events of a hybrid CPU are not merged. */
	const char *selected_event;
};

struct analyser;

/* Reads from this machine what a live target's records do not say, and adds it to the stream. */
struct probe {
	/* Gets each record before the profile does, and may call analyser_insert. */
	void (*inspect)(struct probe *probe, struct analyser *analyser,
			const struct record *record);
	void (*close)(struct probe *probe);
};

/* The source and the sink, which may be NULL, stay the caller's and must outlive the analyser. */
struct analyser *analyser_new(struct source *source, struct sink *sink,
			      const struct analyser_options *options);
void analyser_free(struct analyser *analyser);

/* Starts a thread that runs `upstream`, and returns an analyser that builds a second profile from
 * its unwound and named records. However seldom that one is stepped, `upstream` and its sinks keep
 * pace with the target: see relay.h. Leave `upstream` alone until the result is freed. */
struct analyser *analyser_new_downstream(struct analyser *upstream,
					 const struct profile_options *profile, size_t queue_bytes,
					 struct error *error);

/* Call these two before the first step. The analyser closes its probes, but not its sinks. */
void analyser_add_sink(struct analyser *analyser, struct sink *sink);
void analyser_add_probe(struct analyser *analyser, struct probe *probe);

/* For probes: puts a record ahead of the one that is being inspected. */
void analyser_insert(struct analyser *analyser, const struct record *record);

/* Takes a few milliseconds' worth of records at most. SOURCE_RECORD means that more may be ready.
 * After a failure the profile holds what came before it. */
enum source_result analyser_step(struct analyser *analyser, struct error *error);

/* The body of a loop. If the last step found the source idle or ended, this first waits for it, for
 * `wake` (unless -1) or for the timeout. With `stop` it asks the source to end, and ignores `wake`.
 */
enum source_result analyser_wait_and_step(struct analyser *analyser, bool stop, int wake,
					  int timeout_ms, struct error *error);

/* After the end: gives the profile and the sinks the names that have arrived since. */
void analyser_refresh_names(struct analyser *analyser);

/* Whether the real source has ended. Downstream, late names may still be on their way. */
bool analyser_source_ended(const struct analyser *analyser);

/* The first failure of a sink, here or upstream, or NULL. The analysis goes on without it. */
const struct error *analyser_sink_error(const struct analyser *analyser);

struct source *analyser_source(struct analyser *analyser);
struct profile *analyser_profile(struct analyser *analyser);

/* Counts CPU time as drawing. Any thread may call this. */
void analyser_add_draw_time(struct analyser *analyser, uint64_t cpu_ns);
