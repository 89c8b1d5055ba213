#include <stdio.h>
#include <zlib.h>

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/symbols/files/search.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define LARGEST_CHECKSUMMED_BYTES (2 * KIB * MIB)

/* The trees that can hold debug files: the one under --symfs, ptop's own and the target's. */
struct roots {
	const char *items[3];
	size_t count;
	char process[32];
};

void debug_search_deinit(struct debug_search *debug)
{
	readers_deinit(&debug->readers);
	free(debug->refusal);
}

static void note_refusal(struct debug_search *debug, const char *root, const char *path)
{
	if (!debug->readers.refused)
		return;
	const struct sentence reason = access_refusal(&debug->readers);
	log_line("symbols: %s%s %s", root, path, reason.text);
	if (!debug->refusal)
		debug->refusal = memory_format("Its debug file %s %s.", path, reason.text);
}

static struct image *open_named(struct debug_search *debug, const char *root, const char *path,
				const struct build_id *id)
{
	struct image *image = search_open_with_id(debug->search, root, path, &debug->readers, id);
	note_refusal(debug, root, path);
	return image;
}

static void list_roots(struct roots *roots, const struct file_search *search, int32_t pid)
{
	roots->count = 0;
	if (*search->symfs)
		roots->items[roots->count++] = search->symfs;
	roots->items[roots->count++] = "";
	snprintf(roots->process, sizeof roots->process, "/proc/%d/root", pid);
	if (search->live && pid > 0)
		roots->items[roots->count++] = roots->process;
}

static struct image *find_by_build_id(struct debug_search *debug, const struct roots *roots,
				      const struct build_id *id)
{
	struct file_search *search = debug->search;
	if (!id->size)
		return NULL;
	const struct build_id_text hex = build_id_text(id);
	AUTO_FREE char *path =
		memory_format(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex.text, hex.text + 2);
	AUTO_FREE char *cached = search_cache_path(search, id, "/debug");
	struct image *image = NULL;
	/* The system's own folder and perf's cache are ptop's choice, and not the target's. */
	for (size_t index = 0; !image && index < roots->count; index++)
		image = *roots->items[index] ? open_named(debug, roots->items[index], path, id)
					     : search_open_with_id(search, "", path, NULL, id);
	return image ? image : search_open_with_id(search, "", cached, NULL, id);
}

static struct image *fetch(struct file_search *search, const struct build_id *id,
			   const struct image *owner)
{
	const char *path =
		debuginfod_fetch(search->debuginfod, id, DEBUGINFOD_DEBUG_INFO, &owner->build_id);
	return search_open_with_id(search, "", path, NULL, id);
}

static bool has_checksum(struct image *image, uint32_t wanted)
{
	const int descriptor = image_descriptor(image);
	uLong checksum = 0;
	uint8_t piece[32768];
	if (image->size > LARGEST_CHECKSUMMED_BYTES)
		return false;
	for (uint64_t offset = 0; offset < image->size; offset += sizeof piece) {
		const size_t size = MIN(sizeof piece, image->size - offset);
		if (!files_read_at(descriptor, piece, size, offset))
			return false;
		checksum = crc32(checksum, piece, (uInt)size);
	}
	return checksum == wanted;
}

static struct image *open_linked(struct debug_search *debug, const char *root, const char *path,
				 const struct image *owner, uint32_t checksum)
{
	struct image *image = image_open(&debug->search->images, root, path, &debug->readers);
	note_refusal(debug, root, path);
	if (!image)
		return NULL;
	const bool matches = !files_same_inode(&image->status, &owner->status) &&
			     (owner->build_id.size && image->build_id.size
				      ? build_id_equal(&image->build_id, &owner->build_id)
				      : has_checksum(image, checksum));
	log_line("symbols: %s%s: %s", root, path, matches ? "found" : "belongs to another build");
	if (matches)
		return image;
	image_free(image);
	return NULL;
}

static int folder_length(const char *path)
{
	return (int)(text_file_name(path) - path);
}

static struct image *find_by_link(struct debug_search *debug, const struct roots *roots,
				  struct image *image, const char *path)
{
	static const struct {
		const char *before_folder;
		const char *after_folder;
	} PLACES[] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
	struct cursor link = image_named_bytes(image, ".gnu_debuglink");
	const char *name = cursor_text(&link);
	cursor_take(&link, -(strlen(name) + 1) & 3);
	const uint32_t checksum = cursor_u32(&link);
	if (link.overrun || strchr(name, '/'))
		return NULL;
	struct image *found = NULL;
	for (size_t root = 0; root < roots->count; root++) {
		if (roots->items[root] == roots->process)
			path = search_path_in_root(roots->process, path);
		for (size_t place = 0; !found && place < COUNT_OF(PLACES); place++) {
			AUTO_FREE char *candidate = memory_format(
				"%s%.*s%s%s", PLACES[place].before_folder, folder_length(path),
				path, PLACES[place].after_folder, name);
			found = open_linked(debug, roots->items[root], candidate, image, checksum);
		}
	}
	if (!found && *debug->search->symfs)
		found = open_linked(debug, debug->search->symfs, name, image, checksum);
	return found;
}

struct image *search_debug_file(struct debug_search *debug, struct image *image, const char *path)
{
	struct roots roots;
	list_roots(&roots, debug->search, debug->pid);
	struct image *found = find_by_build_id(debug, &roots, &image->build_id);
	if (!found)
		found = find_by_link(debug, &roots, image, path);
	return found ? found : fetch(debug->search, &image->build_id, image);
}

struct image *search_shared_debug_file(struct debug_search *debug, struct image *image)
{
	struct cursor link = image_named_bytes(image, ".gnu_debugaltlink");
	const char *name = cursor_text(&link);
	if (!link.left || !image->path)
		return NULL;
	const struct build_id id = build_id_of(link.next, link.left);
	struct roots roots;
	list_roots(&roots, debug->search, debug->pid);
	/* A relative name counts from the debug file itself, not from its link under .build-id. */
	AUTO_FREE char *real = *image->root ? NULL : realpath(image->path, NULL);
	const char *base = real ? real : image->path;
	AUTO_FREE char *path =
		memory_format("%.*s%s", *name == '/' ? 0 : folder_length(base), base, name);
	struct image *found = find_by_build_id(debug, &roots, &id);
	for (size_t index = 0; !found && index < roots.count; index++)
		found = open_named(debug, roots.items[index], path, &id);
	return found ? found : fetch(debug->search, &id, image);
}
