#include "pmu/events/sysfs.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/text.h"

#define PMU_FOLDER "%s/sys/bus/event_source/devices"

struct text_pool sysfs_names_in(const char *folder_format, ...)
{
	char folder[PATH_MAX];
	FORMAT_INTO(folder, folder_format);
	AUTO_FREE char *pattern = memory_format("%s/*", folder);
	CLEANUP(globfree) glob_t found = {0};
	if (glob(pattern, 0, NULL, &found) == GLOB_NOSPACE)
		memory_exhausted();
	struct text_pool names = {0};
	for (size_t index = 0; index < found.gl_pathc; index++)
		intern_text(&names, text_file_name(found.gl_pathv[index]));
	return names;
}

/* Takes "3" or "0-7" and the comma after it. */
static bool take_range(const char **text, unsigned long *first, unsigned long *last)
{
	char *end = NULL;
	if (!isdigit((unsigned char)**text))
		return false;
	*first = *last = strtoul(*text, &end, 10);
	if (*end == '-' && isdigit((unsigned char)end[1]))
		*last = strtoul(end + 1, &end, 10);
	*text = end + (*end == ',' || *end == '\n');
	return *first <= *last;
}

bool sysfs_parse_cpus(const char *text, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	do {
		unsigned long first;
		unsigned long last;
		if (!take_range(&text, &first, &last) || last >= CPU_SETSIZE)
			return false;
		while (first <= last)
			CPU_SET(first++, cpus);
	} while (*text);
	return true;
}

cpu_set_t sysfs_online_cpus(const struct kernel *kernel)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	cpu_set_t cpus = {0};
	if (!file_read(&text, "%s/sys/devices/system/cpu/online", kernel->root) ||
	    !sysfs_parse_cpus(buffer_text(&text), &cpus))
		for (long cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu > 0; cpu--)
			CPU_SET((size_t)cpu - 1, &cpus);
	return cpus;
}

int sysfs_first_cpu(const cpu_set_t *some, const cpu_set_t *others)
{
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, some) && CPU_ISSET(cpu, others))
			return (int)cpu;
	return -1;
}

uint64_t sysfs_huge_page_bytes(const struct kernel *kernel)
{
	int64_t bytes = 0;
	file_read_number(&bytes, "%s/sys/kernel/mm/transparent_hugepage/hpage_pmd_size",
			 kernel->root);
	return (uint64_t)bytes;
}

struct text_pool sysfs_pmus_with(const struct kernel *kernel, const char *folder, const char *file)
{
	CLEANUP(text_pool_deinit) struct text_pool all = sysfs_names_in(PMU_FOLDER, kernel->root);
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	struct text_pool found = {0};
	ARRAY_EACH(pmu, &all.texts)
		if (sysfs_pmu_read(kernel, *pmu, folder, file, &contents))
			intern_text(&found, *pmu);
	return found;
}

struct text_pool sysfs_core_pmus(const struct kernel *kernel)
{
	/* Other PMUs name their CPUs in `cpumask`. */
	struct text_pool cores = sysfs_pmus_with(kernel, ".", "cpus");
	if (cores.texts.count == 1)
		text_pool_deinit(&cores);
	return cores;
}

struct text_pool sysfs_pmu_files(const struct kernel *kernel, const char *pmu, const char *folder)
{
	return sysfs_names_in(PMU_FOLDER "/%s/%s", kernel->root, pmu, folder);
}

bool sysfs_pmu_read(const struct kernel *kernel, const char *pmu, const char *folder,
		    const char *file, struct buffer *contents)
{
	return file_read(contents, PMU_FOLDER "/%s/%s/%s", kernel->root, pmu, folder, file);
}

struct encoding encoding_of(uint32_t type, uint64_t config)
{
	struct encoding encoding = {.type = type, .config = {config}};
	memset(&encoding.cpus, 0xff, sizeof encoding.cpus);
	return encoding;
}

bool sysfs_pmu_encoding(const struct kernel *kernel, const char *pmu, struct encoding *encoding)
{
	int64_t type;
	if (!file_read_number(&type, PMU_FOLDER "/%s/type", kernel->root, pmu))
		return false;
	*encoding = encoding_of((uint32_t)type, 0);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (sysfs_pmu_read(kernel, pmu, ".", "cpus", &text))
		sysfs_parse_cpus(buffer_text(&text), &encoding->cpus);
	return true;
}

bool encoding_set_field(struct encoding *encoding, const char *format, uint64_t value)
{
	static const char *const WORDS[] = {"config:", "config1:", "config2:"};
	size_t word = 0;
	while (!text_starts_with(format, WORDS[word]))
		if (++word == COUNT_OF(WORDS))
			return false;
	for (format += strlen(WORDS[word]); *format;) {
		unsigned long bit;
		unsigned long last;
		if (!take_range(&format, &bit, &last) || last > 63)
			return false;
		for (; bit <= last; bit++, value >>= 1)
			encoding->config[word] = (encoding->config[word] & ~(UINT64_C(1) << bit)) |
						 (value & 1) << bit;
	}
	return value == 0;
}

char *sysfs_tracepoint_folder(const struct kernel *kernel)
{
	static const char *const MOUNTS[] = {"tracing", "debug/tracing"};
	for (size_t index = 0; index < COUNT_OF(MOUNTS); index++) {
		char *folder =
			memory_format("%s/sys/kernel/%s/events", kernel->root, MOUNTS[index]);
		if (access(folder, R_OK | X_OK) == 0)
			return folder;
		free(folder);
	}
	return NULL;
}
