/* What an event's samples mean: its role and its unit. A source decides both when it describes the
 * event. Everything after it reads the traits below, and never the event's name or encoding. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/record/perf_abi.h"

/* Recordings hold the values of both enums, so new ones go at the end. */
enum event_role {
	ROLE_UNKNOWN,
	ROLE_COUNTER,     /* One of the generic hardware counters, such as cycles. */
	ROLE_PMU_EVENT,   /* Any other event of the core PMU. It may be a memory access. */
	ROLE_TIMER,       /* cpu-clock and task-clock. */
	ROLE_WAIT,        /* A thread leaves its CPU. The period is how long it stays blocked. */
	ROLE_FAULT_BEGIN, /* A page fault, sampled before its page exists. */
	ROLE_FAULT_END,
	ROLE_KERNEL_EVENT, /* Any other software event, or a tracepoint. */
	ROLE_BREAKPOINT,
	ROLE_IMPORTED,  /* Stacks with counts, as in folded text. */
	ROLE_OTHER_PMU, /* An event of a PMU with a type of its own, such as ibs_op. */
	ROLE_COUNT
};

/* What an event's periods count. */
enum event_unit {
	UNIT_UNKNOWN,
	UNIT_EVENTS,
	UNIT_NS,
	UNIT_CYCLES,
	UNIT_COUNT
};

struct event_kind {
	enum event_role role;
	enum event_unit unit;
};

struct role_traits {
	bool cpu_time; /* Periods add up to the time that threads ran. */
	bool waits;    /* Periods add up to the time that threads were blocked. */
	/* Every occurrence is sampled, with a period that says how large it was. So the event has
	 * no rate and no sampling error, and its totals are shown in its unit, followed by this
	 * word: "1.2 s blocked". NULL for an event whose totals are shown as samples. */
	const char *total_word;
	bool hardware;        /* A PMU raises it, so precise_ip can have an effect. */
	bool precise_unasked; /* A sample that is marked exact is precise without precise_ip. */
	bool skids; /* Unless a sample is precise, its address is past the one that caused it. */
	bool data_addresses; /* Other events accept PERF_SAMPLE_ADDR too, and report 0. */
	bool first_touches;  /* Data addresses show where memory is first touched, not its use. */
	bool imported;       /* It has no rate and no real addresses, and its name says nothing. */

	/* Words for people. Each is NULL where the usual ones fit. */
	const char *origin;          /* What raises a sample: "a timer". */
	const char *hottest_heading; /* Over the function that a thread has most weight in. */
	const char *when_empty;      /* Why a range has no samples. */
	const char *pages_note;      /* What limits the Pages view. */
	const char *pprof_type;      /* In place of the event's name. */
};

struct unit_traits {
	const char *name; /* As in JSON. NULL if it is not known. */
	const char *pprof_name;
	struct label (*format)(uint64_t period);
	/* The period that counts 1 in folded output, for an event with a `total_word`. */
	uint64_t folded_step;
};

const struct role_traits *event_role(struct event_kind kind);
const struct unit_traits *event_unit(struct event_kind kind);

/* The kind of one of the kernel's events. */
struct event_kind event_kind_of(const struct perf_event_attr *attr, const char *name);

/* A total in the terms that suit the event: "1 sample", "18,702 samples", "1.2 s blocked". */
struct sentence event_total(struct event_kind kind, uint64_t samples, uint64_t period);
