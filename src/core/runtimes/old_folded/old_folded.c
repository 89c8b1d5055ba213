/* When earlier releases saved folded stacks, they made up a mapping, with a symbol for each name.
 * This turns those addresses back into the named frames that the folded reader gives today. */
#include "core/base/intern.h"
#include "core/runtimes/runtimes.h"

/* Where `w` put the functions that the memory budget had pooled. */
#define POOL_OFFSET UINT64_C(0xfffff000)
#define FRAMES_LIMIT_BYTES (64 * MIB)

enum {
	FUNCTION_BYTES = 16,
	/* A root that gave its name to the thread was at most this far into its function. */
	THREAD_OFFSET = 2,
};

struct old_folded {
	struct mmap_record mapping; /* Its length is 0 in any other recording. */
	struct text_pool texts;
	struct map names; /* By the number of the function. */
	ARRAY(uint64_t) chain;
};

static bool is_made_up(const struct old_folded *folded, uint64_t address)
{
	return address - folded->mapping.start < folded->mapping.length;
}

static uint64_t offset_of(const struct old_folded *folded, uint64_t address)
{
	return address - folded->mapping.start + folded->mapping.file_offset;
}

static bool old_folded_note(void *state, const struct runtime_host *host,
			    const struct record *record)
{
	struct old_folded *folded = state;
	if (!host->live && record->kind == RECORD_MMAP && record->mmap.path &&
	    !strcmp(record->mmap.path, FOLDED_OBJECT_NAME)) {
		folded->mapping = record->mmap;
		return false;
	}
	if (record->kind != RECORD_SYMBOL || !is_made_up(folded, record->symbol.start))
		return true;
	*map_at(&folded->names, offset_of(folded, record->symbol.start) / FUNCTION_BYTES) =
		(uintptr_t)intern_text(&folded->texts, record->symbol.name);
	return false;
}

static const char *name_at(const struct old_folded *folded, uint64_t offset)
{
	const char *name = map_pointer(map_get(&folded->names, offset / FUNCTION_BYTES));
	if (name)
		return name;
	return offset - POOL_OFFSET < FUNCTION_BYTES ? "[pooled in folded stacks]"
						     : "[unknown in folded stacks]";
}

/* The addresses become 0, which is no frame. Those that stand for a mark stay. */
static void old_folded_add_frames(void *state, struct record *record, struct buffer *frames)
{
	struct old_folded *folded = state;
	struct sample_record *sample = &record->sample;
	if (!folded->mapping.length)
		return;
	folded->chain.count = 0;
	for (uint32_t index = 0; index < sample->chain_length && frames->count < FRAMES_LIMIT_BYTES;
	     index++) {
		const uint64_t word = sample->chain[index];
		const uint64_t offset = offset_of(folded, word);
		ARRAY_PUSH(&folded->chain, is_made_up(folded, word) ? 0 : word);
		if (is_made_up(folded, word))
			named_frames_add(
				frames,
				&(struct named_frame){
					.kind = OBJECT_FOLDED,
					.position = index,
					.function = name_at(folded, offset),
					.file = FOLDED_OBJECT_NAME,
					.names_thread = offset % FUNCTION_BYTES <= THREAD_OFFSET &&
							offset - POOL_OFFSET >= FUNCTION_BYTES});
	}
	sample->ip = is_made_up(folded, sample->ip) ? 0 : sample->ip;
	sample->chain = folded->chain.items;
	sample->chain_length = (uint32_t)folded->chain.count;
}

static void old_folded_deinit(void *state)
{
	struct old_folded *folded = state;
	text_pool_deinit(&folded->texts);
	map_deinit(&folded->names);
	ARRAY_FREE(&folded->chain);
}

const struct runtime OLD_FOLDED_RUNTIME = {
	.state_bytes = sizeof(struct old_folded),
	.note = old_folded_note,
	.add_frames = old_folded_add_frames,
	.deinit = old_folded_deinit,
};
