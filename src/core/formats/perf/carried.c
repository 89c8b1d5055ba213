#include "core/formats/perf/carried.h"

static void empty(struct carried *carried)
{
	ARRAY_EACH(item, &carried->items)
		free(item->owned);
	carried->items.count = carried->next = carried->queued_bytes = 0;
}

void carried_deinit(struct carried *carried)
{
	empty(carried);
	ARRAY_FREE(&carried->items);
	map_deinit(&carried->named);
}

void carried_leave_out(struct carried *carried, const char *what)
{
	uint64_t *named = map_at(&carried->named, (uintptr_t)what);
	if (!*named)
		ARRAY_PUSH(&carried->items,
			   (struct carried_item){.verbatim = {.kind = VERBATIM_LEFT_OUT,
							      .bytes = what,
							      .size = strlen(what) + 1}});
	*named = true;
}

static void add(struct carried *carried, enum verbatim_kind kind, uint64_t number,
		struct cursor bytes, bool lasting)
{
	carried->queued_bytes += sizeof(struct carried_item) + (lasting ? 0 : bytes.left);
	if (carried->queued_bytes > LIMIT_HEADER_BYTES) {
		carried_leave_out(carried, "header facts beyond 64 MiB");
		return;
	}
	void *owned = lasting || !bytes.left ? NULL : memory_copy(bytes.next, bytes.left);
	ARRAY_PUSH(&carried->items, (struct carried_item){{kind, (uint32_t)number,
							   owned ? owned : bytes.next, bytes.left},
							  owned});
}

static bool is_basic(const struct verbatim_record *verbatim)
{
	return verbatim->kind == VERBATIM_FEATURE && verbatim->number >= FEATURE_HOST &&
	       verbatim->number <= FEATURE_CPU_COUNT;
}

void carried_add_feature(struct carried *carried, uint64_t feature, struct cursor bytes,
			 bool lasting)
{
	/* These describe the layout of the file, or data that is named as left out. */
	if (feature == FEATURE_EVENTS || feature == FEATURE_COMPRESSED ||
	    feature == FEATURE_FOLDER || feature == FEATURE_AUXTRACE || feature == FEATURE_STAT)
		return;
	/* A stream's features end with an empty one, whose number differs between versions. */
	if (!feature || feature >= FEATURE_COUNT ||
	    (!bytes.left && feature != FEATURE_BRANCH_STACK))
		return;
	add(carried, VERBATIM_FEATURE, feature, bytes, lasting);
	carried->has_more |= !is_basic(&ARRAY_LAST(&carried->items)->verbatim);
}

void carried_add_record(struct carried *carried, const struct raw_record *raw)
{
	struct cursor body = raw_body(raw);
	switch (raw->header.type) {
	case FILE_RECORD_FEATURE: {
		const uint64_t feature = cursor_u64(&body);
		carried_add_feature(carried, feature, body, false);
		break;
	}
	case FILE_RECORD_TRACING_DATA:
		carried_add_feature(carried, FEATURE_TRACING_DATA, raw->payload, false);
		break;
	case FILE_RECORD_BUILD_ID:
		carried_add_feature(carried, FEATURE_BUILD_ID,
				    cursor_over(raw->bytes, raw->header.size), false);
		break;
	case FILE_RECORD_THREAD_MAP:
	case FILE_RECORD_CPU_MAP:
	case FILE_RECORD_TIME_CONV:
		add(carried, VERBATIM_RECORD, raw->header.type, body, false);
		break;
	case FILE_RECORD_AUXTRACE_INFO:
		carried_leave_out(carried, "the hardware trace");
		break;
	case FILE_RECORD_STAT:
		carried_leave_out(carried, "the counts of `perf stat record`");
		break;
	case SIMPLEPERF_RECORD_EVENT_ID:
		break;
	default:
		/* The others up to here describe events and their ids, which a copy does anew. */
		if (raw->header.type > FILE_RECORD_COMPRESSED2)
			carried_leave_out(carried, "records of a kind that ptop does not know");
	}
}

bool carried_next(struct carried *carried, struct record *record)
{
	while (carried->next < carried->items.count) {
		*record = record_of(RECORD_VERBATIM, 0);
		record->verbatim = carried->items.items[carried->next++].verbatim;
		if (carried->has_more || !is_basic(&record->verbatim))
			return true;
	}
	empty(carried);
	return false;
}
