/* The samples, in order of time. Recent ones are exact; over the budget, older ones are merged. */
#pragma once

#include "core/base/intern.h"
#include "core/record/record.h"

/* All that many samples have in common. */
struct sample_context {
	const char *thread_name;  /* At the time. */
	uint64_t code_page_bytes; /* 0 if unknown. */
	struct sample_facts facts;
	uint32_t thread;
	uint32_t mapping; /* Of the sampled address, or NO_ID. */
	int32_t cpu;
	uint16_t event;
	uint8_t end; /* An enum stack_end. */
	bool exact_address;
};

/* The base page that a sample's data address lies in. */
struct data_page {
	uint64_t address;
	uint64_t page_bytes; /* As the kernel reported it; 0 if unknown. */
	uint32_t mapping;    /* Or NO_ID. */
	uint32_t process;
};

/* One sample, or several that were merged. */
struct entry {
	uint64_t time_ns; /* From the start of sampling. */
	uint64_t period;
	/* Read it with entry_samples. 0 for a further stretch of a wait that is already counted. */
	uint32_t samples;
	uint32_t stack;
	uint32_t context;
	uint32_t data_page; /* Or NO_ID. */
};

/* A line of folded stacks may count more than 32 bits hold. With this bit, the others count in
 * units of ENTRY_BULK_SAMPLES, and a second entry takes the remainder. */
#define ENTRY_IS_BULK (UINT32_C(1) << 31)
#define ENTRY_BULK_SAMPLES (UINT64_C(1) << 20)

static inline uint64_t entry_samples(const struct entry *entry)
{
	return entry->samples & ENTRY_IS_BULK
		       ? (entry->samples - ENTRY_IS_BULK) * ENTRY_BULK_SAMPLES
		       : entry->samples;
}

struct history {
	ARRAY(struct entry) entries;
	/* One for each entry, or none until a sample has a weight, as in most profiles. */
	ARRAY(struct sample_weights) weights;
	struct intern_table contexts;
	struct intern_table data_pages;
	/* Entries before this time are merged in slices of `slice_ns`, and timed at its start. */
	uint64_t merged_until_ns;
	uint64_t slice_ns;
};

void history_deinit(struct history *history);

/* Without the contexts, which follow the number of threads. */
size_t history_bytes(const struct history *history);

/* What one more entry takes, with its weights. */
size_t history_entry_bytes(const struct history *history);

/* An entry that is older than the last one takes its time. */
void history_append(struct history *history, const struct entry *entry);

/* Gives these weights to the entry that was appended last. */
void history_weigh_last(struct history *history, const struct sample_weights *weights);

/* The index of the first entry at or after this time. */
size_t history_find(const struct history *history, uint64_t time_ns);

/* Merges older entries until at most `limit` remain, or until no more can be merged. */
void history_merge(struct history *history, size_t limit);

/* Merges all equal entries that lie within this range, and likewise those before and after it. Each
 * keeps the time of its last sample, so it stays known which page size a place had last. */
void history_sum(struct history *history, uint64_t from_ns, uint64_t to_ns);

static inline const struct sample_context *history_context(const struct history *history,
							   const struct entry *entry)
{
	return (const struct sample_context *)history->contexts.items + entry->context;
}

/* NULL if the sample has no data address. */
static inline const struct data_page *history_data_page(const struct history *history,
							const struct entry *entry)
{
	return entry->data_page == NO_ID
		       ? NULL
		       : (const struct data_page *)history->data_pages.items + entry->data_page;
}
