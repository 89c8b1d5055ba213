#include "core/record/queue.h"

#include <sys/mman.h>

#include "core/base/file.h"
#include "core/record/fields.h"
#include "core/record/wire.h"

enum {
	BLOCK_BYTES = 256 * 1024,
	PREFETCH_BYTES = 2048,
	/* Blocks are used again because fresh memory costs a page fault for every few samples. */
	SPARE_BYTES = 8 * 1024 * 1024,
};

#define DEFAULT_SAMPLE_LANE_BYTES (48 * MIB)
#define OTHER_LANE_BYTES (16 * MIB)

/* Holds entries: a queued_record, then what the record points to. */
struct queue_block {
	size_t capacity; /* BLOCK_BYTES, or a multiple if it was made for a larger record. */
	size_t used;
	size_t runs; /* Not yet done with. */
	size_t lane_bytes[LANE_COUNT];
	uint8_t bytes[];
};

struct queued_record {
	size_t size;
	struct record record; /* Only the first record_bytes() of it. */
};

bool queue_init(struct queue *queue, size_t sample_bytes, struct error *error)
{
	*queue = (struct queue){
		.descriptor = file_new_signal(error),
		.lane_limits = {sample_bytes ? sample_bytes : DEFAULT_SAMPLE_LANE_BYTES,
				OTHER_LANE_BYTES, OTHER_LANE_BYTES, SIZE_MAX},
		.lock = PTHREAD_MUTEX_INITIALIZER};
	return queue->descriptor >= 0;
}

static void recycle(struct queue *queue, struct queue_block *block)
{
	pthread_mutex_lock(&queue->lock);
	const bool kept = queue->spare_bytes + block->capacity <= SPARE_BYTES;
	if (kept) {
		ARRAY_PUSH(&queue->spare, block);
		queue->spare_bytes += block->capacity;
	}
	pthread_mutex_unlock(&queue->lock);
	if (!kept)
		free(block);
}

static void finish_run(struct queue *queue, struct queue_block *block)
{
	if (!block || --block->runs)
		return;
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		queue->freed_bytes[lane] += block->lane_bytes[lane];
	recycle(queue, block);
}

static void free_runs(struct queue *queue, sorted_runs *runs)
{
	ARRAY_EACH(run, runs)
		finish_run(queue, run->block);
	ARRAY_FREE(runs);
}

void queue_deinit(struct queue *queue)
{
	finish_run(queue, queue->just_ended);
	free_runs(queue, &queue->heap);
	free_runs(queue, &queue->published);
	free_runs(queue, &queue->unpublished);
	ARRAY_EACH(block, &queue->spare)
		free(*block);
	ARRAY_FREE(&queue->spare);
	file_close(&queue->descriptor);
}

/* The latest one. If that is too small it is freed, so that sizes follow the need. */
static struct queue_block *take_spare(struct queue *queue, size_t least_bytes)
{
	pthread_mutex_lock(&queue->lock);
	struct queue_block *block = NULL;
	if (queue->spare.count) {
		block = queue->spare.items[--queue->spare.count];
		queue->spare_bytes -= block->capacity;
	}
	pthread_mutex_unlock(&queue->lock);
	if (!block || block->capacity >= least_bytes)
		return block;
	free(block);
	return NULL;
}

static void start_block(struct queue *queue, size_t least_bytes)
{
	/* Its first record was too large for it. */
	if (queue->filling && !queue->filling->runs)
		free(queue->filling);
	struct queue_block *block = take_spare(queue, least_bytes);
	const size_t capacity =
		block ? block->capacity : (least_bytes / BLOCK_BYTES + 1) * BLOCK_BYTES;
	queue->filling = block ?: memory_resize(NULL, 1, sizeof *block + capacity);
	*queue->filling = (struct queue_block){.capacity = capacity};
}

/* Switches come in floods, and use a fifth of a struct record. */
static size_t record_bytes(enum record_kind kind)
{
	return kind == RECORD_SWITCH ? wire_align(offsetof(struct record, context_switch) +
						  sizeof(struct switch_record))
				     : sizeof(struct record);
}

/* The free part of a block. `used` goes on counting when it is full. */
struct room {
	uint8_t *bytes;
	size_t capacity;
	size_t used;
};

static void *keep(struct room *room, const void *bytes, size_t size)
{
	const size_t start = room->used;
	room->used += bytes ? wire_align(size) : 0;
	return bytes && room->used <= room->capacity ? memcpy(room->bytes + start, bytes, size)
						     : NULL;
}

/* Copies what `original` points to. Its copy, which is NULL if it did not fit, then points there.
 */
static void keep_parts(struct room *room, const struct record_field *field, const uint8_t *original,
		       uint8_t *copy)
{
	for (; field && field->tag; field++) {
		if (field->type != FIELD_TEXT && field->type != FIELD_LIST)
			continue;
		const uint8_t *part = field_pointer(field, original);
		const size_t bytes = field->type == FIELD_LIST
					     ? field_count(field, original) * field->size
				     : part ? strlen((const char *)part) + 1
					    : 0;
		uint8_t *kept = keep(room, part, bytes);
		if (copy)
			memcpy(copy + field->offset, &kept, sizeof kept);
		for (size_t at = 0; field->item_fields && at < bytes; at += field->size)
			keep_parts(room, field->item_fields, part + at, kept ? kept + at : NULL);
	}
}

/* Writes an entry after those of the block, and returns its size. It is whole if that fits. */
static size_t write_entry(struct queue_block *block, const struct record *record)
{
	struct queued_record *entry = (struct queued_record *)(block->bytes + block->used);
	struct room room = {(uint8_t *)entry, block->capacity - block->used,
			    offsetof(struct queued_record, record) + record_bytes(record->kind)};
	memcpy(&entry->record, record, record_bytes(record->kind));
	keep_parts(&room, RECORD_FIELDS[record->kind].fields, (const uint8_t *)record,
		   (uint8_t *)&entry->record);
	return entry->size = room.used;
}

static uint64_t sort_key(const struct queue *queue, const struct record *record)
{
	return queue->keeps_order ? 0 : record->time_ns;
}

/* Adds the entry just written to the last run, or starts a run. Returns the memory that it took. */
static size_t extend_run(struct queue *queue, uint64_t time_ns, size_t size)
{
	struct queue_block *block = queue->filling;
	const bool starts = !block->runs || time_ns < queue->last_pushed_ns;
	if (starts)
		ARRAY_PUSH(&queue->unpublished, (struct sorted_run){time_ns, queue->run_count++,
								    block, .next = block->used});
	block->runs += starts;
	ARRAY_LAST(&queue->unpublished)->end = block->used += size;
	queue->last_pushed_ns = time_ns;
	return size + starts * sizeof(struct sorted_run);
}

bool queue_push(struct queue *queue, enum queue_lane lane, const struct record *record)
{
	if (queue->taken_bytes[lane] - queue->freed_bytes[lane] >= queue->lane_limits[lane])
		return false;
	if (!queue->filling ||
	    queue->filling->capacity - queue->filling->used < sizeof(struct queued_record))
		start_block(queue, 0);
	const size_t size = write_entry(queue->filling, record);
	if (size > queue->filling->capacity - queue->filling->used) {
		start_block(queue, size);
		write_entry(queue->filling, record);
	}
	const size_t bytes = extend_run(queue, sort_key(queue, record), size);
	queue->filling->lane_bytes[lane] += bytes;
	queue->taken_bytes[lane] += bytes;
	queue->has_new_code |= record->kind == RECORD_MMAP && record->mmap.protection & PROT_EXEC &&
			       record->mmap.path[0] == '/' && record->mmap.path[1] != '/';
	queue->pushed_bytes += size;
	return true;
}

void queue_notice(struct queue *queue, const char *format, ...)
{
	char text[512];
	FORMAT_INTO(text, format);
	struct record record = record_of(RECORD_NOTICE, clock_now_ns());
	record.notice.text = text;
	queue_push(queue, LANE_UNBOUNDED, &record);
}

void queue_publish(struct queue *queue, uint64_t complete_ns)
{
	queue->pushed_bytes = 0;
	pthread_mutex_lock(&queue->lock);
	/* While the consumer is behind, blocks are filled rather than handed over half empty. */
	const bool due = !queue->published.count || complete_ns == UINT64_MAX;
	if (due) {
		ARRAY_EACH(run, &queue->unpublished)
			ARRAY_PUSH(&queue->published, *run);
		queue->unpublished.count = 0;
		queue->filling = NULL;
		queue->has_new_code = false;
		queue->complete_ns = complete_ns;
	}
	pthread_mutex_unlock(&queue->lock);
	if (due)
		file_signal(queue->descriptor);
}

static void receive(struct queue *queue)
{
	file_clear_signal(queue->descriptor);
	pthread_mutex_lock(&queue->lock);
	sorted_runs runs = queue->published;
	queue->published = (sorted_runs){0};
	queue->released_ns = MAX(queue->released_ns, queue->complete_ns);
	pthread_mutex_unlock(&queue->lock);
	ARRAY_EACH(run, &runs)
		merge_add(&queue->heap, *run);
	ARRAY_FREE(&runs);
}

static bool has_released_record(const struct queue *queue)
{
	return queue->heap.count && queue->heap.items[0].time_ns <= queue->released_ns;
}

static const struct queued_record *next_entry(const struct sorted_run *run)
{
	const struct queue_block *block = run->block;
	return (const struct queued_record *)(block->bytes + run->next);
}

enum source_result queue_take(struct queue *queue, struct record *record)
{
	finish_run(queue, queue->just_ended);
	queue->just_ended = NULL;
	if (!has_released_record(queue))
		receive(queue);
	if (!has_released_record(queue))
		return queue->released_ns == UINT64_MAX ? SOURCE_END : SOURCE_IDLE;
	struct sorted_run *run = queue->heap.items;
	const struct queued_record *entry = next_entry(run);
	memcpy(record, &entry->record, record_bytes(entry->record.kind));
	run->next += entry->size;
	if (run->next < run->end) {
		/* It was written long ago on another CPU, and can arrive while this one is used. */
		for (size_t ahead = 0; ahead < MIN(entry->size, PREFETCH_BYTES);
		     ahead += CACHE_LINE_BYTES)
			__builtin_prefetch((const uint8_t *)next_entry(run) + ahead);
		run->time_ns = sort_key(queue, &next_entry(run)->record);
		merge_reorder(&queue->heap);
	} else {
		queue->just_ended = run->block;
		merge_remove_first(&queue->heap);
	}
	return SOURCE_RECORD;
}
