/* Preloaded into ptop, it stands in for a PMU with PEBS: sampled cycles open, up to cycles:pp, and
 * are a timer. With FAKE_COUNTERS set, counted cycles and instructions are nanoseconds, iTLB misses
 * are page faults, and dTLB misses are major ones. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, ...);

long syscall(long number, ...)
{
	va_list list;
	long words[6];
	va_start(list, number);
	for (int index = 0; index < 6; index++)
		words[index] = va_arg(list, long);
	va_end(list);
	struct perf_event_attr attr;
	if (number == SYS_perf_event_open) {
		attr = *(const struct perf_event_attr *)words[0];
		words[0] = (long)&attr;
		if (attr.precise_ip > 2) {
			errno = EOPNOTSUPP;
			return -1;
		}
		if (attr.type == PERF_TYPE_HARDWARE &&
		    (attr.sample_period || getenv("FAKE_COUNTERS"))) {
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_CPU_CLOCK;
		} else if (attr.type == PERF_TYPE_HW_CACHE && getenv("FAKE_COUNTERS")) {
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = (uint8_t)attr.config == PERF_COUNT_HW_CACHE_ITLB
					      ? PERF_COUNT_SW_PAGE_FAULTS
					      : PERF_COUNT_SW_PAGE_FAULTS_MAJ;
		}
	}
	long (*const real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
