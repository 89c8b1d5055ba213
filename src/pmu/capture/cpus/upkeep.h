/* Gives each CPU its events: at the start, when the target reaches it, and when it comes online. */
#pragma once

#include "pmu/capture/cpus/state.h"

/* A CPU that has just gone offline is no failure. */
bool upkeep_explain(const struct cpu_capture *self, int cpu, int cause, struct error *error);

bool upkeep_sample_on(struct cpu_capture *self, const struct ring *ring, struct error *error);

void upkeep_count_lost(struct capture *capture, struct buffer_losses *buffer, bool stopped);

/* With no task to follow, nothing rings the doorbell. But a CPU without events is silent. */
void upkeep_check_silent_cpus(struct cpu_capture *self);

void upkeep_answer_doorbell(struct cpu_capture *self);
