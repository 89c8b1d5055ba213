#include "core/symbols/files/process_maps.h"

#include <sys/mman.h>

#include "core/base/file.h"
#include "core/symbols/mapped_path.h"

/* Parses a line of /proc/PID/maps. True if it maps a file. */
static bool parse_mapping(const char *line, struct mmap_record *mapping)
{
	char *rest = NULL;
	*mapping = (struct mmap_record){.start = strtoull(line, &rest, 16)};
	mapping->length = strtoull(rest + 1, &rest, 16) - mapping->start;
	mapping->protection = rest[3] == 'x' ? PROT_EXEC : 0;
	mapping->file_offset = strtoull(rest + 5, &rest, 16);
	mapping->major = (uint32_t)strtoul(rest, &rest, 16);
	mapping->minor = (uint32_t)strtoul(rest + 1, &rest, 16);
	mapping->inode = strtoull(rest, &rest, 10);
	mapping->path = rest + strspn(rest, " ");
	return mapping->inode && !mapped_path_is_anonymous(mapping->path);
}

struct process_maps process_maps_read(int32_t pid)
{
	struct process_maps maps = {0};
	if (!file_read(&maps.text, "/proc/%d/maps", pid))
		return maps;
	ARRAY_PUSH(&maps.text, 0);
	char *rest = NULL;
	for (const char *line = strtok_r((char *)maps.text.items, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct mmap_record mapping;
		if (parse_mapping(line, &mapping))
			ARRAY_PUSH(&maps.files, mapping);
	}
	return maps;
}

void process_maps_deinit(struct process_maps *maps)
{
	ARRAY_FREE(&maps->files);
	buffer_deinit(&maps->text);
}
