/* What the hardware says of the instruction that it sampled. All is 0 where it was not sampled.
 * A member that is added here reaches the model once the sample's decoder sets it. */
#pragma once

#include <stdint.h>

/* Facts that have few distinct values. The model interns them together, and merges only samples
 * that agree in all of them. So this struct must have no padding. */
struct sample_facts {
	uint64_t data_source; /* A union perf_mem_data_src: cache level, TLB outcome and so on. */
};

/* PERF_SAMPLE_WEIGHT has the first. PERF_SAMPLE_WEIGHT_STRUCT has all three. */
enum weight_part {
	WEIGHT_ACCESS,      /* For a memory event, the access's latency in cycles. */
	WEIGHT_INSTRUCTION, /* The whole instruction's: perf's ins_lat. */
	WEIGHT_PIPELINE,    /* retire_lat on x86, p_stage_cyc on POWER. */
	WEIGHT_PART_COUNT
};

/* Amounts, which have too many values to intern. Merging samples adds them up. */
struct sample_weights {
	uint64_t parts[WEIGHT_PART_COUNT];
};

static inline void sample_weights_add(struct sample_weights *sum, struct sample_weights weights)
{
	for (int part = 0; part < WEIGHT_PART_COUNT; part++)
		sum->parts[part] += weights.parts[part];
}
