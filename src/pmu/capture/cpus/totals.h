/* What the BPF programs have added up on the CPUs: the target's counters, and what they cost. */
#pragma once

#include "pmu/capture/capture.h"
#include "pmu/capture/cpus/filter.h"
#include "pmu/capture/cpus/occupant.h"

/* The software counters. It brings the hardware counters of each CPU up to date too. */
void totals_read_counters(const struct filter *filter, const struct usage *usage,
			  struct read_record readings[COUNTER_COUNT]);

/* Brings the time spent on stack copies, and the unit costs of switches and births, up to date. */
void totals_update_costs(const struct filter *filter, const struct capture_request *request);

/* An estimate of the time that other programs have lost, or UNKNOWN. */
uint64_t totals_cost_to_others_ns(const struct filter *filter, const struct occupancy *occupancy,
				  struct unit_costs *units, bool last);

/* A patched kernel times its handlers whoever runs. This takes the part of others out of `cost`. */
void totals_keep_own_cost(const struct filter *filter, const struct occupancy *occupancy,
			  struct cost_record *cost);
