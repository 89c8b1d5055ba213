#include "core/formats/perf/verbatim.h"

static void empty(struct verbatim_queue *queue)
{
	ARRAY_EACH(item, &queue->items)
		free(item->owned);
	queue->items.count = queue->next = queue->queued_bytes = 0;
}

void verbatim_deinit(struct verbatim_queue *queue)
{
	empty(queue);
	ARRAY_FREE(&queue->items);
	map_deinit(&queue->left_out);
}

void verbatim_leave_out(struct verbatim_queue *queue, const char *what)
{
	uint64_t *reported = map_at(&queue->left_out, (uintptr_t)what);
	if (!*reported)
		ARRAY_PUSH(&queue->items,
			   (struct verbatim_item){.verbatim = {.kind = VERBATIM_LEFT_OUT,
							       .bytes = what,
							       .size = strlen(what) + 1}});
	*reported = true;
}

static void add(struct verbatim_queue *queue, enum verbatim_kind kind, uint64_t number,
		struct cursor bytes, bool is_mapped)
{
	queue->queued_bytes += sizeof(struct verbatim_item) + (is_mapped ? 0 : bytes.left);
	if (queue->queued_bytes > LIMIT_HEADER_BYTES) {
		verbatim_leave_out(queue, "header sections beyond 64 MiB");
		return;
	}
	void *owned = is_mapped || !bytes.left ? NULL : memory_copy(bytes.next, bytes.left);
	ARRAY_PUSH(&queue->items, (struct verbatim_item){{kind, (uint32_t)number,
							  owned ? owned : bytes.next, bytes.left},
							 owned});
}

static bool is_always_written(uint64_t feature)
{
	return feature >= FEATURE_HOST && feature <= FEATURE_CPU_COUNT;
}

void verbatim_add_feature(struct verbatim_queue *queue, uint64_t feature, struct cursor bytes,
			  bool is_mapped)
{
	/* These describe the layout of the file, or data that is named as left out. */
	if (feature == FEATURE_EVENTS || feature == FEATURE_COMPRESSED ||
	    feature == FEATURE_FOLDER || feature == FEATURE_AUXTRACE || feature == FEATURE_STAT)
		return;
	/* A stream's features end with an empty one, whose number differs between versions. */
	if (!feature || feature >= FEATURE_COUNT ||
	    (!bytes.left && feature != FEATURE_BRANCH_STACK))
		return;
	add(queue, VERBATIM_FEATURE, feature, bytes, is_mapped);
	queue->has_extra_section |= !is_always_written(feature);
}

void verbatim_add_record(struct verbatim_queue *queue, uint32_t type, struct cursor body)
{
	add(queue, VERBATIM_RECORD, type, body, false);
}

bool verbatim_next(struct verbatim_queue *queue, struct record *record)
{
	while (queue->next < queue->items.count) {
		*record = record_of(RECORD_VERBATIM, 0);
		record->verbatim = queue->items.items[queue->next++].verbatim;
		if (queue->has_extra_section || record->verbatim.kind != VERBATIM_FEATURE ||
		    !is_always_written(record->verbatim.number))
			return true;
	}
	empty(queue);
	return false;
}
