#include "core/record/queue.h"

#include <sys/mman.h>

#include "core/base/file.h"
#include "core/record/wire.h"

enum {
	BLOCK_BYTES = 256 * 1024,
	/* Blocks are used again because fresh memory costs a page fault for every few samples. */
	SPARE_BLOCKS = 32,
};

#define DEFAULT_SAMPLE_LANE_BYTES (48 * MIB)
#define OTHER_LANE_BYTES (16 * MIB)

/* Holds entries: a queued_record, then what the record points to. */
struct queue_block {
	struct queue_block *older;
	size_t capacity; /* BLOCK_BYTES, unless it was made for one larger record. */
	size_t used;
	size_t entries; /* Not yet done with. */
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

static void free_blocks(struct queue_block *block)
{
	while (block) {
		struct queue_block *older = block->older;
		free(block);
		block = older;
	}
}

static void finish_entry(struct queue *queue, struct queue_block *block)
{
	if (!block || --block->entries)
		return;
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		queue->lane_bytes[lane] -= block->lane_bytes[lane];
	pthread_mutex_lock(&queue->lock);
	const bool kept = block->capacity == BLOCK_BYTES && queue->spare_count < SPARE_BLOCKS;
	if (kept) {
		block->older = queue->spare;
		queue->spare = block;
		queue->spare_count++;
	}
	pthread_mutex_unlock(&queue->lock);
	if (!kept)
		free(block);
}

void queue_deinit(struct queue *queue)
{
	finish_entry(queue, queue->in_use);
	for (struct order_item item; order_take_oldest(&queue->order, &item);)
		finish_entry(queue, (struct queue_block *)(uintptr_t)item.tag);
	order_deinit(&queue->order);
	free_blocks(queue->filling);
	free_blocks(queue->published);
	free_blocks(queue->spare);
	file_close(&queue->descriptor);
}

static void start_block(struct queue *queue, size_t least_bytes)
{
	const size_t capacity = MAX(least_bytes, BLOCK_BYTES);
	pthread_mutex_lock(&queue->lock);
	struct queue_block *block = capacity == BLOCK_BYTES ? queue->spare : NULL;
	if (block) {
		queue->spare = block->older;
		queue->spare_count--;
	}
	pthread_mutex_unlock(&queue->lock);
	if (!block)
		block = memory_resize(NULL, 1, sizeof *block + capacity);
	*block = (struct queue_block){.older = queue->filling, .capacity = capacity};
	queue->filling = block;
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

static void keep_text(struct room *room, const char **text)
{
	*text = keep(room, *text, *text ? strlen(*text) + 1 : 0);
}

static void keep_sample(struct room *room, struct sample_record *sample)
{
	const size_t registers = (size_t)__builtin_popcountll(sample->register_mask);
	sample->chain = keep(room, sample->chain, sample->chain_length * sizeof(uint64_t));
	sample->registers = keep(room, sample->registers, registers * sizeof(uint64_t));
	sample->stack = keep(room, sample->stack, sample->stack_bytes);
	sample->named_frames = keep(room, sample->named_frames, sample->named_frames_bytes);
	sample->details = NULL;
}

static void keep_fallbacks(struct room *room, struct event_record *event)
{
	struct fallback_step *steps =
		keep(room, event->fallbacks, event->fallback_count * sizeof *steps);
	for (uint32_t index = 0; index < event->fallback_count; index++) {
		struct fallback_step step = event->fallbacks[index];
		keep_text(room, &step.tried);
		keep_text(room, &step.error);
		keep_text(room, &step.remedy);
		if (steps)
			steps[index] = step;
	}
	event->fallbacks = steps;
}

/* Copies what the record points to, and points it at the copies. */
static void keep_parts(struct room *room, struct record *record)
{
#define AT(member) offsetof(struct record, member)
	static const uint16_t TEXTS[][5] = {
		[RECORD_MMAP] = {AT(mmap.path)},
		[RECORD_COMM] = {AT(comm.name)},
		[RECORD_READ] = {AT(read.name)},
		[RECORD_RUN] = {AT(run.target), AT(run.host), AT(run.kernel_release)},
		[RECORD_EVENT] = {AT(description.name), AT(description.requested),
				  AT(description.pmu)},
		[RECORD_NOTICE] = {AT(notice.text)},
		[RECORD_SYMBOL] = {AT(symbol.name), AT(symbol.source), AT(symbol.aliases)},
		[RECORD_BACKING] = {AT(backing.file_system), AT(backing.thp_enabled),
				    AT(backing.thp_defrag), AT(backing.thp_shmem)},
		[RECORD_USER] = {AT(user.path)},
		[RECORD_INLINED] = {AT(inlined.symbol), AT(inlined.source)},
		[RECORD_NAME_PROBLEM] = {AT(name_problem.path), AT(name_problem.text)},
	};
#undef AT
	for (size_t index = 0; record->kind < COUNT_OF(TEXTS) && TEXTS[record->kind][index];
	     index++)
		keep_text(room, (const char **)((char *)record + TEXTS[record->kind][index]));
	if (record->kind == RECORD_SAMPLE)
		keep_sample(room, &record->sample);
	else if (record->kind == RECORD_EVENT)
		keep_fallbacks(room, &record->description);
	else if (record->kind == RECORD_USER)
		record->user.groups = keep(room, record->user.groups,
					   record->user.group_count * sizeof *record->user.groups);
}

/* Writes an entry after those of the block, and returns its size. It is whole if that fits. */
static size_t write_entry(struct queue_block *block, const struct record *record)
{
	struct queued_record *entry = (struct queued_record *)(block->bytes + block->used);
	struct room room = {(uint8_t *)entry, block->capacity - block->used,
			    offsetof(struct queued_record, record) + record_bytes(record->kind)};
	memcpy(&entry->record, record, record_bytes(record->kind));
	keep_parts(&room, &entry->record);
	return entry->size = room.used;
}

bool queue_push(struct queue *queue, enum queue_lane lane, const struct record *record)
{
	if (queue->lane_bytes[lane] >= queue->lane_limits[lane])
		return false;
	if (!queue->filling ||
	    queue->filling->capacity - queue->filling->used < sizeof(struct queued_record))
		start_block(queue, 0);
	const size_t size = write_entry(queue->filling, record);
	if (size > queue->filling->capacity - queue->filling->used) {
		start_block(queue, size);
		write_entry(queue->filling, record);
	}
	struct queue_block *block = queue->filling;
	block->used += size;
	block->entries++;
	queue->has_new_code |= record->kind == RECORD_MMAP && record->mmap.protection & PROT_EXEC &&
			       record->mmap.path[0] == '/' && record->mmap.path[1] != '/';
	queue->pushed_bytes += size;
	/* The consumer needs a place in its order for each. */
	block->lane_bytes[lane] += size + sizeof(struct order_slot);
	queue->lane_bytes[lane] += size + sizeof(struct order_slot);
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
	const bool due = !queue->published || complete_ns == UINT64_MAX;
	if (due) {
		struct queue_block **end = &queue->filling;
		while (*end)
			end = &(*end)->older;
		*end = queue->published;
		queue->published = queue->filling;
		queue->filling = NULL;
		queue->has_new_code = false;
		queue->complete_ns = complete_ns;
	}
	pthread_mutex_unlock(&queue->lock);
	if (due)
		file_signal(queue->descriptor);
}

/* Oldest first, so that records with the same time keep their order. */
static void sort_in(struct queue *queue, struct queue_block *block)
{
	if (!block)
		return;
	sort_in(queue, block->older);
	if (!block->entries) {
		/* Its first record was too large for it. */
		free(block);
		return;
	}
	for (size_t at = 0; at < block->used;) {
		const struct queued_record *entry =
			(const struct queued_record *)(block->bytes + at);
		order_borrow(&queue->order, queue->keeps_order ? 0 : entry->record.time_ns,
			     &entry->record, entry->size, (uintptr_t)block);
		at += entry->size;
	}
}

static void receive(struct queue *queue)
{
	file_clear_signal(queue->descriptor);
	pthread_mutex_lock(&queue->lock);
	struct queue_block *blocks = queue->published;
	queue->published = NULL;
	order_release(&queue->order, queue->complete_ns);
	pthread_mutex_unlock(&queue->lock);
	sort_in(queue, blocks);
}

enum source_result queue_take(struct queue *queue, struct record *record)
{
	finish_entry(queue, queue->in_use);
	queue->in_use = NULL;
	struct order_item item;
	if (!order_take(&queue->order, &item)) {
		receive(queue);
		if (!order_take(&queue->order, &item))
			return queue->order.released_ns == UINT64_MAX ? SOURCE_END : SOURCE_IDLE;
	}
	queue->in_use = (struct queue_block *)(uintptr_t)item.tag;
	memcpy(record, item.bytes, record_bytes(((const struct record *)item.bytes)->kind));
	return SOURCE_RECORD;
}
