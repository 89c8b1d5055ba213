#include "core/record/layout.h"

static inline __attribute__((always_inline)) uint64_t word_if(struct cursor *cursor,
							      uint64_t present, uint64_t otherwise)
{
	return present ? cursor_u64(cursor) : otherwise;
}

struct wire_read wire_read_begin(struct cursor bytes, uint64_t read_format)
{
	struct wire_read read = {.rest = bytes, .format = read_format};
	/* A lone value comes before the times; in a group its place holds the number of values. */
	read.value = cursor_u64(&read.rest);
	read.left = read_format & PERF_FORMAT_GROUP ? read.value : 1;
	read.enabled_ns =
		word_if(&read.rest, read_format & PERF_FORMAT_TOTAL_TIME_ENABLED, UNKNOWN);
	read.running_ns =
		word_if(&read.rest, read_format & PERF_FORMAT_TOTAL_TIME_RUNNING, UNKNOWN);
	return read;
}

bool wire_read_next(struct wire_read *read)
{
	if (!read->left)
		return false;
	read->left--;
	read->value = word_if(&read->rest, read->format & PERF_FORMAT_GROUP, read->value);
	read->id = word_if(&read->rest, read->format & PERF_FORMAT_ID, 0);
	read->lost = word_if(&read->rest, read->format & PERF_FORMAT_LOST, UNKNOWN);
	return !read->rest.overrun;
}

struct cursor layout_take_read(struct cursor *cursor, uint64_t read_format)
{
	struct wire_read read = wire_read_begin(*cursor, read_format);
	const uint64_t per_value = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST;
	cursor_take_items(&read.rest, read.left, layout_bytes(read_format & per_value));
	return cursor_part(cursor, read.rest.overrun ? UINT64_MAX : cursor->left - read.rest.left);
}

/* Words that are used in place, so they have to be aligned. */
static const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
	const void *words = cursor_take_items(cursor, count, WIRE_WORD);
	if ((uintptr_t)words % WIRE_WORD == 0)
		return words;
	cursor->overrun = true;
	return NULL;
}

static uint64_t fixed_period(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return MAX(attr->sample_period, 1);
	/* The kernel turns a timer's frequency into a fixed period. */
	const bool clock =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	return clock && attr->sample_freq ? MAX(NS_PER_S / attr->sample_freq, 1) : 1;
}

static void decode_branches(const struct perf_event_attr *attr, struct cursor *body,
			    struct wire_details *details)
{
	const uint64_t count = cursor_u64(body);
	details->branch_index =
		word_if(body, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
	const void *entries = cursor_take_items(body, count, WIRE_BRANCH_BYTES);
	if (entries)
		details->branches = cursor_over(entries, count * WIRE_BRANCH_BYTES);
	if (attr->branch_sample_type & WIRE_BRANCH_COUNTERS)
		details->branch_counters = cursor_take_items(body, count, WIRE_WORD);
}

static void decode_stack(const struct perf_event_attr *attr, struct cursor *body,
			 struct sample_record *sample)
{
	const uint64_t room = cursor_u64(body);
	if (!room)
		return;
	sample->stack = cursor_take(body, room);
	const uint64_t used = cursor_u64(body);
	body->overrun |= used > room;
	sample->stack_bytes = (uint32_t)used;
	/* The kernel gives less room than was asked for when the record would be too long, and a
	 * trimmed copy keeps only a little. */
	sample->stack_limit_bytes =
		(uint32_t)(used == room ? room : MAX(room, attr->sample_stack_user));
}

bool layout_decode_sample(const struct perf_event_attr *attr, struct cursor body,
			  struct record *record, struct wire_details *details)
{
	const uint64_t type = attr->sample_type;
	struct sample_record *sample = &record->sample;
	record->kind = RECORD_SAMPLE;
	sample->count = 1;

	details->id = word_if(&body, type & PERF_SAMPLE_IDENTIFIER, 0);
	sample->ip = word_if(&body, type & PERF_SAMPLE_IP, 0);
	if (type & PERF_SAMPLE_TID) {
		record->pid = (int32_t)cursor_u32(&body);
		record->tid = (int32_t)cursor_u32(&body);
	}
	record->time_ns = word_if(&body, type & PERF_SAMPLE_TIME, 0);
	sample->data_address = word_if(&body, type & PERF_SAMPLE_ADDR, 0);
	details->id = word_if(&body, type & PERF_SAMPLE_ID, details->id);
	details->stream_id = word_if(&body, type & PERF_SAMPLE_STREAM_ID, 0);
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (int32_t)cursor_u64(&body);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : fixed_period(attr);
	if (type & PERF_SAMPLE_READ)
		details->read = layout_take_read(&body, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		const uint64_t length = cursor_u64(&body);
		sample->chain = take_words(&body, length);
		sample->chain_length = (uint32_t)length;
	}
	if (type & PERF_SAMPLE_RAW)
		details->raw = cursor_part(&body, cursor_u32(&body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(attr, &body, details);
	sample->register_abi = word_if(&body, type & PERF_SAMPLE_REGS_USER, 0);
	if (sample->register_abi) {
		sample->register_mask = attr->sample_regs_user;
		sample->registers =
			take_words(&body, layout_bytes(attr->sample_regs_user) / WIRE_WORD);
	}
	if (type & PERF_SAMPLE_STACK_USER)
		decode_stack(attr, &body, sample);
	if (type & PERF_SAMPLE_WEIGHT) {
		sample->weights.parts[WEIGHT_ACCESS] = cursor_u64(&body);
	} else if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->weights.parts[WEIGHT_ACCESS] = cursor_u32(&body);
		sample->weights.parts[WEIGHT_INSTRUCTION] = cursor_u16(&body);
		sample->weights.parts[WEIGHT_PIPELINE] = cursor_u16(&body);
	}
	sample->facts.data_source = word_if(&body, type & PERF_SAMPLE_DATA_SRC, 0);
	details->transaction = word_if(&body, type & PERF_SAMPLE_TRANSACTION, 0);
	const uint8_t *registers = body.next;
	if (word_if(&body, type & PERF_SAMPLE_REGS_INTR, 0)) {
		cursor_take(&body, layout_bytes(attr->sample_regs_intr));
		details->interrupt_registers = registers;
		details->interrupt_register_bytes =
			WIRE_WORD + layout_bytes(attr->sample_regs_intr);
	}
	details->physical_address = word_if(&body, type & PERF_SAMPLE_PHYS_ADDR, 0);
	details->cgroup = word_if(&body, type & PERF_SAMPLE_CGROUP, 0);
	sample->data_page_bytes = word_if(&body, type & PERF_SAMPLE_DATA_PAGE_SIZE, 0);
	sample->code_page_bytes = word_if(&body, type & PERF_SAMPLE_CODE_PAGE_SIZE, 0);
	cursor_take(&body, word_if(&body, type & PERF_SAMPLE_AUX, 0));
	return !body.overrun;
}
