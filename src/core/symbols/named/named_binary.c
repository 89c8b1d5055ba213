/* Stands behind an object that no process maps, and whose frames bring their own names: a script,
 * folded stacks, or a pool. All that it knows is that an offset in a script is a line. */
#include "core/record/named_frames.h"
#include "core/symbols/kind.h"

struct binary *binaries_for_name(struct binaries *binaries, enum frame_kind kind, const char *path)
{
	const struct mmap_record identity = {.path = path, .major = kind, .minor = UINT32_MAX};
	struct binary *binary = binaries_intern(binaries, &identity, &NAMED_BINARY, sizeof *binary);
	binary->frame_kind = kind;
	return binary;
}

static size_t named_places(struct binary *binary, uint64_t offset, struct source_place *places,
			   size_t capacity)
{
	if (!frame_traits(binary->frame_kind)->has_line || offset > NAMED_FRAME_LINE_LIMIT ||
	    !capacity)
		return 0;
	*places = (struct source_place){.file = binary->path, .line = (uint32_t)offset};
	return 1;
}

/* The target chose the path, so root opens it only if anybody could. */
static struct readers named_readers(struct binary *binary)
{
	return users_or_anybody(&binary->owner->search.users, binary->path, false);
}

const struct binary_kind NAMED_BINARY = {.places = named_places, .readers = named_readers};
