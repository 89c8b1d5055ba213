#include <sys/mman.h>

#include "core/record/layout.h"
#include "core/record/patched_abi.h"

void wire_format_deinit(struct wire_format *format)
{
	ARRAY_FREE(&format->attrs);
	map_deinit(&format->event_of_id);
}

uint32_t wire_add_event(struct wire_format *format, const struct perf_event_attr *attr)
{
	ARRAY_PUSH(&format->attrs, *attr);
	return (uint32_t)format->attrs.count - 1;
}

void wire_add_id(struct wire_format *format, uint64_t id, uint32_t event)
{
	*map_at(&format->event_of_id, id) = (uint64_t)event + 1;
}

static uint64_t word_at(struct cursor body, size_t offset)
{
	cursor_take(&body, offset);
	return cursor_u64(&body);
}

/* All events keep their id in the same place, so the first one's layout finds it. */
static uint64_t find_id(const struct perf_event_attr *attr, uint32_t type, struct cursor body)
{
	const uint64_t fields = attr->sample_type;
	const bool at_edge = fields & PERF_SAMPLE_IDENTIFIER;
	if (!at_edge && !(fields & PERF_SAMPLE_ID))
		return 0;
	if (type == PERF_RECORD_SAMPLE) {
		const uint64_t before =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
		return word_at(body, at_edge ? 0 : layout_bytes(fields & before));
	}
	const uint64_t after = at_edge ? 0 : fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	return attr->sample_id_all ? word_at(body, body.left - layout_bytes(after) - WIRE_WORD) : 0;
}

/* Records that perf synthesises have the id 0 and the first event's layout. */
static const struct perf_event_attr *find_event(const struct wire_format *format, uint32_t type,
						struct cursor body, uint32_t *event)
{
	static const struct perf_event_attr NO_EVENT;
	*event = format->attrs.count ? 0 : NO_ID;
	if (format->attrs.count > 1) {
		const uint64_t id = find_id(format->attrs.items, type, body);
		if (id)
			*event = wire_event_of_id(format, id);
	}
	return format->attrs.count ? &format->attrs.items[*event == NO_ID ? 0 : *event] : &NO_EVENT;
}

uint64_t wire_time(const struct wire_format *format, const void *bytes, size_t size)
{
	struct cursor body = cursor_over(bytes, size);
	struct perf_event_header header;
	cursor_read(&body, &header, sizeof header);
	uint32_t event;
	const struct perf_event_attr *attr = find_event(format, header.type, body, &event);
	const uint64_t fields = attr->sample_type;
	if (!(fields & PERF_SAMPLE_TIME))
		return 0;
	if (header.type == PERF_RECORD_SAMPLE) {
		const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
		return word_at(body, layout_bytes(fields & before));
	}
	const size_t from_end =
		layout_bytes(fields & LAYOUT_SAMPLE_ID & ~(uint64_t)PERF_SAMPLE_TID);
	return attr->sample_id_all ? word_at(body, body.left - from_end) : 0;
}

static void decode_task_ids(struct cursor *body, struct record *record)
{
	record->pid = (int32_t)cursor_u32(body);
	record->tid = (int32_t)cursor_u32(body);
}

static void decode_sample_id(uint64_t fields, struct cursor tail, struct record *record,
			     struct wire_details *details)
{
	if (fields & PERF_SAMPLE_TID)
		decode_task_ids(&tail, record);
	if (fields & PERF_SAMPLE_TIME)
		record->time_ns = cursor_u64(&tail);
	if (fields & PERF_SAMPLE_ID)
		details->id = cursor_u64(&tail);
	if (fields & PERF_SAMPLE_STREAM_ID)
		details->stream_id = cursor_u64(&tail);
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = (int32_t)cursor_u64(&tail);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		details->id = cursor_u64(&tail);
}

static void decode_mmap(uint32_t type, struct cursor *body, struct record *record)
{
	struct mmap_record *mmap = &record->mmap;
	record->kind = RECORD_MMAP;
	decode_task_ids(body, record);
	*mmap = (struct mmap_record){.flags = MAP_PRIVATE};
	mmap->start = cursor_u64(body);
	mmap->length = cursor_u64(body);
	mmap->file_offset = cursor_u64(body);
	if (type == PERF_RECORD_MMAP) {
		const bool data = record->misc & PERF_RECORD_MISC_MMAP_DATA;
		mmap->protection = PROT_READ | (data ? PROT_WRITE : PROT_EXEC);
		mmap->path = cursor_text(body);
		return;
	}
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const uint8_t size = (uint8_t)cursor_u32(body);
		mmap->build_id.size = MIN(size, BUILD_ID_BYTES);
		cursor_read(body, mmap->build_id.bytes, BUILD_ID_BYTES);
	} else {
		mmap->major = cursor_u32(body);
		mmap->minor = cursor_u32(body);
		mmap->inode = cursor_u64(body);
		mmap->inode_generation = cursor_u64(body);
	}
	mmap->protection = cursor_u32(body);
	mmap->flags = cursor_u32(body);
	mmap->path = cursor_text(body);
}

static void decode_task(struct cursor *body, struct record *record)
{
	record->pid = (int32_t)cursor_u32(body);
	record->task.parent_pid = (int32_t)cursor_u32(body);
	record->tid = (int32_t)cursor_u32(body);
	record->task.parent_tid = (int32_t)cursor_u32(body);
	/* The time in the body need not be on the event's clock. That of the sample_id is. */
	cursor_u64(body);
}

static void decode_loss(uint32_t type, struct cursor *body, struct record *record,
			struct wire_details *details)
{
	struct loss_record *loss = &record->loss;
	record->kind = RECORD_LOSS;
	*loss = (struct loss_record){.cause = type == PERF_RECORD_LOST ? LOSS_RING : LOSS_HARDWARE,
				     .from_ns = UNKNOWN,
				     .to_ns = record->time_ns ? record->time_ns : UNKNOWN};
	if (type == PERF_RECORD_LOST)
		details->id = cursor_u64(body);
	loss->count = cursor_u64(body);
	if (type == PERF_RECORD_LOST && record->misc & PATCHED_MISC_LOST_TIMES) {
		loss->from_ns = cursor_u64(body);
		loss->to_ns = cursor_u64(body);
		loss->exact = true;
	}
}

static void decode_read(uint64_t read_format, struct cursor *body, struct record *record,
			struct wire_details *details)
{
	record->kind = RECORD_READ;
	decode_task_ids(body, record);
	details->read = layout_take_read(body, read_format);
	struct wire_read read = wire_read_begin(details->read, read_format);
	wire_read_next(&read);
	record->read = (struct read_record){.name = "",
					    .value = read.value,
					    .enabled_ns = read.enabled_ns,
					    .running_ns = read.running_ns};
}

static void decode_kernel_symbol(struct cursor *body, struct record *record)
{
	record->pid = record->tid = KERNEL_PID;
	record->symbol.start = cursor_u64(body);
	record->symbol.size = cursor_u32(body);
	cursor_u16(body);
	if (!(cursor_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		record->kind = RECORD_SYMBOL;
	record->symbol.name = cursor_text(body);
	record->symbol.named = true;
}

static bool decode_side_band(const struct perf_event_attr *attr, struct cursor body,
			     struct record *record, struct wire_details *details)
{
	const uint32_t type = details->type;
	if (attr->sample_id_all) {
		struct cursor tail = body;
		body = cursor_part(&tail,
				   tail.left - layout_bytes(attr->sample_type & LAYOUT_SAMPLE_ID));
		decode_sample_id(attr->sample_type, tail, record, details);
	}
	details->raw = body;
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_mmap(type, &body, record);
		break;
	case PERF_RECORD_COMM:
		record->kind = RECORD_COMM;
		decode_task_ids(&body, record);
		record->comm.name = cursor_text(&body);
		record->comm.exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		decode_task(&body, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->kind = RECORD_SWITCH;
		record->context_switch = (struct switch_record){
			.out = record->misc & PERF_RECORD_MISC_SWITCH_OUT,
			.preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT};
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->kind = type == PERF_RECORD_THROTTLE ? RECORD_THROTTLE : RECORD_UNTHROTTLE;
		cursor_u64(&body);
		details->id = cursor_u64(&body);
		record->throttle.stream_id = cursor_u64(&body);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		decode_loss(type, &body, record, details);
		break;
	case PERF_RECORD_READ:
		decode_read(attr->read_format, &body, record, details);
		break;
	case PERF_RECORD_KSYMBOL:
		decode_kernel_symbol(&body, record);
		break;
	case WIRE_RECORD_CALLCHAIN_DEFERRED: {
		details->cookie = cursor_u64(&body);
		const uint64_t length = cursor_u64(&body);
		details->chain = cursor_part(&body, MIN(length, UINT32_MAX) * WIRE_WORD);
		break;
	}
	default:
		return true;
	}
	return !body.overrun;
}

bool wire_decode(const struct wire_format *format, const void *bytes, size_t size,
		 struct record *record, struct wire_details *details)
{
	struct wire_details discarded;
	if (!details)
		details = &discarded;
	struct cursor body = cursor_over(bytes, size);
	struct perf_event_header header;
	cursor_read(&body, &header, sizeof header);
	*record = record_of(RECORD_UNDECODED, 0);
	*details = (struct wire_details){.type = header.type};
	if (body.overrun || header.size != size)
		return false;
	record->misc = header.misc;
	const struct perf_event_attr *attr = find_event(format, header.type, body, &record->event);
	return header.type == PERF_RECORD_SAMPLE ? layout_decode_sample(attr, body, record, details)
						 : decode_side_band(attr, body, record, details);
}

size_t wire_copy_trimmed(const struct wire_format *format, const void *bytes, size_t size,
			 void *out)
{
	struct record record;
	uint64_t room = 0;
	uint64_t kept = 0;
	size_t start = 0;
	if (wire_decode(format, bytes, size, &record, NULL) && record.kind == RECORD_SAMPLE &&
	    record.sample.stack) {
		start = (size_t)(record.sample.stack - (const uint8_t *)bytes);
		room = word_at(cursor_over(bytes, size), start - WIRE_WORD);
		/* One unused word stays, which shows readers that the copy was not truncated. */
		kept = wire_align(record.sample.stack_bytes) + WIRE_WORD;
	}
	if (kept >= room) {
		memcpy(out, bytes, size);
		return size;
	}
	uint8_t *copy = out;
	const uint16_t trimmed = (uint16_t)(size - room + kept);
	memcpy(copy, bytes, start + kept);
	memcpy(copy + start + kept, (const uint8_t *)bytes + start + room, size - start - room);
	memcpy(copy + start - WIRE_WORD, &kept, sizeof kept);
	memcpy(copy + offsetof(struct perf_event_header, size), &trimmed, sizeof trimmed);
	return trimmed;
}
