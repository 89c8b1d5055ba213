#include "core/hugepages/evidence.h"

#include <errno.h>
#include <gelf.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/hugepages/collapse.h"
#include "core/hugepages/smaps.h"
#include "core/query/pages/pages.h"

#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage"
/* Settings and advice can change while the target runs. */
#define REFRESH_NS (10 * NS_PER_S)
/* Reading smaps holds the target's address space, so it gets this much and 1 % of the time. */
#define ALLOWANCE_NS (100 * NS_PER_MS)

struct evidence {
	struct probe probe;
	uint64_t started_ns;
	uint64_t spent_ns;
	uint64_t sweeps; /* The profile's count, for which these numbers of mappings hold. */
	struct map due_ns_of_mapping;
	struct map answer_of_device;
};

static const char *read_setting(struct profile *profile, const char *name)
{
	AUTO_FREE char *path = memory_format(THP_FOLDER "/%s", name);
	return intern_text(&profile->texts, file_read_choice(path).text);
}

static void describe_machine(struct profile *profile, struct backing_record *backing)
{
	char own_setting[64];
	snprintf(own_setting, sizeof own_setting, "hugepages-%ukB/enabled",
		 (unsigned)(pages_huge_bytes(profile) / KIB));
	backing->thp_enabled = read_setting(profile, own_setting);
	if (!*backing->thp_enabled || !strcmp(backing->thp_enabled, "inherit"))
		backing->thp_enabled = read_setting(profile, "enabled");
	backing->thp_defrag = read_setting(profile, "defrag");
	backing->thp_shmem = read_setting(profile, "shmem_enabled");
	if (access("/sys/kernel", F_OK) == 0 && access(THP_FOLDER, F_OK) != 0 && errno == ENOENT &&
	    !collapse_exists())
		backing->flags |= BACKING_NO_THP;
	if (!collapse_exists())
		backing->flags |= BACKING_NO_COLLAPSE;
}

static void describe_process(int32_t pid, struct backing_record *backing)
{
	AUTO_FREE char *path = memory_format("/proc/%d/smaps", pid);
	FILE *smaps = fopen(path, "re");
	if (!smaps)
		return;
	const bool found = smaps_describe(smaps, backing);
	fclose(smaps);
	CLEANUP(buffer_deinit) struct buffer status = {0};
	if (found && file_read(&status, "/proc/%d/status", pid) &&
	    strstr(buffer_text(&status), "\nTHP_enabled:\t0"))
		backing->flags |= BACKING_PROCESS_OPTED_OUT;
}

static const char *file_system_at(const char *path)
{
	static const struct {
		uint32_t magic;
		const char *name;
	} KNOWN[] = {
		{EXT4_SUPER_MAGIC, "ext4"},   {XFS_SUPER_MAGIC, "xfs"},
		{BTRFS_SUPER_MAGIC, "btrfs"}, {TMPFS_MAGIC, "tmpfs"},
		{RAMFS_MAGIC, "ramfs"},       {OVERLAYFS_SUPER_MAGIC, "overlayfs"},
		{NFS_SUPER_MAGIC, "nfs"},     {SQUASHFS_MAGIC, "squashfs"},
		{F2FS_SUPER_MAGIC, "f2fs"},   {V9FS_MAGIC, "9p"},
		{0x65735546, "fuse"},         {0x2fc12fc1, "zfs"},
	};
	struct statfs status;
	if (statfs(path, &status) != 0)
		return "";
	for (size_t index = 0; index < COUNT_OF(KNOWN); index++) {
		if (KNOWN[index].magic == (uint32_t)status.f_type)
			return KNOWN[index].name;
	}
	return "";
}

static uint64_t segment_align(struct binary *binary, uint64_t offset)
{
	Elf *elf = binary_elf(binary);
	GElf_Phdr segment;
	for (int index = 0; elf && gelf_getphdr(elf, index, &segment); index++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    offset < segment.p_offset + segment.p_filesz)
			return segment.p_align;
	}
	return 0;
}

static uint32_t probe_file(struct evidence *evidence, const char *path, uint64_t huge_bytes)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return 0;
	/* Only success is cached for the file system: a refusal may be due to this file alone. */
	uint64_t *answer = map_at(&evidence->answer_of_device, status.st_dev);
	if (*answer != BACKING_FILE_COLLAPSES)
		*answer = collapse_probe_file(path, huge_bytes);
	return (uint32_t)*answer;
}

static bool is_file_text(const struct profile *profile, const struct mapping *mapping)
{
	return object_traits(&profile->code.objects.items[mapping->object])->in_file;
}

static void describe(struct evidence *evidence, struct profile *profile,
		     const struct mapping *mapping, struct record *record)
{
	const uint64_t huge_bytes = pages_huge_bytes(profile);
	struct backing_record *backing = &record->backing;
	const bool text = is_file_text(profile, mapping);
	const bool aligned = !text || (mapping->start - mapping->offset) % huge_bytes == 0;
	describe_machine(profile, backing);
	if (aligned)
		describe_process(record->pid, backing);
	AUTO_FREE char *rooted = memory_format("/proc/%d/root%s", record->pid, mapping->path);
	const char *path = access(rooted, F_OK) == 0 ? rooted : mapping->path;
	const bool file = mapping->path[0] == '/' && mapping->path[1] != '/';
	backing->file_system = file ? file_system_at(path) : "";
	if (!text)
		return;
	struct binary *binary = profile->code.objects.items[mapping->object].binary;
	backing->segment_align = segment_align(binary, mapping->offset);
	/* The probe opens the file, and the path may lead to another by now. */
	AUTO_FREE char *verified = memory_format("/proc/self/fd/%d", binary_descriptor(binary));
	if (aligned)
		backing->flags |= probe_file(evidence, verified, huge_bytes);
}

/* Whether more than the MMAP record is needed to explain a small page here. */
static bool needs_evidence(const struct profile *profile, const struct mapping *mapping,
			   uint64_t address)
{
	const uint64_t huge_bytes = pages_huge_bytes(profile);
	const uint64_t start =
		is_file_text(profile, mapping) ? mapping->start : address & -huge_bytes;
	return start >= mapping->start && mapping->end - start >= huge_bytes;
}

static bool has_changed(const struct backing_record *fresh, const struct backing_record *known)
{
	if (known->flags & ~fresh->flags & BACKING_SMAPS)
		return false;
	return fresh->flags != known->flags || fresh->start != known->start ||
	       fresh->end != known->end || fresh->thp_enabled != known->thp_enabled ||
	       fresh->thp_defrag != known->thp_defrag || fresh->thp_shmem != known->thp_shmem;
}

static bool is_within_allowance(struct evidence *evidence)
{
	const uint64_t now_ns = clock_now_ns();
	if (!evidence->started_ns)
		evidence->started_ns = now_ns;
	return evidence->spent_ns < ALLOWANCE_NS + (now_ns - evidence->started_ns) / 100;
}

/* True if it has made a record that is worth keeping. */
static bool gather(struct evidence *evidence, struct profile *profile, const struct record *sample,
		   enum pages_side side, struct record *record)
{
	const bool code = side == PAGES_CODE;
	const uint64_t address = code ? sample->sample.ip : sample->sample.data_address;
	const uint64_t bytes =
		code ? sample->sample.code_page_bytes : sample->sample.data_page_bytes;
	if (!bytes || sample->pid <= 0 || bytes >= pages_huge_bytes(profile))
		return false;
	const struct region *region =
		space_find(tasks_space(&profile->tasks, sample->pid), address);
	if (!region)
		return false;
	const struct mapping *mapping = tasks_mapping(&profile->tasks, region->mapping);
	if (!needs_evidence(profile, mapping, address))
		return false;
	const struct backing_record *known =
		backings_find(&profile->backings, region->mapping, address);
	if (evidence->sweeps != profile->sweeps)
		map_deinit(&evidence->due_ns_of_mapping);
	evidence->sweeps = profile->sweeps;
	uint64_t *due_ns = map_at(&evidence->due_ns_of_mapping, region->mapping);
	if ((known && sample->time_ns < *due_ns) || !is_within_allowance(evidence))
		return false;
	*due_ns = sample->time_ns + REFRESH_NS;

	const uint64_t before_ns = clock_thread_cpu_ns();
	*record = record_of(RECORD_BACKING, sample->time_ns);
	record->pid = sample->pid;
	record->tid = sample->tid;
	record->backing = (struct backing_record){
		.address = address, .start = mapping->start, .end = mapping->end};
	describe(evidence, profile, mapping, record);
	evidence->spent_ns += clock_thread_cpu_ns() - before_ns;
	return !known || has_changed(&record->backing, known);
}

static void inspect(struct probe *probe, struct analyser *analyser, const struct record *record)
{
	struct record backing;
	if (record->kind != RECORD_SAMPLE)
		return;
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++)
		if (gather((struct evidence *)probe, analyser_profile(analyser), record, side,
			   &backing))
			analyser_insert(analyser, &backing);
}

static void close_probe(struct probe *probe)
{
	struct evidence *evidence = (struct evidence *)probe;
	map_deinit(&evidence->due_ns_of_mapping);
	map_deinit(&evidence->answer_of_device);
	free(evidence);
}

struct probe *evidence_probe_new(void)
{
	struct evidence *evidence = NEW(struct evidence);
	evidence->probe = (struct probe){inspect, close_probe};
	return &evidence->probe;
}
