/* What the checks behind the findings share. */
#pragma once

#include "core/query/findings/findings.h"
#include "core/query/summary.h"

/* With fewer samples than this, a share can be ten points out. */
enum {
	ENOUGH_SAMPLES = 100
};

struct inquiry {
	struct queries *queries;
	const struct profile *profile;
	const struct selection *selection;
	struct summary summary;
	struct findings *findings;
};

/* Adds a finding whose sentences the caller fills in. The pointer lasts until the next. */
struct finding *inquiry_find(struct inquiry *inquiry, enum finding_kind kind, double percent);

/* The checks on the target, and those on the profile itself. */
void inquire_into_target(struct inquiry *inquiry);
void inquire_into_trust(struct inquiry *inquiry);

void inquiry_warn(struct inquiry *inquiry, bool covered, const char *text);
