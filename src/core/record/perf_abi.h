/* <linux/perf_event.h>, with what ptop uses that is newer than Linux 5.15. Whether the running
 * kernel has a feature is found out at run time, whichever headers ptop was built with. */
#pragma once

#include <linux/perf_event.h>

/* Linux 6.0. The kernel's is in an enum, which #ifndef cannot see; this one hides it. */
#define PERF_FORMAT_LOST (1 << 4)
