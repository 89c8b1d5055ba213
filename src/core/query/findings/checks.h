/* What the checks that produce findings and warnings share. Private to this folder. */
#pragma once

#include "core/query/findings/findings.h"
#include "core/query/summary.h"

/* With fewer samples than this, a share can be wrong by ten percentage points. */
enum {
	ENOUGH_SAMPLES = 100
};

struct checks {
	struct queries *queries;
	const struct profile *profile;
	const struct selection *selection;
	struct summary summary;
	struct findings *findings;
};

/* Adds a finding whose sentences the caller fills in. The pointer lasts until the next. */
struct finding *checks_add_finding(struct checks *checks, enum finding_kind kind, double percent);

/* The checks on the target, and those on the profile itself. */
void checks_run_on_target(struct checks *checks);
void checks_run_on_trust(struct checks *checks);

/* `covered` says that a finding repeats the warning. */
PRINTF_LIKE(3) void checks_warn(struct checks *checks, bool covered, const char *format, ...);
