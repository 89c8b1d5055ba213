#include "pmu/capture/queue.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/eventfd.h>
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

/* Holds entries: a size, a record, then what the record points to. */
struct queue_block {
	struct queue_block *older;
	size_t used;
	size_t entries; /* Not yet done with. */
	size_t lane_bytes[LANE_COUNT];
	uint8_t bytes[BLOCK_BYTES];
};

struct queued_record {
	size_t size;
	struct record record;
};

bool queue_init(struct queue *queue, size_t sample_bytes, struct error *error)
{
	*queue = (struct queue){
		.descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lane_limits = {sample_bytes ? sample_bytes : DEFAULT_SAMPLE_LANE_BYTES,
				OTHER_LANE_BYTES, OTHER_LANE_BYTES, SIZE_MAX},
		.lock = PTHREAD_MUTEX_INITIALIZER};
	return queue->descriptor >= 0 ||
	       error_set(error, "cannot make an eventfd: %s. Raise `ulimit -n`.", strerror(errno));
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
	const bool kept = queue->spare_count < SPARE_BLOCKS;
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

static void start_block(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	struct queue_block *block = queue->spare;
	if (block) {
		queue->spare = block->older;
		queue->spare_count--;
	}
	pthread_mutex_unlock(&queue->lock);
	if (!block)
		block = memory_resize(NULL, 1, sizeof *block);
	memset(block, 0, offsetof(struct queue_block, bytes));
	block->older = queue->filling;
	queue->filling = block;
}

static const void *keep(struct queue_block *block, const void *bytes, size_t size)
{
	if (!bytes)
		return NULL;
	void *copy = memcpy(block->bytes + block->used, bytes, size);
	block->used += wire_align(size);
	return copy;
}

static const char **text_of(struct record *record)
{
	switch (record->kind) {
	case RECORD_MMAP:
		return &record->mmap.path;
	case RECORD_COMM:
		return &record->comm.name;
	case RECORD_NOTICE:
		return &record->notice.text;
	case RECORD_SYMBOL:
		return &record->symbol.name;
	default:
		return NULL;
	}
}

bool queue_push(struct queue *queue, enum queue_lane lane, const struct record *record)
{
	if (queue->lane_bytes[lane] >= queue->lane_limits[lane])
		return false;
	/* No record is larger than the kernel's limit, so this leaves room for any. */
	if (!queue->filling || queue->filling->used + WIRE_RECORD_LIMIT + KIB > BLOCK_BYTES)
		start_block(queue);
	struct queue_block *block = queue->filling;
	const size_t start = block->used;
	struct queued_record *entry = (struct queued_record *)(block->bytes + start);
	entry->record = *record;
	block->used += sizeof *entry;

	const char **text = text_of(&entry->record);
	if (text) {
		*text = keep(block, *text, strlen(*text) + 1);
	} else if (record->kind == RECORD_SAMPLE) {
		struct sample_record *sample = &entry->record.sample;
		const size_t registers = (size_t)__builtin_popcountll(sample->register_mask);
		sample->chain = keep(block, sample->chain, sample->chain_length * sizeof(uint64_t));
		sample->registers = keep(block, sample->registers, registers * sizeof(uint64_t));
		sample->stack = keep(block, sample->stack, sample->stack_bytes);
	}
	entry->size = block->used - start;
	block->entries++;
	queue->has_new_code |= record->kind == RECORD_MMAP && record->mmap.protection & PROT_EXEC &&
			       record->mmap.path[0] == '/' && record->mmap.path[1] != '/';
	queue->pushed_bytes += entry->size;
	block->lane_bytes[lane] += entry->size;
	queue->lane_bytes[lane] += entry->size;
	return true;
}

void queue_notice(struct queue *queue, const char *format, ...)
{
	char text[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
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
	for (size_t at = 0; at < block->used;) {
		const struct queued_record *entry =
			(const struct queued_record *)(block->bytes + at);
		order_borrow(&queue->order, entry->record.time_ns, &entry->record, entry->size,
			     (uintptr_t)block);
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
	*record = *(const struct record *)item.bytes;
	return SOURCE_RECORD;
}
