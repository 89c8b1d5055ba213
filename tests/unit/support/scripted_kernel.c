#include "support/scripted_kernel.h"

#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/record/wire.h"
#include "unit.h"

#define PMUS "sys/bus/event_source/devices/"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct script script;
static struct script_event events[SCRIPT_EVENT_LIMIT];
static size_t event_count;
static size_t open_count;
static size_t locked_bytes;
static char root[64];

static bool older_than(unsigned version)
{
	return script.version && script.version < version;
}

static int refuse_features(const struct perf_event_attr *attr)
{
	const uint64_t page_sizes = PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_DATA_PAGE_SIZE;
	const bool too_new =
		(older_than(600) && attr->read_format & PERF_FORMAT_LOST) ||
		(older_than(513) && attr->inherit_thread) || (older_than(512) && attr->build_id) ||
		(older_than(511) && attr->sample_type & page_sizes) || attr->__reserved_1;
	return too_new || (attr->freq && attr->sample_freq > 20000) ? EINVAL : 0;
}

static int refuse_user(const struct perf_event_attr *attr, pid_t tid, unsigned long flags)
{
	const bool kernel = !attr->exclude_kernel || (attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
						      !attr->exclude_callchain_kernel);
	const int level = tid == -1 || flags ? 0 : kernel ? 1 : 2;
	return script.unprivileged && script.paranoid_level > level ? EACCES : 0;
}

static int refuse_ibs(const struct perf_event_attr *attr)
{
	if (attr->precise_ip == 3)
		return EOPNOTSUPP;
	if (attr->type != TYPE_IBS && attr->config != PERF_COUNT_HW_CPU_CYCLES)
		return ENOENT;
	return attr->exclude_kernel || attr->exclude_user || attr->exclude_hv || attr->exclude_guest
		       ? EINVAL
		       : 0;
}

static int refuse_hybrid(const struct perf_event_attr *attr, int cpu)
{
	const bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	const bool small = (generic ? attr->config >> 32 : attr->type) == TYPE_ATOM;
	const bool lacking = small && attr->type == PERF_TYPE_HARDWARE &&
			     (uint32_t)attr->config == PERF_COUNT_HW_BUS_CYCLES;
	return lacking || (cpu >= 0 && small != (cpu >= 2)) ? ENOENT : 0;
}

/* 0 for a generic event that leaves the choice to the kernel. */
static uint32_t pmu_of(const struct perf_event_attr *attr)
{
	const bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	return generic ? (uint32_t)(attr->config >> 32) : attr->type;
}

static int refuse_cluster(const struct perf_event_attr *attr, int cpu)
{
	const uint32_t pmu = pmu_of(attr);
	if (pmu != TYPE_LITTLE && pmu != TYPE_BIG)
		return 0;
	const bool too_new = pmu != attr->type && older_than(606);
	return too_new || (cpu >= 0 && (pmu == TYPE_LITTLE) != (cpu >= 2)) ? ENOENT : 0;
}

static int refuse_hardware(const struct perf_event_attr *attr, int cpu)
{
	if (script.pmu == PMU_BIG_LITTLE)
		return refuse_cluster(attr, cpu);
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    script.pmu == PMU_ARM)
		return 0;
	if (script.pmu == PMU_NONE || (script.pmu == PMU_HYBRID && refuse_hybrid(attr, cpu)))
		return ENOENT;
	if (script.pmu == PMU_APPLE)
		return attr->exclude_guest ? 0 : EOPNOTSUPP;
	if (script.pmu == PMU_AMD_IBS && (attr->precise_ip || attr->type == TYPE_IBS))
		return refuse_ibs(attr);
	if (attr->precise_ip > script.most_precise)
		return EOPNOTSUPP;
	return attr->precise_ip && !attr->sample_period ? EINVAL : 0;
}

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader,
		      unsigned long flags)
{
	pthread_mutex_lock(&lock);
	int cause = refuse_features(attr);
	cause = cause ? cause : refuse_user(attr, tid, flags);
	cause = cause ? cause : refuse_hardware(attr, cpu);
	if (script.exited_tid && tid == script.exited_tid)
		cause = ESRCH;
	if (event_count == SCRIPT_EVENT_LIMIT ||
	    (script.descriptor_limit && open_count == script.descriptor_limit))
		cause = EMFILE;
	const int descriptor = cause ? -1 : eventfd(0, EFD_NONBLOCK);
	if (!cause) {
		events[event_count] = (struct script_event){.attr = *attr,
							    .tid = tid,
							    .cpu = cpu,
							    .leader = leader,
							    .flags = flags,
							    .descriptor = descriptor,
							    .id = event_count + 100};
		event_count++;
		open_count++;
	}
	pthread_mutex_unlock(&lock);
	errno = cause;
	return descriptor;
}

static struct script_event *event_of(int descriptor)
{
	for (size_t index = 0; index < event_count; index++)
		if (events[index].descriptor == descriptor)
			return &events[index];
	abort();
}

static bool counts_on(const struct perf_event_attr *attr, int cpu)
{
	/* Without a CPU or a PMU to go by, the kernel takes the first PMU. */
	if (script.pmu == PMU_BIG_LITTLE)
		return (pmu_of(attr) != TYPE_BIG) == (cpu >= 2);
	return !refuse_hardware(attr, cpu);
}

/* A timer's signal stands in for the PMU's interrupt. */
static timer_t interrupt_timer;
static struct script_event *interrupting;

static void interrupt(int number)
{
	(void)number;
	__atomic_add_fetch(&interrupting->output->page->data_head, 8, __ATOMIC_RELEASE);
}

static void start_interrupts(struct script_event *event)
{
	if (!script.interrupts || event->tid || event->cpu >= 0 || !event->attr.sample_period ||
	    !counts_on(&event->attr, script.own_cpu))
		return;
	interrupting = event;
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, SIGPROF);
	signal(SIGPROF, interrupt);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	struct sigevent to_thread = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
	to_thread._sigev_un._tid = gettid();
	const struct timespec period = {0, 250000};
	timer_create(CLOCK_MONOTONIC, &to_thread, &interrupt_timer);
	timer_settime(interrupt_timer, 0, &(struct itimerspec){period, period}, NULL);
}

static int control_event(int descriptor, unsigned long request, uintptr_t argument)
{
	pthread_mutex_lock(&lock);
	struct script_event *event = event_of(descriptor);
	int result = 0;
	if (request == PERF_EVENT_IOC_ID)
		*(uint64_t *)argument = event->id;
	else if (request == PERF_EVENT_IOC_DISABLE || request == PERF_EVENT_IOC_ENABLE)
		event->disabled = request == PERF_EVENT_IOC_DISABLE;
	else if (request == PERF_EVENT_IOC_SET_OUTPUT && event_of((int)argument)->cpu == event->cpu)
		event->output = event_of((int)argument);
	else
		result = -1;
	if (!result && request == PERF_EVENT_IOC_SET_OUTPUT)
		start_interrupts(event);
	pthread_mutex_unlock(&lock);
	errno = EINVAL;
	return result;
}

static ssize_t read_event(int descriptor, void *values, size_t size)
{
	pthread_mutex_lock(&lock);
	const struct script_event *event = event_of(descriptor);
	const uint64_t format = event->attr.read_format;
	uint64_t words[4] = {event->value};
	size_t count = 1;
	/* Every counter runs for half of the time. */
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		words[count++] = 2000;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		words[count++] = event->attr.mmap ? event->running_ns : 1000;
	if (format & PERF_FORMAT_LOST)
		words[count++] = event->lost;
	size = MIN(size, count * sizeof *words);
	memcpy(values, words, size);
	pthread_mutex_unlock(&lock);
	return (ssize_t)size;
}

static bool has_ended(int descriptor)
{
	(void)descriptor;
	return false;
}

static void *map_ring(int descriptor, size_t size)
{
	pthread_mutex_lock(&lock);
	struct script_event *event = event_of(descriptor);
	if (!script.locked_limit_bytes || locked_bytes + size <= script.locked_limit_bytes) {
		locked_bytes += size;
		event->page = memory_zeroed(1, size);
		event->ring_bytes = size - (size_t)sysconf(_SC_PAGESIZE);
	}
	pthread_mutex_unlock(&lock);
	errno = EPERM;
	return event->page;
}

static int unmap_ring(void *memory, size_t size)
{
	pthread_mutex_lock(&lock);
	locked_bytes -= size;
	free(memory);
	return pthread_mutex_unlock(&lock);
}

static int close_event(int descriptor)
{
	pthread_mutex_lock(&lock);
	if (event_of(descriptor) == interrupting) {
		signal(SIGPROF, SIG_IGN);
		timer_delete(interrupt_timer);
		interrupting = NULL;
	}
	file_close(&event_of(descriptor)->descriptor);
	open_count--;
	return pthread_mutex_unlock(&lock);
}

static void put_file(const char *folder, const char *name, const char *contents)
{
	AUTO_FREE char *path = memory_format("%s/%s%s", root, folder, name);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = 0;
		mkdir(path, 0700);
		*slash = '/';
	}
	FILE *file = fopen(path, "w");
	ck_assert_ptr_nonnull(file);
	fprintf(file, "%s\n", contents);
	fclose(file);
}

static void put_core(const char *folder, const char *type, const char *cpus)
{
	put_file(folder, "type", type);
	put_file(folder, "format/event", "config:0-7,32-35");
	put_file(folder, "format/umask", "config:8-15");
	put_file(folder, "format/inv", "config:23");
	put_file(folder, "format/ldlat", "config1:0-15");
	if (script.pmu == PMU_INTEL || script.pmu == PMU_HYBRID)
		put_file(folder, "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
	if (cpus)
		put_file(folder, "cpus", cpus);
}

static void put_cluster(const char *folder, const char *type, const char *cpus)
{
	put_core(folder, type, cpus);
	put_file(folder, "events/cpu_cycles", "event=0x0011");
	put_file(folder, "events/inst_retired", "event=0x0008");
	put_file(folder, "events/l1i_tlb_refill", "event=0x0002");
}

const struct kernel *script_start(struct script wanted)
{
	static struct kernel scripted = {root,       open_event,  control_event,
					 read_event, has_ended,   map_ring,
					 unmap_ring, close_event, ARCH_UNKNOWN};
	const bool arm =
		wanted.pmu == PMU_ARM || wanted.pmu == PMU_APPLE || wanted.pmu == PMU_BIG_LITTLE;
	scripted.architecture = arm ? ARCH_AARCH64 : ARCH_X86_64;
	script = wanted;
	event_count = 0;
	snprintf(root, sizeof root, "/tmp/ptop-script-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(root));
	AUTO_FREE char *level = memory_format("%d", script.paranoid_level);
	put_file("proc/sys/kernel/", "perf_event_paranoid", level);
	put_file("proc/sys/kernel/", "perf_event_max_sample_rate", "20000");
	put_file("sys/devices/system/cpu/", "online", "0-3");
	put_file("sys/kernel/tracing/events/sched/", "sched_switch/id", "301");
	put_file("sys/kernel/tracing/events/sched/", "sched_wakeup/id", "302");
	put_file("sys/fs/cgroup/web/", "cgroup.procs", "");
	put_file("sys/fs/cgroup/web/", "cpu.stat", "usage_usec 9\nuser_usec 5\nsystem_usec 4");
	if (script.pmu == PMU_HYBRID) {
		put_core(PMUS "cpu_core/", "4", "0-1");
		put_core(PMUS "cpu_atom/", "10", "2-3");
	} else if (script.pmu == PMU_BIG_LITTLE) {
		put_cluster(PMUS "armv8_cortex_a55/", "8", "2-3");
		put_cluster(PMUS "armv8_cortex_a76/", "9", "0-1");
	} else if (script.pmu != PMU_NONE) {
		put_core(PMUS "cpu/", "4", NULL);
	}
	if (script.pmu == PMU_AMD_IBS)
		put_file(PMUS "ibs_op/", "type", "11");
	return &scripted;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status;
	(void)kind;
	(void)walk;
	return remove(path);
}

void script_finish(void)
{
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	ck_assert_uint_eq(open_count, 0);
	ck_assert_uint_eq(locked_bytes, 0);
}

struct script_event *script_find_precise(int cpu, uint32_t type, uint64_t config, bool precise)
{
	struct script_event *found = NULL;
	pthread_mutex_lock(&lock);
	for (struct script_event *event = events; event < events + event_count; event++)
		if (event->descriptor >= 0 && event->cpu == cpu && event->attr.type == type &&
		    event->attr.config == config && !!event->attr.precise_ip == precise &&
		    !event->page && event->tid)
			found = event;
	pthread_mutex_unlock(&lock);
	return found;
}

struct script_event *script_find(int cpu, uint32_t type, uint64_t config)
{
	return script_find_precise(cpu, type, config, true)
		       ?: script_find_precise(cpu, type, config, false);
}

static bool is_on_ibs(const struct script_event *event)
{
	return script.pmu == PMU_AMD_IBS && event->descriptor >= 0 &&
	       (event->attr.type == TYPE_IBS || event->attr.precise_ip);
}

double script_running_share(const struct script_event *event, int cpu)
{
	if (script.pmu == PMU_BIG_LITTLE && event->cpu < 0)
		return counts_on(&event->attr, cpu);
	size_t rivals = 0;
	pthread_mutex_lock(&lock);
	for (const struct script_event *other = events; other < events + event_count; other++)
		rivals += other != event && other->tid == event->tid && other->cpu == cpu &&
			  is_on_ibs(event) && is_on_ibs(other);
	pthread_mutex_unlock(&lock);
	return 1 / (double)(1 + rivals);
}

static struct script_event *find_dummy(int cpu, bool for_switches)
{
	struct script_event *found = NULL;
	pthread_mutex_lock(&lock);
	for (struct script_event *event = events; event < events + event_count; event++)
		if (event->descriptor >= 0 && event->cpu == cpu && event->tid && !event->page &&
		    event->attr.type == PERF_TYPE_SOFTWARE &&
		    event->attr.config == PERF_COUNT_SW_DUMMY &&
		    (for_switches ? event->attr.context_switch
				  : event->attr.mmap || !event->attr.context_switch))
			found = event;
	pthread_mutex_unlock(&lock);
	return found;
}

struct script_event *script_tracker(int cpu)
{
	return find_dummy(cpu, false);
}

struct script_event *script_switcher(int cpu)
{
	return find_dummy(cpu, true);
}

bool script_emit(struct script_event *event, struct record record)
{
	pthread_mutex_lock(&lock);
	struct script_event *ring = event->output;
	const struct wire_details details = {.id = event->id};
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	record.time_ns = record.time_ns ? record.time_ns : clock_now_ns();
	record.cpu = event->cpu;
	if (ring->unannounced) {
		struct record lost = record;
		lost.kind = RECORD_LOSS;
		lost.loss = (struct loss_record){.count = ring->unannounced};
		wire_encode(&bytes, &event->attr, &lost, &details);
	}
	wire_encode(&bytes, &event->attr, &record, &details);
	const uint64_t head = ring->page->data_head;
	const uint64_t tail = __atomic_load_n(&ring->page->data_tail, __ATOMIC_ACQUIRE);
	const bool fits = head - tail + bytes.count < ring->ring_bytes;
	uint8_t *data = (uint8_t *)ring->page + sysconf(_SC_PAGESIZE);
	for (size_t at = 0; fits && at < bytes.count;) {
		const size_t offset = (head + at) % ring->ring_bytes;
		const size_t size = MIN(bytes.count - at, ring->ring_bytes - offset);
		memcpy(data + offset, bytes.items + at, size);
		at += size;
	}
	if (fits)
		__atomic_store_n(&ring->page->data_head, head + bytes.count, __ATOMIC_RELEASE);
	ring->unannounced = fits ? 0 : ring->unannounced + 1;
	event->lost += !fits;
	pthread_mutex_unlock(&lock);
	return fits;
}

const struct capture_ops *const SCRIPT_CAPTURES[] = {&THREAD_CAPTURE, NULL};

struct recorder_options script_options(const char *events_text)
{
	static char pid[16];
	snprintf(pid, sizeof pid, "%d", getpid());
	return (struct recorder_options){.target = {.kind = TARGET_PROCESSES, .ids = pid},
					 .events = events_text,
					 .call_graph = CALL_GRAPH_FP,
					 .command_streams = {-1, -1, -1}};
}

bool script_next(struct source *source, enum record_kind kind, struct record *record)
{
	for (struct error error;;) {
		const enum source_result result = source->next(source, record, &error);
		ck_assert_msg(result != SOURCE_FAILED, "%s", error.message);
		if (result == SOURCE_IDLE)
			poll(&(struct pollfd){.fd = source->descriptor, .events = POLLIN}, 1, -1);
		else if (result == SOURCE_END || record->kind == kind)
			return result == SOURCE_RECORD;
	}
}
