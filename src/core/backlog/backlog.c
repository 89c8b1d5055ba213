#include "core/backlog/backlog.h"

#include <pthread.h>

#include "core/backlog/checkpoint.h"
#include "core/backlog/rebase.h"

struct backlog {
	struct sink sink;
	size_t cap_bytes;
	bool keep_stacks;

	pthread_mutex_t chunks_lock; /* Held for no longer than it takes to close a chunk. */
	struct chunks chunks;
	uint64_t latest_ns;

	/* Taken before the other. A save holds it while it copies the checkpoint, and the oldest
	 * chunk then simply stays a little longer. */
	pthread_mutex_t checkpoint_lock;
	struct checkpoint checkpoint;
	struct bundle_reader reader;
	struct backlog_extent extent;
	uint64_t start_ns; /* Of sampling, or UNKNOWN. */

	atomic_size_t checkpoint_bytes;
};

static void note_departure(struct backlog *self, const struct record *record)
{
	if (record->kind == RECORD_RUN) {
		self->start_ns = record->run.start_ns;
		self->extent.is_timed = record->run.timed;
	}
	if (record->kind == RECORD_SAMPLE && self->start_ns == UNKNOWN)
		self->start_ns = record->time_ns;
	if (record->kind == RECORD_SAMPLE && !record->sample.derived)
		self->extent.dropped_samples += record->sample.count;
	self->extent.is_cut = true;
}

static struct chunk *take_excess(struct backlog *self)
{
	pthread_mutex_lock(&self->chunks_lock);
	const bool over = self->chunks.closed.count &&
			  self->chunks.closed_bytes + self->checkpoint_bytes > self->cap_bytes;
	struct chunk *oldest = over ? chunks_take_oldest(&self->chunks) : NULL;
	pthread_mutex_unlock(&self->chunks_lock);
	return oldest;
}

static void drop_excess(struct backlog *self)
{
	if (pthread_mutex_trylock(&self->checkpoint_lock) != 0)
		return;
	for (struct chunk *oldest; (oldest = take_excess(self));) {
		chunk_unpack(oldest, &self->reader);
		for (struct record record; bundle_next(&self->reader, &record);) {
			note_departure(self, &record);
			checkpoint_add(&self->checkpoint, &record);
		}
		self->checkpoint_bytes = self->checkpoint.bytes;
	}
	pthread_mutex_unlock(&self->checkpoint_lock);
}

static bool keep_record(struct sink *sink, const struct record *record, struct error *error)
{
	struct backlog *self = (struct backlog *)sink;
	(void)error;
	struct record kept = *record;
	struct sample_record *sample = &kept.sample;
	if (kept.kind == RECORD_SAMPLE)
		sample->stack_number = sample->stack_kept_bytes = 0;
	/* Registers that came with a stack copy go or stay with it, as in a file. */
	if (kept.kind == RECORD_SAMPLE && sample->stack_limit_bytes && !self->keep_stacks) {
		sample->registers = NULL;
		sample->stack = NULL;
		sample->stack_bytes = sample->stack_limit_bytes = 0;
	}
	pthread_mutex_lock(&self->chunks_lock);
	chunks_append(&self->chunks, &kept);
	if (record->time_ns != UNKNOWN)
		self->latest_ns = MAX(self->latest_ns, record->time_ns);
	const bool over = self->chunks.closed_bytes + self->checkpoint_bytes > self->cap_bytes;
	pthread_mutex_unlock(&self->chunks_lock);
	if (over)
		drop_excess(self);
	return true;
}

void backlog_free(struct backlog *self)
{
	if (!self)
		return;
	chunks_deinit(&self->chunks);
	checkpoint_deinit(&self->checkpoint);
	bundle_reader_deinit(&self->reader);
	free(self);
}

struct backlog *backlog_new(size_t cap_bytes, bool keep_stacks)
{
	struct backlog *self = NEW(struct backlog);
	*self = (struct backlog){
		.sink = {.write = keep_record},
		.cap_bytes = cap_bytes,
		.keep_stacks = keep_stacks,
		.chunks_lock = PTHREAD_MUTEX_INITIALIZER,
		.checkpoint_lock = PTHREAD_MUTEX_INITIALIZER,
		.checkpoint.limit_bytes = cap_bytes / 4 * 3,
		.start_ns = UNKNOWN,
	};
	return self;
}

struct sink *backlog_sink(struct backlog *self)
{
	return &self->sink;
}

struct sentence backlog_describe_part(const struct backlog_extent *extent)
{
	if (!extent->is_timed)
		return sentence_of("what followed the first %s samples",
				   units_count(extent->dropped_samples).text);
	return sentence_of("the run from %s to %s", units_duration(extent->from_ns).text,
			   units_duration(extent->to_ns).text);
}

static void append_notice(struct chunks *saved, const struct backlog_extent *extent,
			  size_t cap_bytes)
{
	AUTO_FREE char *text = memory_format(
		"This recording holds only %s: it was saved from the screens, which keep %s of "
		"records.%s%s",
		backlog_describe_part(extent).text, units_bytes(cap_bytes).text,
		extent->is_timed ? " Its times and totals count from the start of that part." : "",
		extent->may_lack_state ? " Some names and mappings from before may be missing."
				       : "");
	struct record notice = record_of(RECORD_NOTICE, 0);
	notice.notice.text = text;
	chunks_append(saved, &notice);
}

static void take_snapshot(struct backlog *self, struct chunks *saved, struct backlog_extent *extent,
			  struct rebase *rebase)
{
	pthread_mutex_lock(&self->checkpoint_lock);
	checkpoint_restore(&self->checkpoint, saved);
	CLEANUP(chunks_deinit) struct chunks kept = {0};
	pthread_mutex_lock(&self->chunks_lock);
	chunks_share(&kept, &self->chunks);
	const uint64_t latest_ns = self->latest_ns;
	pthread_mutex_unlock(&self->chunks_lock);
	/* Until the first sample has left, no time has. */
	const uint64_t start_ns = self->start_ns;
	*rebase = (struct rebase){.old_start_ns = start_ns,
				  .start_ns = MAX(self->checkpoint.now_ns, start_ns)};
	*extent = self->extent;
	extent->from_ns = rebase->start_ns - start_ns;
	extent->to_ns = latest_ns - MIN(start_ns, latest_ns);
	extent->may_lack_state = self->checkpoint.overflowed;
	pthread_mutex_unlock(&self->checkpoint_lock);
	extent->is_timed &= start_ns != UNKNOWN;
	if (extent->is_cut)
		append_notice(saved, extent, self->cap_bytes);
	chunks_share(saved, &kept);
}

bool backlog_save(struct backlog *self, struct sink *to, struct backlog_extent *extent,
		  struct error *error)
{
	CLEANUP(chunks_deinit) struct chunks saved = {0};
	CLEANUP(bundle_reader_deinit) struct bundle_reader reader = {0};
	CLEANUP(rebase_deinit) struct rebase rebase;
	take_snapshot(self, &saved, extent, &rebase);
	const bool rebases = extent->is_cut && extent->is_timed;
	/* Each chunk is let go once it is written, as the backlog may have dropped it by now. */
	while (saved.closed.count) {
		chunk_unpack(chunks_take_oldest(&saved), &reader);
		for (struct record record; bundle_next(&reader, &record);)
			if ((!rebases || rebase_apply(&rebase, &record)) &&
			    !to->write(to, &record, error))
				return false;
	}
	return true;
}
