/* Imports the kernel's records from a file of perf or simpleperf, which has them ring after ring.
 * It sorts them by time, reconciles the counts of lost samples, and mends what old tools wrote. */
#pragma once

#include "core/formats/perf/features.h"
#include "core/formats/perf/samples.h"
#include "core/record/order.h"

enum {
	RING_SLOTS = 1024
};

/* When a ring last took samples. */
struct ring_times {
	uint64_t last_ns;
	uint64_t last_sequence;
	uint64_t before_last_ns;
};

/* All zeroes, with `features` and `input` set, is a fresh state. */
struct importer {
	struct perf_features *features;
	struct input *input;
	struct order order;
	struct samples samples;
	struct buffer trimmed;
	struct wire_details details; /* Of the last record. */
	struct record kernel_symbol; /* If it is VERBATIM: a KSYMBOL, to follow its SYMBOL. */
	bool ended;
	uint64_t unreadable;   /* Records that were malformed, or samples of no known event. */
	uint64_t ring_lost;    /* By LOST records. */
	uint64_t counted_lost; /* By the counters that perf reads as it closes. */
	uint64_t abis_seen;    /* Of stack copies. Each PERF_SAMPLE_REGS_ABI_ is a bit. */
	uint64_t first_ns;
	uint64_t last_ns;
	struct ring_times rings[RING_SLOTS];
};

void importer_deinit(struct importer *importer);

/* Turns a decoded record that is not a sample into one that only a copy has a use for. */
void importer_make_verbatim(struct record *record, const struct wire_details *details);

/* Takes one of the kernel's records. Call it only when importer_next has nothing. */
void importer_add(struct importer *importer, const struct raw_record *raw);
void importer_end(struct importer *importer);
bool importer_next(struct importer *importer, struct record *record);
