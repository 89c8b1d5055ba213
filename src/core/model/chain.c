#include "core/model/chain.h"

enum domain chain_sampled_domain(const struct record *record)
{
	switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return DOMAIN_USER;
	case PERF_RECORD_MISC_KERNEL:
		return DOMAIN_KERNEL;
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return record->sample.ip >> 63 ? DOMAIN_KERNEL : DOMAIN_USER;
	default:
		return DOMAIN_FOREIGN;
	}
}

static enum domain domain_of_mark(uint64_t mark)
{
	if (mark == (uint64_t)PERF_CONTEXT_USER)
		return DOMAIN_USER;
	return mark == (uint64_t)PERF_CONTEXT_KERNEL ? DOMAIN_KERNEL : DOMAIN_FOREIGN;
}

static bool is_address(uint64_t word)
{
	return word - 1 < (uint64_t)PERF_CONTEXT_MAX - 1;
}

static uint32_t end_of_addresses(const uint64_t *words, size_t index, size_t limit,
				 size_t known_from)
{
	const size_t unknown_end = MIN(limit, known_from);
	while (index < unknown_end && is_address(words[index]))
		index++;
	return (uint32_t)(index < unknown_end ? index : MAX(index, limit));
}

static inline void add_run(struct chain *chain, struct chain_run run)
{
	ARRAY_PUSH(&chain->runs, run);
	chain->frame_count += run.count;
}

static void unpack_named(struct chain *chain, const struct sample_record *sample)
{
	struct cursor bytes = cursor_over(sample->named_frames, sample->named_frames_bytes);
	chain->named_bytes = bytes;
	const size_t most = bytes.left / sizeof(struct named_frame_header);
	struct chain_named *frames = ARRAY_RESERVE(&chain->named_frames, most);
	uint64_t *keys = ARRAY_RESERVE(&chain->named_keys, most);
	size_t count = 0;
	for (const struct named_frame_header *header; (header = named_frames_skip(&bytes));
	     count++) {
		const uint32_t offset =
			(uint32_t)((const uint8_t *)header - chain->named_bytes.next);
		frames[count] = (struct chain_named){header->position, offset};
		keys[count] = header->key;
	}
	chain->named_frames.count = chain->named_keys.count = count;
	chain->named_taken = 0;
}

/* Adds the named frames up to a position, and returns the position of the next, or UINT32_MAX. */
static uint32_t add_named(struct chain *chain, uint32_t position)
{
	const struct chain_named *frames = chain->named_frames.items;
	const size_t first = chain->named_taken;
	size_t end = first;
	while (end < chain->named_frames.count && frames[end].position <= position)
		end++;
	if (end > first)
		add_run(chain, (struct chain_run){chain->named_keys.items + first,
						  (uint32_t)(end - first), DOMAIN_NAMED, 0});
	chain->named_taken = end;
	return end < chain->named_frames.count ? frames[end].position : UINT32_MAX;
}

/* The sampled address stands in for the chain's first, so it calls the named frames before that.
 * Returns a position that no other named frame comes before. */
static uint32_t add_named_leaves(struct chain *chain, const struct sample_record *sample)
{
	unpack_named(chain, sample);
	uint32_t index = 0;
	while (index < sample->chain_length && !is_address(sample->chain[index]))
		index++;
	return sample->ip && index < sample->chain_length ? add_named(chain, index) : 0;
}

void chain_split(struct chain *chain, const struct record *record, size_t known)
{
	const struct sample_record *sample = &record->sample;
	const enum domain sampled = chain_sampled_domain(record);
	const bool has_named = sample->named_frames_bytes;
	chain->runs.count = chain->frame_count = 0;
	uint32_t next_named = has_named ? add_named_leaves(chain, sample) : UINT32_MAX;
	if (sample->ip || !has_named)
		add_run(chain, (struct chain_run){&sample->ip, 1, sampled, ADDRESS_SAMPLED});
	enum domain domain = sampled;
	bool exact = true;
	bool first = true;
	for (uint32_t index = 0; index < sample->chain_length;) {
		const uint32_t start = index++;
		const uint64_t word = sample->chain[start];
		if (word >= (uint64_t)PERF_CONTEXT_MAX) {
			domain = domain_of_mark(word);
			exact = true;
			continue;
		}
		/* The chain starts where the interrupt came. A precise sample knows better, and may
		 * be from before the thread entered the kernel. */
		if (first && sampled == DOMAIN_USER && domain == DOMAIN_KERNEL)
			continue;
		if (next_named <= start)
			next_named = add_named(chain, start);
		if (word && !exact)
			index = end_of_addresses(sample->chain, index,
						 MIN(next_named, sample->chain_length),
						 sample->chain_length - known);
		const bool is_leaf = first && domain == sampled;
		if (word && !is_leaf)
			add_run(chain,
				(struct chain_run){sample->chain + start, index - start, domain,
						   exact ? ADDRESS_SAMPLED : ADDRESS_CALL});
		first = exact = false;
	}
	if (has_named)
		add_named(chain, UINT32_MAX);
}

void chain_deinit(struct chain *chain)
{
	ARRAY_FREE(&chain->runs);
	ARRAY_FREE(&chain->named_frames);
	ARRAY_FREE(&chain->named_keys);
}
