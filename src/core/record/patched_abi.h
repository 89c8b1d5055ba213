/* The user-space view of the kernel patches in kernel/. kernel/README.md describes the ABI.
 *
 * Nothing here may reach a recording: perf refuses an attr with unknown bits and stops at an
 * unknown record type. It needs no library, so that the guest's ABI tests can include it. */
#ifndef PTOP_CORE_RECORD_PATCHED_ABI_H
#define PTOP_CORE_RECORD_PATCHED_ABI_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>

#include "core/record/perf_abi.h"

/* Bits of the attr's flag word. Stock kernels refuse both with EINVAL. */
#define PATCHED_ATTR_OVERHEAD (UINT64_C(1) << 63)
#define PATCHED_ATTR_LOST_TIMES (UINT64_C(1) << 62)
#define PATCHED_ATTR_ALL (PATCHED_ATTR_OVERHEAD | PATCHED_ATTR_LOST_TIMES)

#define PATCHED_MAGIC UINT64_C(0x6461656872766f70)
#define PATCHED_VERSION 1

enum patched_feature {
	PATCHED_HAS_TOTALS = 1 << 0,
	PATCHED_HAS_LOST_TIMES = 1 << 1,
	PATCHED_HAS_EXIT_READ = 1 << 2,
};

enum patched_cost_kind {
	PATCHED_COST_SAMPLING,     /* Counts the samples written or lost. */
	PATCHED_COST_SIDE_BAND,    /* Counts mmap, comm, task, switch and like records. */
	PATCHED_COST_MULTIPLEXING, /* Each event counts a rotation; they share its time. */
	PATCHED_COST_DRIVER,       /* What the PMU driver reports when the event stops. */
	PATCHED_COST_KINDS,
};

struct patched_cost {
	uint64_t count;
	uint64_t time_ns;
};

/* What PATCHED_IOC_OVERHEAD returns for an event that set PATCHED_ATTR_OVERHEAD. */
struct patched_info {
	uint64_t magic;
	uint32_t version;
	uint32_t features;
	/* Since the event was opened, inherited children included. */
	struct patched_cost total[PATCHED_COST_KINDS];
	/* Loss in the event's ring that no LOST record has told yet; times in the event's clock. */
	uint64_t lost;
	uint64_t lost_first_ns;
	uint64_t lost_last_ns;
	uint64_t reserved[3];
};

#define PATCHED_IOC_OVERHEAD _IOR('$', 127, struct patched_info)

/* The cost since the last such record, written on disable and exit. sample_id follows. It repeats
 * what the ioctl counts, so a reader uses one or the other. */
#define PATCHED_RECORD_OVERHEAD 63

struct patched_overhead_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t time_ns;
	struct patched_cost cost[PATCHED_COST_KINDS];
};

/* In the header's `misc`, marks a PERF_RECORD_LOST that has this layout. sample_id follows. */
#define PATCHED_MISC_LOST_TIMES (1U << 13)

struct patched_lost_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t lost;
	uint64_t first_ns;
	uint64_t last_ns;
};

/* The flag word is a run of bit fields with no name of its own. Both architectures that ptop
 * supports lay them out from the lowest bit. */
#define PATCHED_ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t))

static inline uint64_t patched_attr_flags(const struct perf_event_attr *attr)
{
	uint64_t flags;
	memcpy(&flags, (const char *)attr + PATCHED_ATTR_FLAGS_OFFSET, sizeof(flags));
	return flags;
}

/* Makes `bits` the only PATCHED_ATTR_* bits of `attr`; 0 leaves an attr that stock tools accept. */
static inline void patched_attr_set(struct perf_event_attr *attr, uint64_t bits)
{
	const uint64_t flags = (patched_attr_flags(attr) & ~PATCHED_ATTR_ALL) | bits;
	memcpy((char *)attr + PATCHED_ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}

#endif
