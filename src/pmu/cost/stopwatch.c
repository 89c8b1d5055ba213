#include "pmu/cost/stopwatch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "core/base/file.h"

enum {
	BATCHES = 5,
	MAPPINGS_PER_BATCH = 8,
	RENAMES_PER_BATCH = 64,
	THREAD_NAME_BYTES = 16,
};

/* A thread's own clock misses its exit. Wall time includes other programs, and ptop's CPU time its
 * other threads, so the lesser of those two is used. The median batch is returned: the quickest
 * would be too low, as a timer is cheap to start while another is due before it. */
uint64_t stopwatch_ns(struct ring *ring, bool (*operate)(void *), void *context, unsigned count)
{
	uint64_t batch_ns[BATCHES];
	for (int batch = 0; batch < BATCHES; batch++) {
		if (ring && ring->page)
			ring_discard(ring);
		const uint64_t start_cpu_ns = clock_process_cpu_ns();
		const uint64_t start_ns = clock_now_ns();
		for (unsigned done = 0; done < count; done++)
			if (!operate(context))
				return UNKNOWN;
		const uint64_t wall_ns = clock_now_ns() - start_ns;
		const uint64_t cpu_ns = clock_process_cpu_ns() - start_cpu_ns;
		batch_ns[batch] = MIN(wall_ns, cpu_ns) / count;
	}
	qsort(batch_ns, BATCHES, sizeof *batch_ns, compare_uint64);
	return batch_ns[BATCHES / 2];
}

static bool map_code(void *context)
{
	void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, *(const int *)context, 0);
	return code != MAP_FAILED && munmap(code, 1) == 0;
}

uint64_t stopwatch_mapping_ns(struct ring *ring)
{
	AUTO_CLOSE int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	return stopwatch_ns(ring, map_code, &program, MAPPINGS_PER_BATCH);
}

static bool rename_thread(void *name)
{
	return prctl(PR_SET_NAME, name) == 0;
}

uint64_t stopwatch_rename_ns(void)
{
	char name[THREAD_NAME_BYTES] = "";
	prctl(PR_GET_NAME, name);
	return stopwatch_ns(NULL, rename_thread, name, RENAMES_PER_BATCH);
}

uint64_t stopwatch_added_ns(uint64_t with_ns, uint64_t without_ns)
{
	return with_ns == UNKNOWN || without_ns == UNKNOWN ? UNKNOWN
							   : with_ns - MIN(with_ns, without_ns);
}
