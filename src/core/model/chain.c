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

static void add(struct stretches *stretches, struct stretch stretch)
{
	ARRAY_PUSH(stretches, stretch);
	stretches->address_count += stretch.count;
}

void chain_split(const struct record *record, struct stretches *stretches)
{
	const struct sample_record *sample = &record->sample;
	const enum domain sampled = chain_sampled_domain(record);
	stretches->count = stretches->address_count = 0;
	add(stretches, (struct stretch){&sample->ip, 1, sampled, FRAME_SAMPLED});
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
		while (word && !exact && index < sample->chain_length &&
		       is_address(sample->chain[index]))
			index++;
		const bool is_leaf = first && domain == sampled;
		if (word && !is_leaf)
			add(stretches,
			    (struct stretch){sample->chain + start, index - start, domain,
					     exact ? FRAME_SAMPLED : FRAME_CALL});
		first = exact = false;
	}
}
