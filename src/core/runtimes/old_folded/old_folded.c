/* When earlier releases saved folded stacks, they made up a mapping, with a symbol for each name.
 * This turns those addresses back into the named frames that the folded reader gives today. */
#include "core/runtimes/runtimes.h"

#define FRAMES_LIMIT_BYTES (64 * MIB)

enum {
	FUNCTION_BYTES = 16,
	/* A root that gave its name to the thread was at most this far into its function. */
	THREAD_OFFSET = 2,
};

struct old_folded {
	struct mmap_record mapping; /* Its length is 0 in any other recording. */
	struct buffer frames;       /* One for each symbol. */
	struct map start_of_frame;  /* By address / FUNCTION_BYTES, and counted from 1. */
	ARRAY(uint64_t) chain;
};

static bool is_made_up(const struct old_folded *folded, uint64_t address)
{
	return address - folded->mapping.start < folded->mapping.length;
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
	*map_at(&folded->start_of_frame, record->symbol.start / FUNCTION_BYTES) =
		folded->frames.count + 1;
	named_frames_add(&folded->frames, &(struct named_frame){.kind = FRAME_FOLDED,
								.function = record->symbol.name,
								.file = FOLDED_OBJECT_NAME});
	return false;
}

/* Other addresses stay in the chain: they stand for marks, or their names were lost to damage. */
static void old_folded_add_frames(void *state, struct record *record, struct buffer *frames)
{
	struct old_folded *folded = state;
	struct sample_record *sample = &record->sample;
	if (!folded->mapping.length)
		return;
	folded->chain.count = 0;
	for (uint32_t index = 0; index < sample->chain_length; index++) {
		const uint64_t word = sample->chain[index];
		const uint64_t start = map_get(&folded->start_of_frame, word / FUNCTION_BYTES);
		const uint32_t position = (uint32_t)folded->chain.count;
		if (!start || frames->count > FRAMES_LIMIT_BYTES) {
			ARRAY_PUSH(&folded->chain, word);
			continue;
		}
		struct cursor bytes = cursor_over(folded->frames.items + start - 1,
						  folded->frames.count - start + 1);
		struct named_frame root;
		if (word % FUNCTION_BYTES > THREAD_OFFSET) {
			named_frames_add_copy(frames, bytes, position);
		} else if (named_frames_next(&bytes, &root)) {
			root.position = position;
			root.names_thread = true;
			named_frames_add(frames, &root);
		}
		/* The chain's first address is the sampled one, and 0 says that there is none. */
		if (word == sample->ip) {
			sample->ip = 0;
			ARRAY_PUSH(&folded->chain, 0);
		}
	}
	sample->chain = folded->chain.items;
	sample->chain_length = (uint32_t)folded->chain.count;
}

static void old_folded_deinit(void *state)
{
	struct old_folded *folded = state;
	buffer_deinit(&folded->frames);
	map_deinit(&folded->start_of_frame);
	ARRAY_FREE(&folded->chain);
}

const struct runtime OLD_FOLDED_RUNTIME = {
	.state_bytes = sizeof(struct old_folded),
	.note = old_folded_note,
	.add_frames = old_folded_add_frames,
	.deinit = old_folded_deinit,
};
