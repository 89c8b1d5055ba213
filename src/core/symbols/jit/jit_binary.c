/* All the anonymous code of one process, named by its JIT map. What the kind's binaries share is a
 * map from each running process's pid to its binary. */
#include "core/base/text.h"
#include "core/symbols/elf/elf_binary.h"
#include "core/symbols/jit/jit_map.h"
#include "core/symbols/mapped_path.h"

struct jit_binary {
	struct binary binary;
	struct jit_map *map;
};

static struct jit_map *map_of(const struct binary *binary)
{
	return ((const struct jit_binary *)binary)->map;
}

static struct binary *of_process(struct binaries *binaries, int32_t pid)
{
	uint64_t *slot = map_at(binaries_shared(binaries, &JIT_BINARY), (uint32_t)pid);
	if (!*slot) {
		struct jit_binary *jit = binaries_add(binaries, &JIT_BINARY, sizeof *jit);
		jit->binary.name = "[jit]";
		jit->binary.running = true;
		jit->map = jit_map_new(&binaries->search, pid);
		*slot = (uintptr_t)jit;
	}
	return (struct binary *)*slot;
}

static void jit_shared_deinit(void *running)
{
	map_deinit(running);
}

static void jit_shared_keep(void *running)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(running, &position, &slot);)
		binary_keep((struct binary *)slot.value);
}

static void jit_end_process(void *running, int32_t pid)
{
	struct jit_binary *jit = (struct jit_binary *)map_get(running, (uint32_t)pid);
	if (jit) {
		jit->binary.running = false;
		jit_map_end(jit->map);
	}
	map_remove(running, (uint32_t)pid);
}

/* Some JITs map their code twice, through a memfd: once to write and once to run. */
static bool is_bare_memfd(struct binaries *binaries, struct record record)
{
	if (!text_starts_with(record.mmap.path, "/memfd:"))
		return false;
	const struct elf_file *file = elf_binary_open(binaries, &record);
	return !file->image && !file->binary.build_id.size;
}

static struct binary *jit_for_mmap(struct binaries *binaries, const struct record *record)
{
	return mapped_path_is_anonymous(record->mmap.path) || is_bare_memfd(binaries, *record)
		       ? of_process(binaries, record->pid)
		       : NULL;
}

static struct binary *jit_for_child(struct binary *parent, int32_t pid)
{
	struct binary *binary = of_process(parent->owner, pid);
	if (!binary->parent && binary != parent)
		binary->parent = parent;
	return binary;
}

static bool jit_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol)
{
	return jit_map_find(map_of(binary), offset, symbol) ||
	       (binary->parent && jit_map_find(map_of(binary->parent), offset, symbol));
}

static uint32_t jit_refresh(struct binary *binary)
{
	return jit_map_refresh(map_of(binary)) +
	       (binary->parent ? jit_map_refresh(map_of(binary->parent)) : 0);
}

static const char *jit_problem(struct binary *binary)
{
	return jit_map_problem(map_of(binary->parent ?: binary));
}

static bool jit_is_doubtful(const struct binary *binary)
{
	return jit_map_is_incomplete(map_of(binary));
}

static size_t jit_loaded_bytes(const struct binary *binary)
{
	return jit_map_bytes(map_of(binary));
}

static void jit_unload(struct binary *binary)
{
	jit_map_unload(map_of(binary));
}

static void jit_deinit(struct binary *binary)
{
	jit_map_free(map_of(binary));
}

const struct binary_kind JIT_BINARY = {
	.frame_kind = OBJECT_JIT,
	.shared_bytes = sizeof(struct map),
	.shared_deinit = jit_shared_deinit,
	.shared_keep = jit_shared_keep,
	.end_process = jit_end_process,
	.for_mmap = jit_for_mmap,
	.for_child = jit_for_child,
	.symbol = jit_symbol,
	.refresh = jit_refresh,
	.problem = jit_problem,
	.is_doubtful = jit_is_doubtful,
	.loaded_bytes = jit_loaded_bytes,
	.unload = jit_unload,
	.deinit = jit_deinit,
};
