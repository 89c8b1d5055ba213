#include "pmu/capture/cpus/totals.h"

/* Every member from `departures` on is a total of 64 bits. */
static struct filter_cpu sum_cpus(const struct filter *filter)
{
	struct filter_cpu sum = {0};
	uint64_t totals[sizeof sum / sizeof(uint64_t)] = {0};
	for (uint32_t cpu = 0; cpu < filter->cpu_count; cpu++) {
		const volatile uint64_t *words = (const volatile void *)&filter->cpus[cpu];
		for (size_t index = offsetof(struct filter_cpu, departures) / sizeof *words;
		     index < COUNT_OF(totals); index++)
			totals[index] += words[index];
	}
	memcpy(&sum, totals, sizeof sum);
	return sum;
}

void totals_read_counters(const struct filter *filter, const struct usage *usage,
			  struct read_record readings[COUNTER_COUNT])
{
	for (uint32_t cpu = 0; cpu < filter->cpu_count; cpu++)
		if (filter->cpus[cpu].occupant.tid)
			filter_settle(filter, (int)cpu);
	const struct filter_cpu sum = sum_cpus(filter);
	readings[COUNTER_TASK_CLOCK].value = sum.spent.clock_ns;
	/* The program misses those after an unseen arrival, and /proc those of unreaped children.
	 */
	readings[COUNTER_PAGE_FAULTS].value =
		MAX(sum.faults, usage->known ? usage->total[USAGE_FAULTS] : 0);
	readings[COUNTER_CONTEXT_SWITCHES].value = sum.departures;
}

static uint64_t run_ns(const struct filter *filter, const struct filter_timing *timing)
{
	return timing->timed_runs && filter->call_ns != UNKNOWN
		       ? filter->call_ns + timing->timed_ns / timing->timed_runs
		       : UNKNOWN;
}

/* The kernel writes a record at a birth and at an exit, each about as dear as the program. */
static uint64_t birth_ns(const struct filter *filter, const struct filter_timing *births)
{
	const uint64_t ns = run_ns(filter, births);
	return ns == UNKNOWN ? UNKNOWN : 3 * ns;
}

void totals_update_costs(const struct filter *filter, const struct capture_request *request)
{
	const struct filter_cpu sum = sum_cpus(filter);
	struct unit_cost *operations = request->unit_costs->operations;
	request->intake->counts.copy_ns = sum.copy_ns;
	request->intake->counts.switch_hooks = sum.own_switches.runs;
	operations[OPERATION_SWITCH].ns = run_ns(filter, &sum.own_switches);
	operations[OPERATION_BIRTH].ns = birth_ns(filter, &sum.own_births);
}

static void add_cost(uint64_t *sum_ns, uint64_t count, uint64_t unit_ns)
{
	if (count)
		*sum_ns = *sum_ns == UNKNOWN || unit_ns == UNKNOWN ? UNKNOWN
								   : *sum_ns + count * unit_ns;
}

static uint64_t cost_of_other_samples_ns(const struct filter_cpu *sum,
					 const struct unit_costs *units)
{
	uint64_t ns = 0;
	for (size_t slot = 0; slot < MIN(units->samples.count, FILTER_EVENT_SLOTS); slot++)
		add_cost(&ns, sum->other_samples[slot], units->samples.items[slot].whole.ns);
	return ns;
}

uint64_t totals_cost_to_others_ns(const struct filter *filter, const struct occupancy *occupancy,
				  struct unit_costs *units, bool last)
{
	const struct filter_cpu sum = sum_cpus(filter);
	/* A target that sleeps has given no reason to measure a sample. */
	if (cost_of_other_samples_ns(&sum, units) == UNKNOWN) {
		unit_costs_update(units);
		if (last)
			unit_costs_wait(units);
	}
	uint64_t ns = cost_of_other_samples_ns(&sum, units);
	add_cost(&ns, sum.other_switches, filter->call_ns);
	add_cost(&ns, sum.other_births.runs, birth_ns(filter, &sum.other_births));
	add_cost(&ns, occupancy->other_mappings, units->operations[OPERATION_MAPPING].ns);
	return ns;
}

void totals_keep_own_cost(const struct filter *filter, const struct occupancy *occupancy,
			  struct cost_record *cost)
{
	const struct filter_cpu sum = sum_cpus(filter);
	/* The kernel counts only the samples that were kept. Only those have a stack copy. */
	const uint64_t kept = cost->count[COST_SAMPLING];
	const uint64_t copy_ns = MIN(sum.copy_ns, cost->ns[COST_SAMPLING]);
	cost->ns[COST_SAMPLING] = copy_ns + units_scale(cost->ns[COST_SAMPLING] - copy_ns, kept,
							MAX(kept + sum.dropped_samples, 1));
	const uint64_t records = cost->count[COST_SIDE_BAND];
	const uint64_t own = records - MIN(records, occupancy->other_records);
	cost->ns[COST_SIDE_BAND] = units_scale(cost->ns[COST_SIDE_BAND], own, MAX(records, 1));
	/* It does not see the notes. */
	cost->count[COST_SIDE_BAND] = MAX(own, occupancy->intake->counts.side_band_records);
}
