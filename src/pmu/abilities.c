#include "pmu/abilities.h"

#include <errno.h>

#include "pmu/capture/ring_set.h"
#include "pmu/cost/patches.h"
#include "pmu/events/event_set.h"

static const struct recorder_options USUAL = {.target.kind = TARGET_PROCESSES,
					      .call_graph = CALL_GRAPH_DWARF};

/* Chooses events as a recording would. The events are the caller's to free. */
static event_list try_events(const struct kernel *kernel, const struct recorder_options *options)
{
	CLEANUP(text_pool_deinit) struct text_pool texts = {0};
	const struct negotiation negotiation = {
		.kernel = kernel, .cpus = sysfs_online_cpus(kernel), .texts = &texts};
	event_list events = {0};
	struct error ignored;
	if (!event_set_choose(options, &negotiation, &events, &ignored))
		events.count = 0;
	return events;
}

static void probe_events(const struct kernel *kernel, struct abilities *abilities)
{
	AUTO_FREE event_list events = try_events(kernel, &USUAL);
	if (!events.count)
		return;
	const struct perf_event_attr *attr = &events.items[0].attr;
	abilities->samples_cycles = event_is_hardware(events.items);
	ARRAY_EACH(event, &events)
		if (event_is_precise(kernel, event))
			abilities->precision = event->attr.precise_ip;
	abilities->page_sizes = attr->sample_type & PERF_SAMPLE_CODE_PAGE_SIZE;
	abilities->lost_counter = attr->read_format & PERF_FORMAT_LOST;
	abilities->patched = patches_detect(kernel);
	abilities->wanted_ring_bytes =
		ring_set_wanted_bytes(&USUAL, &events, abilities->cpu_count,
				      abilities->filters ? RINGS_UNEVEN : RINGS_EVEN);
	abilities->ring_bytes =
		ring_largest_size(kernel, abilities->cpu_count, abilities->wanted_ring_bytes);
}

static bool has_memory_events(const struct kernel *kernel)
{
	struct recorder_options with_data = USUAL;
	with_data.data_page_size = true;
	AUTO_FREE event_list events = try_events(kernel, &with_data);
	ARRAY_EACH(event, &events)
		if (event->attr.sample_type & PERF_SAMPLE_ADDR)
			return event_is_hardware(event);
	return false;
}

struct abilities abilities_probe(const struct kernel *kernel)
{
	const cpu_set_t cpus = sysfs_online_cpus(kernel);
	CLEANUP(text_pool_deinit) struct text_pool cores = sysfs_core_pmus(kernel);
	AUTO_FREE char *tracepoints = sysfs_tracepoint_folder(kernel);
	struct abilities abilities = {
		.paranoid_level = kernel_setting(kernel, "perf_event_paranoid", 2),
		.core_kinds = cores.texts.count,
		.tracepoints = tracepoints != NULL,
		.kernel_addresses = procfs_kernel_text(&(const char *){NULL}) != 0,
		.most_rate_hz = (uint64_t)kernel_setting(kernel, "perf_event_max_sample_rate", -1),
		.huge_page_bytes = sysfs_huge_page_bytes(kernel),
		.cpu_count = (size_t)CPU_COUNT(&cpus),
	};
	abilities.filters = CPU_CAPTURE.check(kernel, true, &abilities.filter_refusal);
	struct perf_event_attr attr = kernel_idle_event();
	if (!kernel_accepts(kernel, &attr, 0, -1)) {
		abilities.refusal = errno;
		return abilities;
	}
	abilities.whole_cpus = kernel_accepts(kernel, &attr, -1, sysfs_first_cpu(&cpus, &cpus));
	attr.exclude_kernel = 0;
	abilities.kernel_time = kernel_accepts(kernel, &attr, 0, -1);
	attr.exclude_kernel = 1;
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	abilities.counts_cycles = kernel_accepts(kernel, &attr, 0, -1);
	probe_events(kernel, &abilities);
	abilities.memory_events = has_memory_events(kernel);
	return abilities;
}

static bool can_sample(const struct kernel *kernel, const char *name, enum event_family family)
{
	/* Tracepoints are not tried: closing one takes the kernel tens of milliseconds. */
	if (family == FAMILY_TRACEPOINT)
		return true;
	const struct recorder_options options = {.target.kind = TARGET_PROCESSES, .events = name};
	AUTO_FREE event_list events = try_events(kernel, &options);
	/* A timer that stands in for cycles is not cycles. */
	return events.count && (family != FAMILY_HARDWARE || event_is_hardware(events.items));
}

struct catalogue abilities_list_events(const struct kernel *kernel, enum event_family family,
				       const char *filter)
{
	struct catalogue catalogue = {0};
	/* Vendors' names are known from the CPU's model, even where no PMU is passed through. */
	if (family != FAMILY_VENDOR || can_sample(kernel, "cycles", FAMILY_HARDWARE))
		catalogue_add_family(&catalogue, kernel, family);
	ARRAY_KEEP_IF(entry, &catalogue.entries,
		      (strcasestr(entry->name, filter) || strcasestr(entry->alias, filter) ||
		       strcasestr(entry->description, filter)) &&
			      can_sample(kernel, entry->name, family));
	return catalogue;
}
