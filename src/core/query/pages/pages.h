/* Which pages the samples fell on, how large those are, and why. */
#pragma once

#include "core/query/queries.h"

enum pages_side {
	PAGES_CODE,
	PAGES_DATA,
	PAGES_SIDE_COUNT
};

enum segment_kind {
	SEGMENT_FILE,
	SEGMENT_JIT,
	SEGMENT_KERNEL,
	SEGMENT_VDSO,
	SEGMENT_HEAP,
	SEGMENT_STACK,
	SEGMENT_ANONYMOUS,
	SEGMENT_UNMAPPED, /* Data addresses that no known mapping covers. */
};

/* Why a place is on small pages. */
enum small_cause {
	SMALL_NOT, /* It is on huge pages, or its page size is unknown. */
	SMALL_NO_EVIDENCE,
	SMALL_KERNEL,
	SMALL_MAPPING, /* The mapping is smaller than a huge page. */
	SMALL_MISALIGNED,
	SMALL_EDGE, /* The huge page around it would reach outside the mapping. */
	SMALL_STACK,
	SMALL_NO_THP,
	SMALL_THP_NEVER,
	SMALL_PROCESS_OPTED_OUT,
	SMALL_MAPPING_OPTED_OUT,
	SMALL_NOT_ADVISED,
	SMALL_NOT_GRANTED,
	SMALL_SHARED_MEMORY,
	SMALL_FILE_DATA,
	SMALL_NO_FILE_THP,
	SMALL_PAGE_CACHE,
	SMALL_NO_LONGER, /* Later samples found it on a huge page. */
	SMALL_CAUSE_COUNT,
};

/* Whole sentences; "" where there is nothing to say. */
struct page_advice {
	enum small_cause cause;
	const char *key; /* Its name for scripts, such as "misaligned"; NULL for SMALL_NOT. */
	char why[320];
	char remedy[320];
};

enum {
	HOT_LEVELS = 3
};

/* 50, 90 and 99. */
extern const unsigned HOT_PERCENTS[HOT_LEVELS];

/* The fewest pages that hold each of HOT_PERCENTS of a segment's samples. */
struct hot_set {
	uint64_t pages[HOT_LEVELS];
};

struct size_share {
	uint64_t bytes; /* 0 if the kernel could not tell. */
	struct weight weight;
};

/* Smallest first. */
typedef ARRAY(struct size_share) size_shares;

/* A spot is one base page of a segment, with the samples taken while it was mapped with one page
 * size. Its `place` is its file offset for code from a file, so that the samples of all processes
 * add up, and its address otherwise. */
struct spot {
	uint64_t place;
	uint64_t address; /* In the process that was sampled there last. */
	uint64_t page_bytes;
	uint64_t latest_ns;
	struct weight weight;
	const char *function; /* The one with the most samples there. */
	uint32_t mapping;     /* Of that process, or NO_ID. */
	uint32_t process;
	uint32_t segment; /* NO_ID if its place is unknown: it counts only towards its page size. */
};

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* For code, an object. For data, one process's heap, stack, anonymous memory or mapped file. */
struct page_segment {
	uint32_t id;     /* The same from one query to the next. */
	uint32_t object; /* NO_ID for data. */
	int32_t pid;     /* -1 if processes can share it. */
	enum segment_kind kind;
	const char *kind_key; /* Its name for scripts. */
	const char *name;
	const char *path;
	bool by_offset; /* Places are file offsets. */
	struct weight weight;
	struct weight small; /* On pages known to be smaller than huge ones. */
	size_shares sizes;
	uint64_t least_hot_period; /* The least that a heatmap draws in its hottest shade. */
	uint64_t mapped_bytes;
	ARRAY(struct address_range) spans; /* The mappings that had samples, as places, in order. */
	ARRAY(struct spot) spots;          /* By place, then page size. */
	struct hot_set hot;                /* A page of unknown size counts as a base page. */
	struct hot_set hot_if_huge;
	struct page_advice advice; /* The cause that holds most of `small`. */
};

struct pages {
	enum pages_side side;
	const char *event_name; /* For data, of one with addresses if the selection's has none. */
	bool sizes_sampled;
	bool from_folded;   /* There are no addresses, and the note says so. */
	bool first_touches; /* The event is a page fault, so it does not show use. */
	uint64_t base_bytes;
	uint64_t huge_bytes;
	double itlb_misses_per_1000; /* Instructions. NAN without a PMU. */
	const char *note;            /* What limits this result, or why it is empty; else NULL. */
	struct weight all;
	size_shares sizes;
	ARRAY(struct page_segment) segments; /* Heaviest first. */
};

/* Costs what has changed since the last call, and a pass over the sampled pages. */
void pages_query(struct queries *queries, const struct selection *selection, enum pages_side side,
		 struct pages *pages);
void pages_deinit(struct pages *pages);

/* NULL if it has no samples now. */
const struct page_segment *pages_segment(const struct pages *pages, uint32_t id);
/* The size with the most weight, or 0. */
uint64_t size_shares_commonest(const size_shares *sizes);

/* Frees the sums that pages_query keeps in `queries`. */
void pages_free_cache(struct queries *queries);

/* Whether it is a shared library that the user is unlikely to have linked. */
bool path_is_system_library(const char *path);

/* The size of the pages that the profile's machine uses by default, and of its huge ones. */
uint64_t pages_base_bytes(const struct profile *profile);
uint64_t pages_huge_bytes(const struct profile *profile);

/* What follows needs the result of the latest pages_query. */

struct cell_function {
	uint32_t function;
	const char *name;
	const char *object_name;
	enum frame_kind object_kind;
	struct weight weight;
	double percent_of_all; /* Of the samples in every cell. */
};

extern const struct column CELL_FUNCTION_COLUMNS[];

/* A range of places in one segment. */
struct page_cell {
	struct weight weight;
	size_shares sizes;
	uint64_t address; /* Of its first byte, or UNKNOWN. */
	int32_t pid;      /* Of a process that was sampled there, or -1. */
	/* For data, the functions that made the accesses. Heaviest first. */
	ARRAY(struct cell_function) functions;
	struct page_advice advice;
};

/* Only samples from `from_ns` up to `to_ns` count, which may be 0 and UNKNOWN. */
void pages_cell(struct queries *queries, const struct pages *pages,
		const struct page_segment *segment, struct address_range places, uint64_t from_ns,
		uint64_t to_ns, struct page_cell *cell);
void page_cell_deinit(struct page_cell *cell);

/* "code" or "data". */
extern const char *const PAGES_SIDE_NAMES[PAGES_SIDE_COUNT];

struct table pages_size_table(const struct pages *pages);
struct table pages_segment_table(const struct pages *pages);

/* One row for each page size of each segment, of code and then of data. */
table_query pages_flat_query;
