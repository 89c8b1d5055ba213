#include "pmu/cost/patches.h"

static bool read_info(const struct kernel *kernel, int descriptor, struct patched_info *info)
{
	*info = (struct patched_info){0};
	return descriptor >= 0 &&
	       kernel->control(descriptor, PATCHED_IOC_OVERHEAD, (uintptr_t)info) == 0;
}

bool patches_detect(const struct kernel *kernel)
{
	struct perf_event_attr attr = kernel_idle_event();
	attr.disabled = 1;
	patched_attr_set(&attr, PATCHED_ATTR_ALL);
	const int descriptor = kernel_open(kernel, &attr, 0, -1, -1, 0);
	if (descriptor < 0)
		return false;

	const uint32_t needed = PATCHED_HAS_TOTALS | PATCHED_HAS_LOST_TIMES;
	struct patched_info info;
	const bool present = read_info(kernel, descriptor, &info) && info.magic == PATCHED_MAGIC &&
			     info.version == PATCHED_VERSION && (info.features & needed) == needed;
	kernel->close(descriptor);
	return present;
}

void patches_opt_in(struct column *column)
{
	/* A software counter writes no samples and never waits for its turn on a PMU. */
	if (column->role == COLUMN_SAMPLER || column->role == COLUMN_TRACKER ||
	    column->attr.type != PERF_TYPE_SOFTWARE)
		patched_attr_set(&column->attr, PATCHED_ATTR_ALL);
}

void patches_add_cost(struct cost_record *sum, const struct cost_record *more, bool alongside)
{
	for (size_t part = 0; part < COST_PART_COUNT; part++) {
		/* Events share the time of a rotation, but each one counts it. */
		sum->count[part] = alongside && part == COST_MULTIPLEXING
					   ? MAX(sum->count[part], more->count[part])
					   : sum->count[part] + more->count[part];
		sum->ns[part] += more->ns[part];
	}
}

void patches_add_event_cost(const struct kernel *kernel, int descriptor, struct cost_record *sum)
{
	static const enum patched_cost_kind KINDS[] = {
		[COST_SAMPLING] = PATCHED_COST_SAMPLING,
		[COST_SIDE_BAND] = PATCHED_COST_SIDE_BAND,
		[COST_MULTIPLEXING] = PATCHED_COST_MULTIPLEXING,
	};
	struct patched_info info;
	if (!read_info(kernel, descriptor, &info))
		return;
	for (size_t part = 0; part < COUNT_OF(KINDS); part++) {
		sum->count[part] += info.total[KINDS[part]].count;
		sum->ns[part] += info.total[KINDS[part]].time_ns;
	}
	sum->ns[COST_SAMPLING] += info.total[PATCHED_COST_DRIVER].time_ns;
}

static void add_column_cost(const struct attachment *attachment, size_t column,
			    struct cost_record *sum)
{
	for (size_t row = 0; row < attachment->rows.count; row++)
		patches_add_event_cost(attachment->kernel,
				       attachment_cell(attachment, row, column)->descriptor, sum);
}

struct cost_record patches_read_cost(const struct attachment *attachment)
{
	/* An event's columns are on different CPUs, so no rotation is in two of them. The side
	 * band may share a counter's number, and is never rotated. */
	ARRAY(struct cost_record) by_number = {0};
	ARRAY_EACH(column, &attachment->columns) {
		while (by_number.count <= column->number)
			ARRAY_PUSH(&by_number, (struct cost_record){0});
		if (patched_attr_flags(&column->attr) & PATCHED_ATTR_OVERHEAD)
			add_column_cost(attachment, (size_t)(column - attachment->columns.items),
					&by_number.items[column->number]);
	}
	struct cost_record sum = {.from_kernel = true};
	ARRAY_EACH(cost, &by_number)
		patches_add_cost(&sum, cost, true);
	ARRAY_FREE(&by_number);
	return sum;
}

struct loss_record patches_read_untold_loss(const struct attachment *attachment, int cpu)
{
	/* Any event that writes to the ring can answer for it. */
	for (size_t index = 0; attachment->rows.count && index < attachment->columns.count;
	     index++) {
		const struct column *column = &attachment->columns.items[index];
		struct patched_info info;
		if (column->cpu == cpu && column->output >= 0 &&
		    read_info(attachment->kernel, attachment_cell(attachment, 0, index)->descriptor,
			      &info))
			return (struct loss_record){LOSS_RING, info.lost, info.lost_first_ns,
						    info.lost_last_ns, true};
	}
	return (struct loss_record){0};
}
