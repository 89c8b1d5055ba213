#include "pmu/events/catalogue.h"

#include <stdio.h>

#include "pmu/events/syntax.h"

#define HARDWARE(config) FAMILY_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) FAMILY_SOFTWARE, PERF_COUNT_SW_##config

static const struct {
	enum event_family family;
	uint64_t config;
	const char *name;
	const char *alias;
	const char *description;
} GENERIC[] = {
	{HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles", "Where the time goes"},
	{HARDWARE(INSTRUCTIONS), "instructions", "", "Instructions retired"},
	{HARDWARE(CACHE_REFERENCES), "cache-references", "", "Accesses to the last cache level"},
	{HARDWARE(CACHE_MISSES), "cache-misses", "", "Misses in the last cache level"},
	{HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "Branches retired"},
	{HARDWARE(BRANCH_MISSES), "branch-misses", "", "Mispredicted branches"},
	{HARDWARE(BUS_CYCLES), "bus-cycles", "", "Cycles of the bus clock"},
	{HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	 "Cycles with nothing to issue"},
	{HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	 "Cycles with nothing to retire"},
	{HARDWARE(REF_CPU_CYCLES), "ref-cycles", "", "Cycles at the nominal frequency"},
	{SOFTWARE(CPU_CLOCK), "cpu-clock", "", "Where the time goes, by a timer"},
	{SOFTWARE(TASK_CLOCK), "task-clock", "", "The same, on each task's own clock"},
	{SOFTWARE(PAGE_FAULTS), "page-faults", "faults", "Page faults, as they begin"},
	{SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", "", "Page faults served from memory"},
	{SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", "", "Page faults that waited for a disk"},
	{SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", "A thread leaves its CPU"},
	{SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations", "A thread changes CPU"},
	{SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", "", "Unaligned accesses put right"},
	{SOFTWARE(EMULATION_FAULTS), "emulation-faults", "", "Instructions emulated"},
	{SOFTWARE(DUMMY), "dummy", "", "Counts nothing"},
};

static const struct derived_event DERIVED[] = {
	{"off-cpu", "context-switches", {ROLE_WAIT, UNIT_NS}},
};

/* In the order of the kernel's numbers. */
static const char *const CACHES[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
				     "iTLB",      "branch",    "node"};
static const char *const OUTCOMES[][2] = {
	{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static void visit_generic(enum event_family family, catalogue_visitor *visit, void *context)
{
	const uint32_t type = family == FAMILY_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
	for (size_t index = 0; index < COUNT_OF(GENERIC); index++)
		if (GENERIC[index].family == family)
			visit(context, &(struct catalogue_entry){family, GENERIC[index].name,
								 GENERIC[index].alias,
								 GENERIC[index].description, type,
								 GENERIC[index].config});
}

static void visit_caches(catalogue_visitor *visit, void *context)
{
	char name[64];
	for (size_t cache = 0; cache < COUNT_OF(CACHES); cache++)
		for (size_t operation = 0; operation < COUNT_OF(OUTCOMES); operation++)
			for (size_t miss = 0; miss < 2; miss++) {
				snprintf(name, sizeof name, "%s-%s", CACHES[cache],
					 OUTCOMES[operation][miss]);
				visit(context, &(struct catalogue_entry){FAMILY_CACHE, name, "", "",
									 PERF_TYPE_HW_CACHE,
									 cache | operation << 8 |
										 miss << 16});
			}
}

static void visit_pmus(const struct kernel *kernel, catalogue_visitor *visit, void *context)
{
	CLEANUP(file_names_deinit) struct file_names pmus = sysfs_pmus(kernel);
	char name[EVENT_NAME_BYTES];
	struct catalogue_entry entry = {FAMILY_PMU, name, "", "", 0, 0};
	ARRAY_EACH(pmu, &pmus) {
		CLEANUP(file_names_deinit)
		struct file_names events = sysfs_pmu_files(kernel, *pmu, "events");
		ARRAY_EACH(event, &events) {
			snprintf(name, sizeof name, "%s/%s/", *pmu, *event);
			/* NAME.scale and NAME.unit describe an event. */
			if (!strchr(*event, '.'))
				visit(context, &entry);
		}
		snprintf(name, sizeof name, "%s//", *pmu);
		if (strncmp(*pmu, "ibs_", 4) == 0)
			visit(context, &entry);
	}
}

static void visit_tracepoints(const struct kernel *kernel, catalogue_visitor *visit, void *context)
{
	AUTO_FREE char *folder = sysfs_tracepoint_folder(kernel);
	if (!folder)
		return;
	CLEANUP(file_names_deinit) struct file_names systems = file_names_in("%s", folder);
	char name[EVENT_NAME_BYTES];
	const struct catalogue_entry entry = {FAMILY_TRACEPOINT,    name, "", "",
					      PERF_TYPE_TRACEPOINT, 0};
	ARRAY_EACH(system, &systems) {
		CLEANUP(file_names_deinit)
		struct file_names events = file_names_in("%s/%s", folder, *system);
		ARRAY_EACH(event, &events) {
			snprintf(name, sizeof name, "%s:%s", *system, *event);
			if (strcmp(*event, "enable") != 0 && strcmp(*event, "filter") != 0)
				visit(context, &entry);
		}
	}
}

void catalogue_visit(const struct kernel *kernel, enum event_family family,
		     catalogue_visitor *visit, void *context)
{
	if (family == FAMILY_CACHE)
		visit_caches(visit, context);
	else if (family == FAMILY_PMU)
		visit_pmus(kernel, visit, context);
	else if (family == FAMILY_TRACEPOINT)
		visit_tracepoints(kernel, visit, context);
	else if (family == FAMILY_VENDOR)
		catalogue_visit_vendor(visit, context);
	else
		visit_generic(family, visit, context);
}

const struct derived_event *catalogue_find_derived(const char *name)
{
	for (size_t index = 0; index < COUNT_OF(DERIVED); index++)
		if (!strcmp(name, DERIVED[index].name))
			return &DERIVED[index];
	return NULL;
}

struct alias_search {
	const char *name;
	struct encoding *encoding;
	bool found;
};

static void match_name(void *context, const struct catalogue_entry *entry)
{
	struct alias_search *search = context;
	if (strcasecmp(search->name, entry->name) == 0 ||
	    (*entry->alias && strcasecmp(search->name, entry->alias) == 0)) {
		*search->encoding = encoding_of(entry->type, entry->config);
		search->found = true;
	}
}

bool catalogue_find_generic(const char *name, struct encoding *encoding)
{
	struct alias_search search = {name, encoding, false};
	visit_generic(FAMILY_HARDWARE, match_name, &search);
	visit_generic(FAMILY_SOFTWARE, match_name, &search);
	visit_caches(match_name, &search);
	return search.found;
}
