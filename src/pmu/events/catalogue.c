#include "pmu/events/catalogue.h"

#include "core/base/text.h"

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct catalogue_entry GENERIC[] = {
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

struct catalogue_entry *catalogue_add(struct catalogue *catalogue, const char *name)
{
	const struct catalogue_entry entry = {.name = intern_text(&catalogue->names, name), "", ""};
	ARRAY_PUSH(&catalogue->entries, entry);
	return ARRAY_LAST(&catalogue->entries);
}

void catalogue_deinit(struct catalogue *catalogue)
{
	ARRAY_FREE(&catalogue->entries);
	text_pool_deinit(&catalogue->names);
}

static void add_generic(struct catalogue *catalogue, uint32_t type)
{
	for (size_t index = 0; index < COUNT_OF(GENERIC); index++)
		if (GENERIC[index].type == type)
			ARRAY_PUSH(&catalogue->entries, GENERIC[index]);
}

static void add_caches(struct catalogue *catalogue)
{
	for (size_t cache = 0; cache < COUNT_OF(CACHES); cache++)
		for (size_t operation = 0; operation < COUNT_OF(OUTCOMES); operation++)
			for (size_t miss = 0; miss < 2; miss++) {
				const struct sentence name = sentence_of("%s-%s", CACHES[cache],
									 OUTCOMES[operation][miss]);
				struct catalogue_entry *entry = catalogue_add(catalogue, name.text);
				entry->type = PERF_TYPE_HW_CACHE;
				entry->config = cache | operation << 8 | miss << 16;
			}
}

static void add_pmus(struct catalogue *catalogue, const struct kernel *kernel)
{
	CLEANUP(text_pool_deinit) struct text_pool pmus = sysfs_pmus_with(kernel, ".", "type");
	ARRAY_EACH(pmu, &pmus.texts) {
		CLEANUP(text_pool_deinit)
		struct text_pool events = sysfs_pmu_files(kernel, *pmu, "events");
		/* NAME.scale and NAME.unit describe an event. */
		ARRAY_EACH(event, &events.texts)
			if (!strchr(*event, '.'))
				catalogue_add(catalogue, sentence_of("%s/%s/", *pmu, *event).text);
		if (text_starts_with(*pmu, "ibs_"))
			catalogue_add(catalogue, sentence_of("%s//", *pmu).text);
	}
}

static void add_tracepoints(struct catalogue *catalogue, const struct kernel *kernel)
{
	AUTO_FREE char *folder = sysfs_tracepoint_folder(kernel);
	if (!folder)
		return;
	CLEANUP(text_pool_deinit) struct text_pool systems = sysfs_names_in("%s", folder);
	ARRAY_EACH(system, &systems.texts) {
		CLEANUP(text_pool_deinit)
		struct text_pool events = sysfs_names_in("%s/%s", folder, *system);
		ARRAY_EACH(event, &events.texts)
			if (strcmp(*event, "enable") != 0 && strcmp(*event, "filter") != 0)
				catalogue_add(catalogue,
					      sentence_of("%s:%s", *system, *event).text);
	}
}

void catalogue_add_family(struct catalogue *catalogue, const struct kernel *kernel,
			  enum event_family family)
{
	if (family == FAMILY_CACHE)
		add_caches(catalogue);
	else if (family == FAMILY_PMU)
		add_pmus(catalogue, kernel);
	else if (family == FAMILY_TRACEPOINT)
		add_tracepoints(catalogue, kernel);
	else if (family == FAMILY_VENDOR)
		catalogue_add_vendor(catalogue);
	else
		add_generic(catalogue,
			    family == FAMILY_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE);
}

const struct derived_event *catalogue_find_derived(const char *name)
{
	for (size_t index = 0; index < COUNT_OF(DERIVED); index++)
		if (!strcmp(name, DERIVED[index].name))
			return &DERIVED[index];
	return NULL;
}

bool catalogue_find_generic(const char *name, struct encoding *encoding)
{
	CLEANUP(catalogue_deinit) struct catalogue generic = {0};
	for (enum event_family family = 0; family <= FAMILY_CACHE; family++)
		catalogue_add_family(&generic, NULL, family);
	ARRAY_EACH(entry, &generic.entries)
		if (strcasecmp(name, entry->name) == 0 ||
		    (*entry->alias && strcasecmp(name, entry->alias) == 0)) {
			*encoding = encoding_of(entry->type, entry->config);
			return true;
		}
	return false;
}
