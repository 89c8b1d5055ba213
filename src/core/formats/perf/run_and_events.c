/* Makes the RUN and EVENT records for a file that ptop did not write. */
#include "core/formats/perf/features.h"

/* The registers that perf asks for, which tell the architecture when nothing else does. */
#define REGISTERS_X86_64 UINT64_C(0xff0fff)
#define REGISTERS_AARCH64 UINT64_C(0x1ffffffff)

static const char *const HARDWARE[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};
static const char *const SOFTWARE[] = {
	"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};
static const char *const CACHES[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
				     "iTLB",      "branch",    "node"};
static const char *const CACHE_ACCESSES[][2] = {
	{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static void append_base_name(struct buffer *name, const struct perf_event_attr *attr)
{
	/* On a hybrid CPU the upper half picks the kind of core. */
	const uint32_t config = (uint32_t)attr->config;
	const uint32_t cache = config & 0xff;
	const uint32_t access = config >> 8 & 0xff;
	const uint32_t missed = config >> 16;
	if (attr->type == PERF_TYPE_HARDWARE && config < COUNT_OF(HARDWARE))
		buffer_append_text(name, HARDWARE[config]);
	else if (attr->type == PERF_TYPE_SOFTWARE && config < COUNT_OF(SOFTWARE))
		buffer_append_text(name, SOFTWARE[config]);
	else if (attr->type == PERF_TYPE_HW_CACHE && cache < COUNT_OF(CACHES) &&
		 access < COUNT_OF(CACHE_ACCESSES) && missed <= 1)
		buffer_format(name, "%s-%s", CACHES[cache], CACHE_ACCESSES[access][missed]);
	else if (attr->type == PERF_TYPE_RAW)
		buffer_format(name, "r%llx", attr->config);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		buffer_format(name, "tracepoint-%llu", attr->config);
	else
		buffer_format(name, "pmu%u/config=0x%llx/", attr->type, attr->config);
}

const char *features_event_name(struct perf_features *features, uint32_t event)
{
	if (event < features->event_names.count && features->event_names.items[event])
		return features->event_names.items[event];
	const struct perf_event_attr *attr = &features->format.attrs.items[event];
	CLEANUP(buffer_deinit) struct buffer name = {0};
	append_base_name(&name, attr);
	const char *side = attr->exclude_kernel ? "u" : attr->exclude_user ? "k" : "";
	if (*side || attr->precise_ip)
		buffer_format(&name, ":%s%.*s", side, (int)attr->precise_ip, "ppp");
	return intern_text(&features->texts, buffer_text(&name));
}

static enum call_graph call_graph_of(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return CALL_GRAPH_DWARF;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return CALL_GRAPH_LBR;
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN ? CALL_GRAPH_FP : CALL_GRAPH_NONE;
}

struct record features_describe_event(struct perf_features *features, uint32_t event)
{
	const struct perf_event_attr *attr = &features->format.attrs.items[event];
	const char *name = features_event_name(features, event);
	struct record record = record_of(RECORD_EVENT, 0);
	record.event = event;
	record.description = (struct event_record){
		.name = name,
		.requested = name,
		.kind = event_kind_of(attr, name),
		.attr = *attr,
		.call_graph = call_graph_of(attr),
		.pmu = map_pointer(map_get(&features->pmu_of_type, wire_pmu_type(attr)))};
	return record;
}

struct record features_describe_run(const struct perf_features *features)
{
	struct record record = record_of(RECORD_RUN, 0);
	struct run_record *run = &record.run;
	*run = features->run;
	for (size_t event = 0; event < features->format.attrs.count; event++) {
		const struct perf_event_attr *attr = &features->format.attrs.items[event];
		run->timed |= (attr->sample_type & PERF_SAMPLE_TIME) != 0;
		run->has_switches |= attr->context_switch;
		if (run->architecture == ARCH_UNKNOWN && attr->sample_regs_user == REGISTERS_X86_64)
			run->architecture = ARCH_X86_64;
		if (run->architecture == ARCH_UNKNOWN &&
		    (attr->sample_regs_user & REGISTERS_AARCH64) == REGISTERS_AARCH64)
			run->architecture = ARCH_AARCH64;
	}
	/* The file has no page sizes. Only on x86-64 are they always the same. */
	if (run->architecture == ARCH_X86_64) {
		run->page_bytes = 4 * KIB;
		run->huge_page_bytes = 2 * MIB;
	}
	return record;
}
