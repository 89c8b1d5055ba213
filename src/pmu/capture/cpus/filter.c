#include "pmu/capture/cpus/filter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "core/base/log.h"
#include "filter.bpf.o.h"
#include "pmu/cost/stopwatch.h"

enum {
	/* A twentieth of a second of the fastest switching. */
	MOST_NOTES_PER_CPU = 1 << 15,
	FEWEST_NOTES_PER_CPU = 1 << 13,
	MOST_NOTES = 1 << 20,
	/* The outer pages of each CPU's last stack copy, to compare the next one with. */
	MOST_KEPT_PAGES = 4096,
	FEWEST_KEPT_PAGES_PER_CPU = 16,
};

static const char *const EVENT_MAPS[SLOT_COUNT] = {"piece_events", "counter_events"};

/* A refusal by the verifier comes as one long text, which -v shows. */
__attribute__((format(printf, 2, 0))) static int log_libbpf(enum libbpf_print_level level,
							    const char *format, va_list arguments)
{
	AUTO_FREE char *text = NULL;
	if (level == LIBBPF_DEBUG || !log_enabled() || vasprintf(&text, format, arguments) < 0)
		return 0;
	char *rest = NULL;
	for (const char *line = strtok_r(text, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		log_line("%s", line);
	return 0;
}

static struct bpf_map *map_named(const struct filter *filter, const char *name)
{
	return bpf_object__find_map_by_name(filter->object, name);
}

static struct bpf_program *program_named(const struct filter *filter, const char *name)
{
	return bpf_object__find_program_by_name(filter->object, name);
}

static void *share(const struct filter *filter, const char *name, size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(map_named(filter, name)), 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static int ignore_ring(void *context, void *data, size_t size)
{
	(void)context;
	(void)data;
	(void)size;
	return 0;
}

static size_t notes_bytes(const struct filter *filter)
{
	return (size_t)filter->cpu_count * filter->notes_per_cpu * sizeof *filter->notes;
}

static uint32_t kept_pages_per_cpu(const struct filter *filter)
{
	return MIN(MAX(MOST_KEPT_PAGES / filter->cpu_count, FEWEST_KEPT_PAGES_PER_CPU),
		   FILTER_STACK_LIMIT_BYTES / FILTER_PAGE_BYTES);
}

static bool load(struct filter *filter, enum target_kind kind)
{
	const int cpu_count = libbpf_num_possible_cpus();
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "ptop");
	filter->object = bpf_object__open_mem(FILTER_OBJECT, sizeof FILTER_OBJECT - 1, &options);
	if (cpu_count < 0 || !filter->object)
		return false;
	filter->cpu_count = (uint32_t)cpu_count;
	filter->notes_per_cpu = kind == TARGET_CPUS ? FEWEST_NOTES_PER_CPU : MOST_NOTES_PER_CPU;
	while (filter->notes_per_cpu > FEWEST_NOTES_PER_CPU &&
	       filter->notes_per_cpu * filter->cpu_count > MOST_NOTES)
		filter->notes_per_cpu /= 2;
	bpf_map__set_max_entries(map_named(filter, "note_map"),
				 filter->cpu_count * filter->notes_per_cpu);
	bpf_map__set_max_entries(map_named(filter, "cpu_map"), filter->cpu_count);
	bpf_map__set_max_entries(map_named(filter, "scratch_map"), filter->cpu_count);
	bpf_map__set_max_entries(map_named(filter, "kept_map"),
				 filter->cpu_count * kept_pages_per_cpu(filter));
	bpf_map__set_max_entries(map_named(filter, EVENT_MAPS[SLOT_COUNTERS]),
				 filter->cpu_count * FILTER_HARDWARE_COUNTERS);
	bpf_program__set_autoload(program_named(filter, "on_switch"), kind != TARGET_CPUS);
	bpf_program__set_autoload(program_named(filter, "on_birth"), kind != TARGET_CPUS);
	bpf_program__set_autoload(program_named(filter, "on_rename"), kind != TARGET_CPUS);
	return bpf_object__load(filter->object) == 0;
}

static bool connect_to_programs(struct filter *filter)
{
	for (size_t slot = 0; slot < SLOT_COUNT; slot++)
		filter->event_maps[slot] = bpf_map__fd(map_named(filter, EVENT_MAPS[slot]));
	filter->sample_program = bpf_program__fd(program_named(filter, "on_sample"));
	filter->request_program = bpf_program__fd(program_named(filter, "on_request"));
	filter->doorbell_descriptor = bpf_map__fd(map_named(filter, "doorbell"));
	filter->doorbell = ring_buffer__new(filter->doorbell_descriptor, ignore_ring, NULL, NULL);
	filter->settings = share(filter, "settings_map", sizeof *filter->settings);
	filter->cpus = share(filter, "cpu_map", filter->cpu_count * sizeof *filter->cpus);
	filter->notes = share(filter, "note_map", notes_bytes(filter));
	if (!filter->doorbell || !filter->settings || !filter->cpus || !filter->notes)
		return false;
	filter->settings->notes_per_cpu = filter->notes_per_cpu;
	filter->settings->kept_pages_per_cpu = kept_pages_per_cpu(filter);
	if (filter_settle(filter, sched_getcpu()) == CPU_OFFLINE)
		return false;
	const uint64_t plain_rename_ns = stopwatch_rename_ns();
	struct bpf_program *program = NULL;
	while ((program = bpf_object__next_program(filter->object, program)))
		if (bpf_program__autoload(program) &&
		    bpf_program__type(program) == BPF_PROG_TYPE_TRACING &&
		    !ARRAY_PUSH(&filter->links, bpf_program__attach(program)))
			return false;
	filter->call_ns = stopwatch_added_ns(stopwatch_rename_ns(), plain_rename_ns);
	return true;
}

bool filter_load(struct filter *filter, enum target_kind kind, struct error *error)
{
	libbpf_set_print(log_libbpf);
	if (load(filter, kind) && connect_to_programs(filter))
		return true;
	if (errno == EPERM)
		return error_set(error,
				 "loading BPF programs is not allowed. That takes root, or "
				 "CAP_BPF and CAP_PERFMON, and a kernel that is not locked down.");
	if (errno == EMFILE || errno == ENFILE)
		return error_set(error, "descriptors ran out. Raise `ulimit -n`.");
	return error_set(error,
			 "the kernel refused the BPF program (%s). It needs Linux 5.18 or later "
			 "with the BPF JIT on; -v shows the verifier's log.",
			 kernel_error_name(errno));
}

void filter_detach(struct filter *filter)
{
	ARRAY_EACH(link, &filter->links)
		bpf_link__destroy(*link);
	ARRAY_FREE(&filter->links);
}

void filter_unload(struct filter *filter)
{
	filter_detach(filter);
	if (filter->settings)
		munmap(filter->settings, sizeof *filter->settings);
	if (filter->cpus)
		munmap(filter->cpus, filter->cpu_count * sizeof *filter->cpus);
	if (filter->notes)
		munmap(filter->notes, notes_bytes(filter));
	ring_buffer__free(filter->doorbell);
	bpf_object__close(filter->object);
	*filter = (struct filter){0};
}

bool filter_set_event(const struct filter *filter, enum filter_slot slot, uint32_t key,
		      int descriptor)
{
	const int map = filter->event_maps[slot];
	return !(descriptor < 0 ? bpf_map_delete_elem(map, &key)
				: bpf_map_update_elem(map, &key, &descriptor, BPF_ANY));
}

int filter_guard_sampler(const struct filter *filter, int sampler, uint64_t cookie)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	const int link = bpf_link_create(filter->sample_program, sampler, BPF_PERF_EVENT, &options);
	return MAX(link, -1);
}

enum cpu_condition filter_settle(const struct filter *filter, int cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (uint32_t)cpu);
	if (bpf_prog_test_run_opts(filter->request_program, &run) != 0)
		return CPU_OFFLINE;
	return run.retval ? CPU_WITH_EVENTS : CPU_WITHOUT_EVENTS;
}

bool filter_answer_doorbell(const struct filter *filter)
{
	return ring_buffer__consume(filter->doorbell) > 0;
}

bool filter_next_note(const struct filter *filter, int cpu, uint64_t until_ns, uint32_t *read,
		      struct filter_note *note)
{
	const uint32_t room = filter->notes_per_cpu;
	const struct filter_note *slot =
		&filter->notes[(uint32_t)cpu * room + (*read & (room - 1))];
	if (__atomic_load_n(&slot->seal, __ATOMIC_ACQUIRE) != *read + 1 || slot->time_ns > until_ns)
		return false;
	*note = *slot;
	++*read;
	return true;
}

void filter_release_notes(const struct filter *filter, int cpu, uint32_t read)
{
	__atomic_store_n(&filter->cpus[cpu].notes_read, read, __ATOMIC_RELEASE);
}

bool filter_set_member(const struct filter *filter, pid_t pid, bool member)
{
	uint64_t *word = &filter->settings->members[(uint32_t)pid % FILTER_PID_LIMIT / 64];
	const uint64_t bit = UINT64_C(1) << (uint32_t)pid % 64;
	return bit & (member ? __atomic_fetch_or(word, bit, __ATOMIC_SEQ_CST)
			     : __atomic_fetch_and(word, ~bit, __ATOMIC_SEQ_CST));
}
