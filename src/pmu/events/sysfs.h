/* What /sys says of the machine's CPUs, PMUs and tracepoints. */
#pragma once

#include <sched.h>

#include "core/base/buffer.h"
#include "core/base/intern.h"
#include "pmu/kernel.h"

/* The names in a folder, sorted. */
PRINTF_LIKE(1) struct text_pool sysfs_names_in(const char *folder_format, ...);

/* Parses "0-3,8". False if it is malformed or empty. */
bool sysfs_parse_cpus(const char *text, cpu_set_t *cpus);
cpu_set_t sysfs_online_cpus(const struct kernel *kernel);
/* The lowest CPU in both sets, or -1. */
int sysfs_first_cpu(const cpu_set_t *some, const cpu_set_t *others);
uint64_t sysfs_huge_page_bytes(const struct kernel *kernel); /* 0 if unknown. */

/* The PMUs that have this file. `folder` may be ".". */
struct text_pool sysfs_pmus_with(const struct kernel *kernel, const char *folder, const char *file);
/* The PMUs of a CPU with several kinds of core; otherwise none. */
struct text_pool sysfs_core_pmus(const struct kernel *kernel);
struct text_pool sysfs_pmu_files(const struct kernel *kernel, const char *pmu, const char *folder);
bool sysfs_pmu_read(const struct kernel *kernel, const char *pmu, const char *folder,
		    const char *file, struct buffer *contents);

/* An event's type and config words for perf_event_open, and the CPUs on which they are valid. */
struct encoding {
	uint32_t type;
	uint64_t config[3];
	cpu_set_t cpus;
};

/* An encoding that is valid on every CPU. */
struct encoding encoding_of(uint32_t type, uint64_t config);
bool sysfs_pmu_encoding(const struct kernel *kernel, const char *pmu, struct encoding *encoding);

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" names. False if the
 * format is malformed or the value does not fit. */
bool encoding_set_field(struct encoding *encoding, const char *format, uint64_t value);

/* tracefs's folder of events, to be freed; NULL if it is not mounted or not readable. */
char *sysfs_tracepoint_folder(const struct kernel *kernel);
