#include "core/runtimes/runtimes.h"

extern const struct runtime OLD_FOLDED_RUNTIME;
static const struct runtime *const ALL[] = {&OLD_FOLDED_RUNTIME};

struct runtimes {
	struct runtime_host host;
	void *states[COUNT_OF(ALL)];
	struct buffer frames;
};

struct runtimes *runtimes_new(struct runtime_host host)
{
	struct runtimes *runtimes = NEW(struct runtimes);
	runtimes->host = host;
	for (size_t index = 0; index < COUNT_OF(ALL); index++)
		runtimes->states[index] = memory_zeroed(1, ALL[index]->state_bytes);
	return runtimes;
}

void runtimes_free(struct runtimes *runtimes)
{
	for (size_t index = 0; index < COUNT_OF(ALL); index++) {
		ALL[index]->deinit(runtimes->states[index]);
		free(runtimes->states[index]);
	}
	buffer_deinit(&runtimes->frames);
	free(runtimes);
}

bool runtimes_see(struct runtimes *runtimes, struct record *record)
{
	if (record->kind != RECORD_SAMPLE) {
		bool goes_on = true;
		for (size_t index = 0; index < COUNT_OF(ALL); index++)
			goes_on &=
				ALL[index]->note(runtimes->states[index], &runtimes->host, record);
		return goes_on;
	}
	struct sample_record *sample = &record->sample;
	for (size_t index = 0; index < COUNT_OF(ALL) && !sample->named_frames_bytes; index++) {
		runtimes->frames.count = 0;
		ALL[index]->add_frames(runtimes->states[index], record, &runtimes->frames);
		sample->named_frames = runtimes->frames.items;
		sample->named_frames_bytes = (uint32_t)runtimes->frames.count;
	}
	return true;
}
