#include "core/formats/perf/samples.h"

enum {
	WAITING_LIMIT = 1024
};

void samples_deinit(struct samples *samples)
{
	ARRAY_EACH(held, &samples->waiting)
		free(held->bytes);
	ARRAY_EACH(held, &samples->ready)
		free(held->bytes);
	ARRAY_FREE(&samples->waiting);
	ARRAY_FREE(&samples->ready);
	buffer_deinit(&samples->deferred_chain);
	buffer_deinit(&samples->chain);
	map_deinit(&samples->last_values);
}

/* Starts a new chain with the first `kept` words of the sample's, then the mark of user space. */
static void begin_user_chain(struct samples *samples, const struct sample_record *sample,
			     uint32_t kept)
{
	samples->chain.count = 0;
	buffer_append(&samples->chain, sample->chain, kept * sizeof *sample->chain);
	buffer_u64(&samples->chain, PERF_CONTEXT_USER);
}

static void end_chain(const struct samples *samples, struct sample_record *sample)
{
	sample->chain = (const void *)samples->chain.items;
	sample->chain_length = (uint32_t)(samples->chain.count / WIRE_WORD);
}

static void chain_branches(struct samples *samples, struct record *record, struct cursor branches)
{
	struct sample_record *sample = &record->sample;
	uint32_t mark = 0;
	while (mark < sample->chain_length && sample->chain[mark] != PERF_CONTEXT_USER)
		mark++;
	uint64_t newest[2]; /* From and to. */
	memcpy(newest, branches.next, sizeof newest);
	const bool in_user =
		(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	begin_user_chain(samples, sample, mark);
	if (mark + 1 < sample->chain_length)
		buffer_u64(&samples->chain, sample->chain[mark + 1]);
	else
		buffer_u64(&samples->chain, in_user ? sample->ip : newest[1]);
	while (branches.left) {
		struct cursor branch = cursor_part(&branches, WIRE_BRANCH_BYTES);
		const uint64_t call = cursor_u64(&branch);
		/* One past the call's start is looked up as a return address is. */
		if (call)
			buffer_u64(&samples->chain, call + 1);
	}
	end_chain(samples, sample);
}

/* How much the counter that `read` is at has grown since its last sample. */
static uint64_t take_growth(struct samples *samples, const struct perf_event_attr *attr,
			    const struct wire_read *read, int32_t tid)
{
	/* Inherited counters share an id and count for each thread. */
	uint64_t *last = map_at(&samples->last_values,
				read->id ^ map_pair(attr->inherit ? (uint32_t)tid : 0, 0));
	const uint64_t growth = read->value >= *last ? read->value - *last : read->value;
	*last = read->value;
	return growth;
}

static void split_group(struct samples *samples, const struct wire_format *format,
			struct record *record, struct cursor values)
{
	const struct perf_event_attr *attr = &format->attrs.items[record->event];
	if (!values.left || !(attr->read_format & PERF_FORMAT_ID))
		return;
	samples->members = wire_read_begin(values, attr->read_format);
	for (struct wire_read read = samples->members; wire_read_next(&read);)
		if (wire_event_of_id(format, read.id) == record->event) {
			const uint64_t growth = take_growth(samples, attr, &read, record->tid);
			record->sample.period = growth ?: record->sample.period;
			break;
		}
	samples->leader = *record;
}

static bool is_laid_out_alike(const struct perf_event_attr *member,
			      const struct perf_event_attr *leader)
{
	return !(member->sample_type & PERF_SAMPLE_REGS_INTR) ||
	       member->sample_regs_intr == leader->sample_regs_intr;
}

static bool next_member(struct samples *samples, const struct wire_format *format,
			struct record *record)
{
	while (wire_read_next(&samples->members)) {
		const struct record *leader = &samples->leader;
		const uint32_t event = wire_event_of_id(format, samples->members.id);
		if (event == NO_ID || event == leader->event)
			continue;
		const uint64_t growth = take_growth(samples, &format->attrs.items[leader->event],
						    &samples->members, leader->tid);
		if (!growth)
			continue;
		*record = *leader;
		record->event = event;
		record->sample.period = growth;
		record->sample.derived = true;
		if (!is_laid_out_alike(&format->attrs.items[event],
				       &format->attrs.items[leader->event]))
			record->sample.details = NULL;
		return true;
	}
	return false;
}

/* Moves to `ready` the oldest `count` samples, and all of thread `tid` unless that is NULL. */
static void release(struct samples *samples, size_t count, const int32_t *tid)
{
	size_t kept = 0;
	for (size_t index = 0; index < samples->waiting.count; index++) {
		const struct held_sample held = samples->waiting.items[index];
		if (index < count || (tid && held.tid == *tid))
			ARRAY_PUSH(&samples->ready, held);
		else
			samples->waiting.items[kept++] = held;
	}
	samples->waiting.count = kept;
	samples->deferred_chain.count = 0;
}

static bool is_deferred(const struct sample_record *sample)
{
	return sample->chain_length >= 2 &&
	       sample->chain[sample->chain_length - 2] == WIRE_CONTEXT_USER_DEFERRED;
}

bool samples_complete(struct samples *samples, const struct wire_format *format,
		      struct cursor bytes, struct record *record,
		      const struct wire_details *details)
{
	const struct perf_event_attr *attr = &format->attrs.items[record->event];
	if (details->branches.left && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) {
		chain_branches(samples, record, details->branches);
	} else if (is_deferred(&record->sample)) {
		if (samples->waiting.count >= WAITING_LIMIT)
			release(samples, WAITING_LIMIT / 4, NULL);
		const uint64_t cookie = record->sample.chain[record->sample.chain_length - 1];
		ARRAY_PUSH(&samples->waiting,
			   (struct held_sample){memory_copy(bytes.next, bytes.left), bytes.left,
						record->tid, cookie});
		return false;
	}
	split_group(samples, format, record, details->read);
	return true;
}

void samples_take_deferred(struct samples *samples, const struct record *record,
			   const struct wire_details *details)
{
	release(samples, 0, &record->tid);
	samples->deferred_cookie = details->cookie;
	buffer_append(&samples->deferred_chain, details->chain.next, details->chain.left);
}

bool samples_stop_waiting(struct samples *samples)
{
	const bool any = samples->waiting.count;
	release(samples, SIZE_MAX, NULL);
	return any;
}

bool samples_next(struct samples *samples, const struct wire_format *format, struct record *record)
{
	if (next_member(samples, format, record))
		return true;
	while (samples->next_ready < samples->ready.count) {
		const struct held_sample *held = &samples->ready.items[samples->next_ready++];
		struct sample_record *sample = &record->sample;
		/* A stream may have described new events since the first decoding. */
		if (!wire_decode(format, held->bytes, held->size, record, &samples->details) ||
		    record->event == NO_ID || !is_deferred(sample))
			continue;
		if (held->cookie == samples->deferred_cookie && samples->deferred_chain.count) {
			begin_user_chain(samples, sample, sample->chain_length - 2);
			buffer_append(&samples->chain, samples->deferred_chain.items,
				      samples->deferred_chain.count);
			end_chain(samples, sample);
		} else {
			sample->chain_length -= 2;
			sample->end = STACK_BROKEN;
		}
		sample->details = &samples->details;
		split_group(samples, format, record, samples->details.read);
		return true;
	}
	while (samples->ready.count)
		free(samples->ready.items[--samples->ready.count].bytes);
	samples->next_ready = 0;
	return false;
}
