#include "core/symbols/files/process_maps.h"

#include <limits.h>
#include <sys/mman.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/symbols/mapped_path.h"

static bool parse_line(const char *line, struct mmap_record *mapping)
{
	char *rest = NULL;
	*mapping = (struct mmap_record){.start = strtoull(line, &rest, 16)};
	if (*rest != '-')
		return false;
	mapping->length = strtoull(rest + 1, &rest, 16) - mapping->start;
	if (strnlen(rest, 6) < 6)
		return false;
	mapping->protection = (rest[1] == 'r' ? PROT_READ : 0U) |
			      (rest[2] == 'w' ? PROT_WRITE : 0U) |
			      (rest[3] == 'x' ? PROT_EXEC : 0U);
	mapping->flags = rest[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->file_offset = strtoull(rest + 5, &rest, 16);
	mapping->major = (uint32_t)strtoul(rest, &rest, 16);
	if (*rest != ':')
		return false;
	mapping->minor = (uint32_t)strtoul(rest + 1, &rest, 16);
	mapping->inode = strtoull(rest, &rest, 10);
	rest += strspn(rest, " ");
	/* As the kernel's own records have them. */
	mapping->path = !*rest || text_starts_with(rest, "[anon:") ? "//anon"
			: strlen(rest) >= PATH_MAX                 ? "//toolong"
								   : rest;
	return true;
}

struct process_maps process_maps_read_all(int32_t tid)
{
	struct process_maps maps = {0};
	if (!file_read(&maps.text, "/proc/%d/maps", tid))
		return maps;
	ARRAY_PUSH(&maps.text, 0);
	char *rest = NULL;
	for (const char *line = strtok_r((char *)maps.text.items, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct mmap_record mapping;
		if (parse_line(line, &mapping))
			ARRAY_PUSH(&maps.files, mapping);
	}
	return maps;
}

struct process_maps process_maps_read(int32_t pid)
{
	struct process_maps maps = process_maps_read_all(pid);
	ARRAY_KEEP_IF(file, &maps.files, file->inode && !mapped_path_is_anonymous(file->path));
	return maps;
}

void process_maps_deinit(struct process_maps *maps)
{
	ARRAY_FREE(&maps->files);
	buffer_deinit(&maps->text);
}
