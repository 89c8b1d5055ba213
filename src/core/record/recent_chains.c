/* A shortened chain is the frames that are its own, and then the number of those that it shares. */
#include "core/record/recent_chains.h"

void recent_chains_deinit(struct recent_chains *chains)
{
	for (size_t index = 0; index < RECENT_CHAINS; index++)
		suffix_buffer_deinit(&chains->by_thread[index]);
	ARRAY_FREE(&chains->shortened);
}

size_t recent_chains_bytes(const struct recent_chains *chains)
{
	size_t bytes = 0;
	for (size_t index = 0; index < RECENT_CHAINS; index++)
		bytes += chains->by_thread[index].size;
	return bytes;
}

void recent_chains_forget(struct recent_chains *chains)
{
	for (size_t index = 0; index < RECENT_CHAINS; index++)
		chains->by_thread[index].size = 0;
}

static struct suffix_buffer *chain_of(struct recent_chains *chains, const struct record *record)
{
	return &chains->by_thread[(uint32_t)record->tid % RECENT_CHAINS];
}

void recent_chains_shorten(struct recent_chains *chains, struct record *record)
{
	struct sample_record *sample = &record->sample;
	if (!sample->chain_length)
		return;
	const size_t shared =
		suffix_buffer_follow(chain_of(chains, record), sample->chain, sample->chain_length);
	const size_t own_count = sample->chain_length - shared;
	ARRAY_RESERVE(&chains->shortened, own_count + 1);
	memcpy(chains->shortened.items, sample->chain, own_count * sizeof *sample->chain);
	chains->shortened.items[own_count] = shared;
	sample->chain = chains->shortened.items;
	sample->chain_length = (uint32_t)own_count + 1;
}

void recent_chains_restore(struct recent_chains *chains, struct record *record)
{
	struct sample_record *sample = &record->sample;
	if (!sample->chain_length)
		return;
	const size_t own_count = sample->chain_length - 1;
	const size_t shared = sample->chain[own_count];
	sample->chain = suffix_buffer_update(chain_of(chains, record), sample->chain,
					     own_count * sizeof *sample->chain,
					     shared * sizeof *sample->chain);
	sample->chain_length = (uint32_t)(own_count + shared);
}
