/* Finds the closest form of an event that the kernel accepts. It tries each form on ptop itself, or
 * on a CPU, so the result does not depend on the target's threads, which may exit meanwhile. */
#pragma once

#include "core/base/intern.h"
#include "core/record/queue.h"
#include "pmu/events/event.h"

struct negotiation {
	const struct kernel *kernel;
	pid_t tid; /* 0 for a task's events, -1 for a CPU's. */
	cpu_set_t cpus;
	bool needs_code_page_size; /* --code-page-size was given. */
	struct text_pool *texts;   /* Keeps the texts of the steps. */
	struct queue *notices;     /* May be NULL. */
};

/* Opens the event once for each encoding, in a group with `leader` unless that is NULL, and closes
 * it again. Returns 0 or the kernel's refusal. It changes nothing, except that an encoding which
 * its kind of core lacks is removed, as long as another opens. */
int negotiate_try(const struct negotiation *negotiation, struct event *event,
		  const struct event *leader);

/* Tries and falls back until the event opens. Each refusal is appended to event->steps. */
bool negotiate(const struct negotiation *negotiation, struct event *event,
	       const struct event *leader, struct error *error);

/* Gives up the next thing that could have caused the refusal, and says what it was. NULL when
 * nothing is left. */
const char *fallback_next(const struct negotiation *negotiation, struct event *event, int cause);
