/* Gives back the memory of binaries that have stopped running. */
#include "core/symbols/parts.h"

bool binary_is_running(const struct binary *binary)
{
	return binary->jit && !binary->has_ended;
}

size_t binary_loaded_bytes(const struct binary *binary)
{
	if (binary->jit)
		return jit_map_bytes(binary->jit);
	return binary->file ? elf_file_loaded_bytes(binary->file) : 0;
}

void binary_unload(struct binary *binary)
{
	if (binary->jit)
		jit_map_unload(binary->jit);
	if (binary->file)
		elf_file_unload(binary->file);
}

void binary_keep(struct binary *binary)
{
	for (; binary && !binary->kept; binary = binary->parent)
		binary->kept = true;
}

void binary_free(struct binary *binary)
{
	elf_file_free(binary->file);
	jit_map_free(binary->jit);
	free(binary);
}

static void keep_own(struct binaries *binaries)
{
	struct map_slot slot;
	binary_keep(binaries->kernel);
	for (size_t position = 0; map_next(&binaries->jit_of_pid, &position, &slot);)
		binary_keep((struct binary *)slot.value);
	for (size_t position = 0; map_next(&binaries->program_of_pid, &position, &slot);)
		binary_keep(((struct program *)slot.value)->binary);
}

static void sweep_identities(struct binaries *binaries)
{
	struct map kept = {0};
	struct map_slot slot;
	for (size_t position = 0; map_next(&binaries->binary_of_identity, &position, &slot);)
		if (((const struct binary *)slot.value)->kept)
			*map_at(&kept, slot.key) = slot.value;
	map_deinit(&binaries->binary_of_identity);
	binaries->binary_of_identity = kept;
}

void binaries_sweep(struct binaries *binaries)
{
	keep_own(binaries);
	sweep_identities(binaries);
	CLEANUP(map_deinit) struct map paths = {0};
	/* A record that is on its way to a recording may point at it. */
	text_mark(&paths, binaries->latest_path);
	size_t count = 0;
	ARRAY_EACH(slot, &binaries->all) {
		struct binary *binary = *slot;
		if (!binary->kept) {
			binary_free(binary);
			continue;
		}
		binary->kept = false;
		binaries->all.items[count++] = binary;
		text_mark(&paths, binary->module.path);
		if (binary->file)
			text_mark(&paths, intern_text(&binaries->paths, binary->file->path));
	}
	binaries->all.count = count;
	text_pool_sweep(&binaries->paths, &paths);
	users_sweep(&binaries->search.users, &binaries->paths);
}
