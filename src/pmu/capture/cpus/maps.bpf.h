/* The maps of the BPF programs. */
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "pmu/capture/cpus/filter_abi.h"
#include "pmu/capture/cpus/kernel_types.h"

enum {
	PAGE_BYTES = FILTER_PAGE_BYTES
};

struct stack_scratch {
	uint64_t sp;
	uint64_t new_bytes; /* Of the page in hand. What lies above them is known to be the same. */
	uint32_t depth;     /* In pages from the top. */
	uint32_t known_pages; /* Of the last copy, which ptop has and kept_map too. */
	uint32_t most_pages;  /* That a copy may keep. */
	uint32_t first_key;   /* In kept_map. */
	struct filter_piece piece;
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
};

_Static_assert(__builtin_offsetof(struct stack_scratch, words) ==
		       __builtin_offsetof(struct stack_scratch, piece) +
			       sizeof(struct filter_piece),
	       "a piece and its bytes are written as one");

/* A page of a CPU's last stack copy. */
struct kept_page {
	uint64_t end;
	uint64_t size; /* 0 if it was not present. */
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
};

#define ARRAY_MAP(name, value_type, flags)                                                         \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);                                                  \
		__uint(map_flags, flags);                                                          \
		__uint(max_entries, 1);                                                            \
		__uint(key_size, sizeof(uint32_t));                                                \
		__uint(value_size, sizeof(value_type));                                            \
	} name SEC(".maps")

#define EVENT_MAP(name)                                                                            \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);                                       \
		__uint(key_size, sizeof(uint32_t));                                                \
		__uint(value_size, sizeof(uint32_t));                                              \
	} name SEC(".maps")

/* ptop sizes all but the first for the machine's CPUs. */
ARRAY_MAP(settings_map, struct filter_settings, BPF_F_MMAPABLE);
ARRAY_MAP(cpu_map, struct filter_cpu, BPF_F_MMAPABLE);
ARRAY_MAP(note_map, struct filter_note, BPF_F_MMAPABLE);
ARRAY_MAP(scratch_map, struct stack_scratch, 0);
ARRAY_MAP(kept_map, struct kept_page, 0);
EVENT_MAP(piece_events);
EVENT_MAP(counter_events);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 << 10);
} doorbell SEC(".maps");

static __always_inline void *lookup(void *map, uint32_t key)
{
	return bpf_map_lookup_elem(map, &key);
}
