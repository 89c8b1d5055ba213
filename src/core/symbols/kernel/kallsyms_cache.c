#include "core/symbols/kernel/kallsyms_cache.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/map.h"

/* The spans follow it, and then the names. */
struct kallsyms_cache_header {
	char magic[16];
	char boot[40];
	uint32_t span_count;
	uint32_t name_bytes;
	uint64_t checksum;
};

/* NULL if the environment names none. */
static char *cache_path(const char *rest)
{
	const char *cache = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");
	if (cache && *cache == '/')
		return memory_format("%s%s", cache, rest);
	return home && *home == '/' ? memory_format("%s/.cache%s", home, rest) : NULL;
}

static bool make_header(struct kallsyms_cache_header *header, const struct symbol_list *list)
{
	CLEANUP(buffer_deinit) struct buffer boot = {0};
	*header = (struct kallsyms_cache_header){
		"ptop kallsyms 2", "", (uint32_t)list->spans.count, (uint32_t)list->names.count,
		hash_bytes(list->spans.items, ARRAY_BYTES(&list->spans)) ^
			hash_bytes(list->names.items, list->names.count)};
	if (!file_read(&boot, "/proc/sys/kernel/random/boot_id") || !boot.count)
		return false;
	memcpy(header->boot, boot.items, MIN(boot.count, sizeof header->boot));
	return true;
}

static bool find_parts(struct symbol_list *list)
{
	const struct kallsyms_cache_header *found = list->mapped;
	struct kallsyms_cache_header wanted;
	const size_t span_bytes = (size_t)found->span_count * sizeof(struct span);
	if (!span_bytes || !found->name_bytes ||
	    sizeof wanted + span_bytes + found->name_bytes != list->mapped_bytes)
		return false;
	uint8_t *body = (uint8_t *)list->mapped + sizeof wanted;
	list->spans = (struct spans){(void *)body, found->span_count};
	list->names = (struct buffer){body + span_bytes, found->name_bytes};
	return make_header(&wanted, list) && !memcmp(found, &wanted, sizeof wanted) &&
	       !*ARRAY_LAST(&list->names);
}

bool kallsyms_cache_load(struct symbol_list *core)
{
	AUTO_FREE char *path = cache_path("/ptop/kallsyms");
	AUTO_CLOSE int descriptor = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	struct stat status;
	if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_uid != geteuid() ||
	    status.st_size < (off_t)sizeof(struct kallsyms_cache_header))
		return false;
	struct symbol_list cached = {
		.base = core->spans.items[0].start,
		.mapped = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0),
		.mapped_bytes = (size_t)status.st_size};
	if (cached.mapped == MAP_FAILED)
		return false;
	const bool fits = find_parts(&cached);
	log_line("symbols: %s: %s", path, fits ? "found" : "damaged, or of another boot");
	symbol_list_deinit(fits ? core : &cached);
	if (fits)
		*core = cached;
	return fits;
}

static bool is_own(const char *path)
{
	struct stat status;
	return path && stat(path, &status) == 0 && status.st_uid == geteuid();
}

/* sudo may keep the user's HOME, and root must leave nothing there. */
bool kallsyms_cache_prepare(void)
{
	AUTO_FREE char *cache = cache_path("");
	AUTO_FREE char *folder = cache_path("/ptop");
	AUTO_FREE char *parent = cache_path("");
	if (cache && parent && is_own(dirname(parent)))
		mkdir(cache, S_IRWXU);
	if (!is_own(cache))
		return false;
	mkdir(folder, S_IRWXU);
	return is_own(folder) && access(folder, W_OK) == 0;
}

void kallsyms_cache_save(const struct symbol_list *core)
{
	struct kallsyms_cache_header header;
	AUTO_FREE struct span *spans = memory_copy(core->spans.items, ARRAY_BYTES(&core->spans));
	for (size_t index = 0; index < core->spans.count; index++)
		spans[index].start -= core->spans.items[0].start;
	if (!make_header(&header, &(struct symbol_list){{spans, core->spans.count}, core->names}))
		return;
	AUTO_FREE char *path = cache_path("/ptop/kallsyms");
	AUTO_FREE char *partial = cache_path("/ptop/kallsyms.XXXXXX");
	AUTO_CLOSE int descriptor = path && partial ? mkostemp(partial, O_CLOEXEC) : -1;
	if (descriptor >= 0 && !(file_write_all(descriptor, &header, sizeof header) &&
				 file_write_all(descriptor, spans, ARRAY_BYTES(&core->spans)) &&
				 file_write_all(descriptor, core->names.items, core->names.count) &&
				 rename(partial, path) == 0))
		unlink(partial);
}
