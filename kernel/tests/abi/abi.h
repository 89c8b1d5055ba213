/* What the ABI tests share. They run as root in a guest with two CPUs, one case a process. */
#ifndef PTOP_KERNEL_ABI_H
#define PTOP_KERNEL_ABI_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/record/patched_abi.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct abi_case {
	const char *name;
	void (*run)(void);
};

/* Each list ends with a NULL name. */
extern const struct abi_case OVERHEAD_CASES[], LOST_CASES[], READ_CASES[], BPF_CASES[];

/* A failed check ends the process with status 1. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define COMPARE(left, operator, right)                                                             \
	do {                                                                                       \
		const uint64_t left_value = (uint64_t)(left);                                      \
		const uint64_t right_value = (uint64_t)(right);                                    \
		if (!(left_value operator right_value))                                            \
			compare_failed(__FILE__, __LINE__, #left " " #operator" " #right,          \
				       left_value, right_value);                                   \
	} while (0)

_Noreturn void check_failed(const char *file, int line, const char *text);
_Noreturn void compare_failed(const char *file, int line, const char *text, uint64_t left,
			      uint64_t right);

/* The end of every record but a sample, given the sample_type of event_attr(). */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time_ns;
	uint32_t cpu, reserved;
};

/* An event with a ring of its own. */
struct event {
	int fd;
	struct perf_event_mmap_page *page;
};

/* What a ring held. `logged` sums the overhead records. */
struct tally {
	uint64_t samples, side_band, lost, overhead_records;
	struct patched_cost logged[PATCHED_COST_KINDS];
	struct patched_overhead_record last_overhead;
	struct sample_id last_overhead_id;
};

/* A disabled software event on CLOCK_MONOTONIC. A read() gives its value and its lost count. */
struct perf_event_attr event_attr(uint64_t config, uint64_t period, uint64_t patched_bits);
int event_open_fd(const struct perf_event_attr *attr, pid_t pid, int cpu, int group);
struct event event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, size_t ring_pages);
void event_control(const struct event *event, unsigned long request, unsigned long argument);
void event_enable(const struct event *event);
void event_disable(const struct event *event);
uint64_t event_lost(const struct event *event);
struct patched_info event_info(const struct event *event);
/* Consumes one record; NULL if the ring is empty. The next call overwrites it. */
const struct perf_event_header *event_next(const struct event *event);
/* Empties the ring, adding to `tally`. */
void event_drain(const struct event *event, struct tally *tally);
struct sample_id record_id(const struct perf_event_header *record);

uint64_t now_ns(void);
void move_to_cpu(int cpu);
/* Causes exactly `count` page faults, always at the same addresses. At most 4096. */
void cause_faults(size_t count);
/* Runs until `event`, which accounts its overhead, has taken `count` more samples. */
void spin_for_samples(const struct event *event, uint64_t count);

/* A child that stops itself, and runs `work` and exits once it is continued. */
pid_t child_start(void (*work)(void));
/* Continues the child until it stops itself again. */
void child_step(pid_t child);
/* Continues the child until it exits. */
void child_finish(pid_t child);

#endif
