/* What the commands share: from options to a source, a recording and a running analyser. */
#pragma once

#include "cli/ending.h"
#include "cli/message.h"
#include "cli/options.h"

struct run {
	struct source *source;
	struct sink *sink;
	struct analyser *analyser;
	struct queries queries;                /* On the analyser's profile. */
	struct debuginfod *debuginfod;         /* Or NULL. */
	struct kallsyms_ahead *kallsyms_ahead; /* Or NULL. */
	struct writer_tally written;
	const char *record_to;
	int recording;     /* With record_to: see recording_hold. */
	bool only_records; /* So sampling ends if the recording does. */
	bool reported_sink_error;
	uint64_t due_ns; /* The end of --duration, or UNKNOWN. */
	struct ending ending;
	bool shares_terminal; /* With a command, whose output progress would garble. */
};

/* Opens the options' target or else their input. With `record_to` it also
 * writes a recording. On failure nothing stays open. */
bool run_open(struct run *run, const struct options *options, const char *record_to,
	      struct error *error);

/* The last part of run_open, for a run whose `source` the caller has opened. */
void run_add_analyser(struct run *run, const struct analyser_options *options);

/* Analyses on this thread until the source ends, which Ctrl-C makes it do. Shows progress on a
 * terminal. A recording that fails is reported at once, and fails run_finish_recording. */
bool run_to_end(struct run *run, struct error *error);

/* run_open and run_to_end, for a command that prints a result. Unless it `needs_times`, it may ask
 * only for sums over --from and --to. */
bool run_read(struct run *run, const struct options *options, bool needs_times,
	      const char *record_to, struct error *error);

/* Completes the recording, if there is one. */
bool run_finish_recording(struct run *run, struct error *error);
/* Also sees the command to its end, which may take long: write the result first. */
void run_deinit(struct run *run);

/* For a run whose samples go to its sinks, and whose own profile nobody looks at. */
struct options run_with_names_only(const struct options *options, uint64_t budget_bytes);

/* What --from, --to and --select ask for. Fails if the profile has no such event or range. */
bool run_selection(const struct profile *profile, const struct options *options,
		   struct selection *selection, struct error *error);
