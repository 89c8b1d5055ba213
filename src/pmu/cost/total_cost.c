#include "pmu/cost/total_cost.h"

/* The operations are measured only once they may matter, going by these rough costs. */
static const uint64_t ROUGH_NS[OPERATION_COUNT] = {
	[OPERATION_SWITCH] = 10000,
	[OPERATION_HANDOVER] = 1000,
	[OPERATION_BIRTH] = 40000,
	[OPERATION_MAPPING] = 2000,
};
static const uint64_t LEAST_ROUGH_NS = 2 * NS_PER_MS;

enum {
	LEAST_ROUGH_PARTS = 400, /* And at least 1/400 of the target's CPU time. */
	/* A measurement that has failed this often is not likely to succeed. */
	HOPELESS_ROUNDS = 3,
};

void total_cost_deinit(struct total_cost *total)
{
	ARRAY_FREE(&total->samples);
}

/* Brings `sum` up to `count` at the present unit cost, and adds it to *ns. While some of it has no
 * unit cost, *ns becomes UNKNOWN. */
static void add_sum(uint64_t *ns, struct cost_sum *sum, uint64_t count, uint64_t unit_ns)
{
	if (count > sum->count && unit_ns != UNKNOWN)
		*sum = (struct cost_sum){count, sum->ns + (count - sum->count) * unit_ns};
	*ns = *ns == UNKNOWN || count > sum->count ? UNKNOWN : *ns + sum->ns;
}

static bool operations_matter(const struct unit_costs *units, const struct cost_counts *counts)
{
	uint64_t rough_ns = 0;
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++)
		rough_ns += counts->operations[operation] * ROUGH_NS[operation];
	return units->benchmark.run &&
	       rough_ns >= MAX(LEAST_ROUGH_NS, counts->cpu_ns / LEAST_ROUGH_PARTS);
}

static void update_units(const struct total_cost *total, struct unit_costs *units,
			 const struct cost_counts *counts, bool last)
{
	bool needed = false;
	bool missing = false;
	for (size_t number = 0; number < total->samples.count; number++) {
		const bool has_new = counts->samples[number] > total->samples.items[number].count;
		needed |= has_new;
		missing |= has_new && units->samples.items[number].whole.ns == UNKNOWN;
	}
	if (operations_matter(units, counts)) {
		needed = true;
		missing |= units->operations[OPERATION_SWITCH].ns == UNKNOWN;
		if (last)
			unit_costs_wait(units);
		unit_costs_include_operations(units);
	}
	if (last ? missing : needed)
		unit_costs_update(units);
	if (last && missing)
		unit_costs_wait(units);
}

bool total_cost_estimate(struct total_cost *total, struct unit_costs *units,
			 const struct cost_counts *counts, bool last, struct cost_record *estimate)
{
	ARRAY_EXTEND(&total->samples, units->events->count);
	update_units(total, units, counts, last);
	*estimate =
		(struct cost_record){.count = {[COST_SIDE_BAND] = counts->side_band_records,
					       [COST_MULTIPLEXING] = UNKNOWN,
					       [COST_BIRTHS] = counts->operations[OPERATION_BIRTH]},
				     .ns[COST_MULTIPLEXING] = UNKNOWN};
	for (size_t number = 0; number < total->samples.count; number++) {
		estimate->count[COST_SAMPLING] += counts->samples[number];
		add_sum(&estimate->ns[COST_SAMPLING], &total->samples.items[number],
			counts->samples[number], units->samples.items[number].untimed.ns);
	}
	/* A patched kernel times the program with the rest of its handler. */
	if (!units->patched && estimate->ns[COST_SAMPLING] != UNKNOWN)
		estimate->ns[COST_SAMPLING] += counts->copy_ns;
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++)
		add_sum(&estimate->ns[operation == OPERATION_BIRTH ? COST_BIRTHS : COST_SIDE_BAND],
			&total->operations[operation], counts->operations[operation],
			units->operations[operation].ns);
	const bool has_samples = estimate->ns[COST_SAMPLING] != UNKNOWN;
	if (has_samples &&
	    (estimate->ns[COST_SIDE_BAND] != UNKNOWN || !operations_matter(units, counts)))
		return true;
	/* A partial cost is reported only if the rest will not come. */
	return (last || units->rounds > HOPELESS_ROUNDS) && (has_samples || units->patched);
}

void total_cost_add_measured(struct cost_record *estimate, struct cost_record measured)
{
	for (size_t part = 0; part < COST_PART_COUNT; part++) {
		/* A sample's unit cost leaves out what the kernel times. The others include it. */
		const uint64_t ns = estimate->ns[part];
		const uint64_t both_ns = part == COST_SAMPLING ? 0 : MIN(ns, measured.ns[part]);
		measured.estimated_ns[part] = ns == UNKNOWN ? UNKNOWN : ns - both_ns;
		measured.ns[part] += ns == UNKNOWN ? 0 : ns - both_ns;
	}
	measured.count[COST_BIRTHS] = estimate->count[COST_BIRTHS];
	measured.ns[COST_BIRTHS] = estimate->ns[COST_BIRTHS];
	*estimate = measured;
}
