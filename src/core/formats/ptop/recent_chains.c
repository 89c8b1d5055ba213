/* A shortened chain is the frames that are its own, and then the number of those that it shares. */
#include "core/formats/ptop/recent_chains.h"

void recent_chains_deinit(struct recent_chains *chains)
{
	for (size_t index = 0; index < RECENT_CHAINS; index++)
		ARRAY_FREE(&chains->by_thread[index].words);
	ARRAY_FREE(&chains->shortened);
}

size_t recent_chains_bytes(const struct recent_chains *chains)
{
	size_t words = 0;
	for (size_t index = 0; index < RECENT_CHAINS; index++)
		words += chains->by_thread[index].length;
	return words * sizeof(uint64_t);
}

void recent_chains_forget(struct recent_chains *chains)
{
	for (size_t index = 0; index < RECENT_CHAINS; index++)
		chains->by_thread[index].length = 0;
}

static struct recent_chain *chain_of(struct recent_chains *chains, const struct record *record)
{
	return &chains->by_thread[(uint32_t)record->tid % RECENT_CHAINS];
}

/* Keeps `shared` outer frames, puts the others in front, and returns the whole. */
static const uint64_t *update(struct recent_chain *recent, const uint64_t *own, uint32_t own_count,
			      uint32_t shared)
{
	const size_t had = recent->words.count;
	recent->length = own_count + shared;
	if (recent->length > had) {
		ARRAY_EXTEND(&recent->words, 2 * (size_t)recent->length);
		memmove(recent->words.items + recent->words.count - shared,
			recent->words.items + had - shared, shared * sizeof *own);
	}
	uint64_t *whole = recent->words.items + recent->words.count - recent->length;
	return memcpy(whole, own, own_count * sizeof *own);
}

void recent_chains_shorten(struct recent_chains *chains, struct record *record)
{
	struct sample_record *sample = &record->sample;
	struct recent_chain *recent = chain_of(chains, record);
	if (!sample->chain_length)
		return;
	uint32_t own_count = sample->chain_length;
	uint32_t shared = 0;
	for (;
	     own_count && shared < recent->length &&
	     sample->chain[own_count - 1] == recent->words.items[recent->words.count - shared - 1];
	     shared++)
		own_count--;
	update(recent, sample->chain, own_count, shared);
	ARRAY_RESERVE(&chains->shortened, (size_t)own_count + 1);
	memcpy(chains->shortened.items, sample->chain, own_count * sizeof *sample->chain);
	chains->shortened.items[own_count] = shared;
	sample->chain = chains->shortened.items;
	sample->chain_length = own_count + 1;
}

void recent_chains_restore(struct recent_chains *chains, struct record *record)
{
	struct sample_record *sample = &record->sample;
	struct recent_chain *recent = chain_of(chains, record);
	if (!sample->chain_length)
		return;
	const uint32_t own_count = sample->chain_length - 1;
	sample->chain =
		update(recent, sample->chain, own_count, (uint32_t)sample->chain[own_count]);
	sample->chain_length = recent->length;
}
