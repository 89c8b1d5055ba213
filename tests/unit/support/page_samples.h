/* Profiles made of mappings and samples that a test chooses. */
#pragma once

#include <sys/mman.h>

#include "core/query/pages/heatmap.h"

#define SMALL (4 * KIB)
#define HUGE_PAGE (2 * MIB)
#define TEXT UINT64_C(0x40000000)
#define PID 100

static inline void add_for(struct queries *queries, int32_t pid, struct record record)
{
	record.pid = record.tid = pid;
	profile_add(queries->profile, &record);
}

/* Event 0 is a timer with code page sizes, and event 1 is minor-faults with data page sizes. */
static inline struct queries start_profile(void)
{
	struct queries queries = {.profile = profile_new(&(struct profile_options){
					  .memory_budget_bytes = 256 * MIB})};
	struct record run = record_of(RECORD_RUN, 0);
	run.run = (struct run_record){.target = "test",
				      .host = "",
				      .kernel_release = "",
				      .page_bytes = SMALL,
				      .huge_page_bytes = HUGE_PAGE,
				      .timed = true};
	profile_add(queries.profile, &run);
	for (uint32_t number = 0; number < 2; number++) {
		struct record event = record_of(RECORD_EVENT, 0);
		event.event = number;
		event.description = (struct event_record){
			.name = number ? "minor-faults" : "cpu-clock",
			.requested = "",
			.attr = {.type = PERF_TYPE_SOFTWARE,
				 .config = number ? PERF_COUNT_SW_PAGE_FAULTS_MIN
						  : PERF_COUNT_SW_CPU_CLOCK,
				 .sample_type =
					 number ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE
						: PERF_SAMPLE_CODE_PAGE_SIZE}};
		event.description.kind = event_kind_of(&event.description.attr, "");
		profile_add(queries.profile, &event);
	}
	return queries;
}

static inline void end_profile(struct queries *queries)
{
	struct profile *profile = queries->profile;
	queries_deinit(queries);
	profile_free(profile);
}

static inline void add_mapping(struct queries *queries, int32_t pid, const char *path,
			       uint64_t start, uint64_t length, uint32_t protection)
{
	struct record record = record_of(RECORD_MMAP, 0);
	record.misc = PERF_RECORD_MISC_USER;
	record.mmap = (struct mmap_record){
		.start = start, .length = length, .protection = protection, .path = path};
	add_for(queries, pid, record);
}

static inline void add_symbol(struct queries *queries, const char *name, uint64_t start,
			      uint64_t size)
{
	struct record record = record_of(RECORD_SYMBOL, 0);
	record.symbol = (struct symbol_record){start, size, name, .named = true};
	add_for(queries, PID, record);
}

static inline struct record sample_at(uint64_t time_ns, uint64_t ip, uint64_t page_bytes,
				      uint64_t period)
{
	struct record record = record_of(RECORD_SAMPLE, time_ns);
	record.event = 0;
	record.misc = PERF_RECORD_MISC_USER;
	record.sample = (struct sample_record){
		.ip = ip, .period = period, .count = 1, .code_page_bytes = page_bytes};
	return record;
}

static inline void add_sample(struct queries *queries, uint64_t time_ns, uint64_t ip,
			      uint64_t page_bytes, uint64_t period)
{
	add_for(queries, PID, sample_at(time_ns, ip, page_bytes, period));
}

static inline void add_touch(struct queries *queries, uint64_t address, uint64_t page_bytes)
{
	struct record record = sample_at(1, TEXT, 0, 1);
	record.event = 1;
	record.sample.data_address = address;
	record.sample.data_page_bytes = page_bytes;
	add_for(queries, PID, record);
}

static inline void add_backing(struct queries *queries, uint64_t start, uint64_t end,
			       const char *enabled, const char *file_system, uint32_t flags)
{
	struct record record = record_of(RECORD_BACKING, 1);
	record.backing = (struct backing_record){.address = start,
						 .start = start,
						 .end = end,
						 .segment_align = SMALL,
						 .flags = flags | BACKING_SMAPS,
						 .file_system = file_system,
						 .thp_enabled = enabled,
						 .thp_defrag = "madvise",
						 .thp_shmem = "never"};
	add_for(queries, PID, record);
}

static inline struct pages all_pages(struct queries *queries, enum pages_side side)
{
	const struct selection selection = selection_all();
	struct pages pages;
	pages_query(queries, &selection, side, &pages);
	return pages;
}
