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
	map_deinit(&queue->named);
}

void verbatim_leave_out(struct verbatim_queue *queue, const char *what)
{
	uint64_t *named = map_at(&queue->named, (uintptr_t)what);
	if (!*named)
		ARRAY_PUSH(&queue->items,
			   (struct verbatim_item){.verbatim = {.kind = VERBATIM_LEFT_OUT,
							       .bytes = what,
							       .size = strlen(what) + 1}});
	*named = true;
}

static void add(struct verbatim_queue *queue, enum verbatim_kind kind, uint64_t number,
		struct cursor bytes, bool is_mapped)
{
	queue->queued_bytes += sizeof(struct verbatim_item) + (is_mapped ? 0 : bytes.left);
	if (queue->queued_bytes > LIMIT_HEADER_BYTES) {
		verbatim_leave_out(queue, "header facts beyond 64 MiB");
		return;
	}
	void *owned = is_mapped || !bytes.left ? NULL : memory_copy(bytes.next, bytes.left);
	ARRAY_PUSH(&queue->items, (struct verbatim_item){{kind, (uint32_t)number,
							  owned ? owned : bytes.next, bytes.left},
							 owned});
}

static bool is_basic(const struct verbatim_record *verbatim)
{
	return verbatim->kind == VERBATIM_FEATURE && verbatim->number >= FEATURE_HOST &&
	       verbatim->number <= FEATURE_CPU_COUNT;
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
	queue->has_more |= !is_basic(&ARRAY_LAST(&queue->items)->verbatim);
}

void verbatim_add_record(struct verbatim_queue *queue, const struct raw_record *raw)
{
	struct cursor body = raw_body(raw);
	switch (raw->header.type) {
	case FILE_RECORD_FEATURE: {
		const uint64_t feature = cursor_u64(&body);
		verbatim_add_feature(queue, feature, body, false);
		break;
	}
	case FILE_RECORD_TRACING_DATA:
		verbatim_add_feature(queue, FEATURE_TRACING_DATA, raw->payload, false);
		break;
	case FILE_RECORD_BUILD_ID:
		verbatim_add_feature(queue, FEATURE_BUILD_ID,
				     cursor_over(raw->bytes, raw->header.size), false);
		break;
	case FILE_RECORD_THREAD_MAP:
	case FILE_RECORD_CPU_MAP:
	case FILE_RECORD_TIME_CONV:
		add(queue, VERBATIM_RECORD, raw->header.type, body, false);
		break;
	case FILE_RECORD_AUXTRACE_INFO:
		verbatim_leave_out(queue, "the hardware trace");
		break;
	case FILE_RECORD_STAT:
		verbatim_leave_out(queue, "the counts of `perf stat record`");
		break;
	case SIMPLEPERF_RECORD_EVENT_ID:
		break;
	default:
		/* The others up to here describe events and their ids, which a copy does anew. */
		if (raw->header.type > FILE_RECORD_COMPRESSED2)
			verbatim_leave_out(queue, "records of a kind that ptop does not know");
	}
}

bool verbatim_next(struct verbatim_queue *queue, struct record *record)
{
	while (queue->next < queue->items.count) {
		*record = record_of(RECORD_VERBATIM, 0);
		record->verbatim = queue->items.items[queue->next++].verbatim;
		if (queue->has_more || !is_basic(&record->verbatim))
			return true;
	}
	empty(queue);
	return false;
}
