#include "pmu/cost/patches.h"

#include "core/base/memory.h"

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

bool patches_read_pending_loss(const struct kernel *kernel, int descriptor,
			       struct loss_record *loss)
{
	struct patched_info info;
	const bool answered = read_info(kernel, descriptor, &info);
	*loss = (struct loss_record){LOSS_RING, info.lost, info.lost_first_ns, info.lost_last_ns,
				     true};
	return answered;
}
