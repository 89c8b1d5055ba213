/* Each record's fields are listed once, in the order of perf_event_open(2). The same code reads
 * them or writes them, so the decoder and the encoder cannot disagree. */
#include "core/record/layout.h"

#include <sys/mman.h>

#include "core/record/patched_abi.h"

struct codec {
	struct cursor in;
	struct buffer *out; /* NULL when decoding. */
};

/* Reads or writes a variable that is as wide as its field. */
#define FIELD(codec, variable)                                                                     \
	((codec)->out ? buffer_append((codec)->out, &(variable), sizeof(variable))                 \
		      : cursor_read(&(codec)->in, &(variable), sizeof(variable)))
#define FIELD_IF(codec, present, variable) ((present) ? FIELD(codec, variable) : (void)0)

/* A field that is used in place. It is written as `bytes`, padded with zeroes to `size`. */
static struct cursor span(struct codec *codec, struct cursor bytes, uint64_t size)
{
	if (!codec->out)
		return cursor_part(&codec->in, size);
	const size_t end = codec->out->count + size;
	buffer_append(codec->out, bytes.next, MIN(bytes.left, size));
	ARRAY_EXTEND(codec->out, end);
	return bytes;
}

/* A count that is too large stays so, and does not wrap. */
static uint64_t bytes_of(uint64_t count, size_t item_bytes)
{
	return MIN(count, UINT32_MAX) * item_bytes;
}

static const uint64_t *aligned_words(struct codec *codec, const uint64_t *words, uint64_t count)
{
	const uint64_t size = bytes_of(count, WIRE_WORD);
	const void *taken = span(codec, cursor_over(words, size), size).next;
	codec->in.overrun |= (uintptr_t)taken % WIRE_WORD != 0;
	return codec->in.overrun ? NULL : taken;
}

static void padding(struct codec *codec, uint64_t size)
{
	span(codec, (struct cursor){0}, size);
}

static const char *text(struct codec *codec, const char *given)
{
	if (!codec->out)
		return cursor_text(&codec->in);
	span(codec, cursor_over(given, strlen(given)), wire_align(strlen(given) + 1));
	return given;
}

/* A bit of the header's `misc`. */
static bool flag(const struct codec *codec, struct record *record, uint32_t bit, bool set)
{
	if (codec->out)
		record->misc = (uint16_t)(set ? record->misc | bit : record->misc & ~bit);
	return record->misc & bit;
}

static void codec_task_ids(struct codec *codec, struct record *record)
{
	FIELD(codec, record->pid);
	FIELD(codec, record->tid);
}

/* The three fields that samples and the sample_id have in the same order. */
static void codec_origin(struct codec *codec, uint64_t type, struct record *record,
			 struct wire_details *details)
{
	uint32_t reserved = 0;
	FIELD_IF(codec, type & PERF_SAMPLE_ID, details->id);
	FIELD_IF(codec, type & PERF_SAMPLE_STREAM_ID, details->stream_id);
	FIELD_IF(codec, type & PERF_SAMPLE_CPU, record->cpu);
	FIELD_IF(codec, type & PERF_SAMPLE_CPU, reserved);
}

static void codec_sample_id(struct codec *codec, uint64_t type, struct record *record,
			    struct wire_details *details)
{
	if (type & PERF_SAMPLE_TID)
		codec_task_ids(codec, record);
	FIELD_IF(codec, type & PERF_SAMPLE_TIME, record->time_ns);
	codec_origin(codec, type, record, details);
	FIELD_IF(codec, type & PERF_SAMPLE_IDENTIFIER, details->id);
}

static void codec_read_format(struct codec *codec, uint64_t format, struct wire_details *details)
{
	struct wire_read read = wire_read_begin(codec->in, format);
	const uint64_t per_value = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST;
	cursor_take_items(&read.rest, read.left, layout_bytes(format & per_value));
	const uint64_t size = read.rest.overrun ? UINT64_MAX : codec->in.left - read.rest.left;
	details->read = span(codec, details->read, codec->out ? details->read.left : size);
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

static void codec_branches(struct codec *codec, uint64_t type, struct wire_details *details)
{
	uint64_t count = details->branches.left / WIRE_BRANCH_BYTES;
	FIELD(codec, count);
	FIELD_IF(codec, type & PERF_SAMPLE_BRANCH_HW_INDEX, details->branch_index);
	details->branches = span(codec, details->branches, bytes_of(count, WIRE_BRANCH_BYTES));
	if (type & WIRE_BRANCH_COUNTERS)
		details->branch_counters =
			span(codec, details->branch_counters, bytes_of(count, WIRE_WORD));
}

static void codec_registers(struct codec *codec, uint64_t mask, struct sample_record *sample)
{
	if (!sample->registers || sample->register_mask != mask)
		sample->register_abi = PERF_SAMPLE_REGS_ABI_NONE;
	FIELD(codec, sample->register_abi);
	if (!sample->register_abi)
		return;
	sample->register_mask = mask;
	sample->registers = aligned_words(codec, sample->registers, layout_bytes(mask) / WIRE_WORD);
}

static void codec_stack(struct codec *codec, uint32_t asked_bytes, struct sample_record *sample)
{
	/* Only the used part is written. One unused word after it shows that it was not truncated.
	 */
	uint64_t used = sample->stack_bytes;
	uint64_t room = wire_align(used) + (used < sample->stack_limit_bytes ? WIRE_WORD : 0);
	FIELD(codec, room);
	if (!room)
		return;
	sample->stack = span(codec, cursor_over(sample->stack, used), room).next;
	FIELD(codec, used);
	codec->in.overrun |= used > room;
	sample->stack_bytes = (uint32_t)used;
	/* The kernel gives less room than was asked for when the record would be too long, and a
	 * trimmed copy keeps only a little. */
	sample->stack_limit_bytes = (uint32_t)(used == room ? room : MAX(room, asked_bytes));
}

static void codec_weight_struct(struct codec *codec, struct sample_weights *weights)
{
	union perf_sample_weight packed = {.var1_dw = (uint32_t)weights->parts[WEIGHT_ACCESS],
					   .var2_w = (uint16_t)weights->parts[WEIGHT_INSTRUCTION],
					   .var3_w = (uint16_t)weights->parts[WEIGHT_PIPELINE]};
	FIELD(codec, packed);
	*weights = (struct sample_weights){{packed.var1_dw, packed.var2_w, packed.var3_w}};
}

static void codec_sample(struct codec *codec, const struct perf_event_attr *attr,
			 struct record *record, struct wire_details *details)
{
	const uint64_t type = attr->sample_type;
	struct sample_record *sample = &record->sample;
	sample->count = 1;
	FIELD_IF(codec, type & PERF_SAMPLE_IDENTIFIER, details->id);
	FIELD_IF(codec, type & PERF_SAMPLE_IP, sample->ip);
	if (type & PERF_SAMPLE_TID)
		codec_task_ids(codec, record);
	FIELD_IF(codec, type & PERF_SAMPLE_TIME, record->time_ns);
	FIELD_IF(codec, type & PERF_SAMPLE_ADDR, sample->data_address);
	codec_origin(codec, type, record, details);
	if (type & PERF_SAMPLE_PERIOD)
		FIELD(codec, sample->period);
	else
		sample->period = fixed_period(attr);
	if (type & PERF_SAMPLE_READ)
		codec_read_format(codec, attr->read_format, details);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t length = sample->chain_length;
		FIELD(codec, length);
		sample->chain = aligned_words(codec, sample->chain, length);
		sample->chain_length = (uint32_t)length;
	}
	if (type & PERF_SAMPLE_RAW) {
		uint32_t size =
			(uint32_t)(wire_align(sizeof size + details->raw.left) - sizeof size);
		FIELD(codec, size);
		details->raw = span(codec, details->raw, size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		codec_branches(codec, attr->branch_sample_type, details);
	if (type & PERF_SAMPLE_REGS_USER)
		codec_registers(codec, attr->sample_regs_user, sample);
	if (type & PERF_SAMPLE_STACK_USER)
		codec_stack(codec, attr->sample_stack_user, sample);
	if (type & PERF_SAMPLE_WEIGHT)
		FIELD(codec, sample->weights.parts[WEIGHT_ACCESS]);
	else if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		codec_weight_struct(codec, &sample->weights);
	FIELD_IF(codec, type & PERF_SAMPLE_DATA_SRC, sample->facts.data_source);
	FIELD_IF(codec, type & PERF_SAMPLE_TRANSACTION, details->transaction);
	FIELD_IF(codec, type & PERF_SAMPLE_REGS_INTR, details->interrupt_abi);
	if (type & PERF_SAMPLE_REGS_INTR && details->interrupt_abi)
		details->interrupt_registers = span(codec, details->interrupt_registers,
						    layout_bytes(attr->sample_regs_intr));
	FIELD_IF(codec, type & PERF_SAMPLE_PHYS_ADDR, details->physical_address);
	FIELD_IF(codec, type & PERF_SAMPLE_CGROUP, details->cgroup);
	FIELD_IF(codec, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_bytes);
	FIELD_IF(codec, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_bytes);
	uint64_t aux_bytes = 0;
	FIELD_IF(codec, type & PERF_SAMPLE_AUX, aux_bytes);
	padding(codec, aux_bytes);
}

static void codec_mmap(struct codec *codec, bool old, struct record *record)
{
	struct mmap_record *mmap = &record->mmap;
	codec_task_ids(codec, record);
	FIELD(codec, mmap->start);
	FIELD(codec, mmap->length);
	FIELD(codec, mmap->file_offset);
	const bool has_id =
		flag(codec, record, PERF_RECORD_MISC_MMAP_BUILD_ID, !old && mmap->build_id.size);
	if (old) {
		const bool data = record->misc & PERF_RECORD_MISC_MMAP_DATA;
		mmap->protection = PROT_READ | (data ? PROT_WRITE : PROT_EXEC);
		mmap->flags = MAP_PRIVATE;
	} else if (has_id) {
		FIELD(codec, mmap->build_id.size);
		padding(codec, 3);
		FIELD(codec, mmap->build_id.bytes);
		mmap->build_id.size = MIN(mmap->build_id.size, BUILD_ID_BYTES);
	} else {
		FIELD(codec, mmap->major);
		FIELD(codec, mmap->minor);
		FIELD(codec, mmap->inode);
		FIELD(codec, mmap->inode_generation);
	}
	FIELD_IF(codec, !old, mmap->protection);
	FIELD_IF(codec, !old, mmap->flags);
	mmap->path = text(codec, mmap->path);
}

static void codec_loss(struct codec *codec, struct record *record, struct wire_details *details)
{
	struct loss_record *loss = &record->loss;
	const bool ring = details->type == PERF_RECORD_LOST;
	loss->cause = ring ? LOSS_RING : LOSS_HARDWARE;
	loss->exact = flag(codec, record, PATCHED_MISC_LOST_TIMES, ring && loss->exact) && ring;
	if (!loss->exact) {
		loss->from_ns = UNKNOWN;
		loss->to_ns = record->time_ns ?: UNKNOWN;
	}
	FIELD_IF(codec, ring, details->id);
	FIELD(codec, loss->count);
	FIELD_IF(codec, loss->exact, loss->from_ns);
	FIELD_IF(codec, loss->exact, loss->to_ns);
}

static void codec_read(struct codec *codec, uint64_t format, struct record *record,
		       struct wire_details *details)
{
	codec_task_ids(codec, record);
	codec_read_format(codec, format, details);
	struct wire_read read = wire_read_begin(details->read, format);
	wire_read_next(&read);
	record->read = (struct read_record){"", read.value, read.enabled_ns, read.running_ns};
}

static void codec_side_band(struct codec *codec, const struct perf_event_attr *attr,
			    struct record *record, struct wire_details *details)
{
	/* The time in a body need not be on the event's clock. That of the sample_id is. */
	uint64_t body_time_ns = record->time_ns;
	struct switch_record *change = &record->context_switch;
	switch (record->kind) {
	case RECORD_MMAP:
		codec_mmap(codec, details->type == PERF_RECORD_MMAP, record);
		break;
	case RECORD_COMM:
		codec_task_ids(codec, record);
		record->comm.name = text(codec, record->comm.name);
		record->comm.exec =
			flag(codec, record, PERF_RECORD_MISC_COMM_EXEC, record->comm.exec);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		FIELD(codec, record->pid);
		FIELD(codec, record->task.parent_pid);
		FIELD(codec, record->tid);
		FIELD(codec, record->task.parent_tid);
		FIELD(codec, body_time_ns);
		break;
	case RECORD_SWITCH:
		change->out = flag(codec, record, PERF_RECORD_MISC_SWITCH_OUT, change->out);
		change->preempted =
			flag(codec, record, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, change->preempted);
		break;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		FIELD(codec, body_time_ns);
		FIELD(codec, details->id);
		FIELD(codec, record->throttle.stream_id);
		break;
	case RECORD_LOSS:
		codec_loss(codec, record, details);
		break;
	case RECORD_READ:
		codec_read(codec, attr->read_format, record, details);
		break;
	default:
		break;
	}
}

/* ptop reads these two types and never writes them. Any other is valid as it is. */
static bool decode_other(struct cursor body, struct record *record, struct wire_details *details)
{
	if (details->type == WIRE_RECORD_CALLCHAIN_DEFERRED) {
		details->cookie = cursor_u64(&body);
		details->chain = cursor_part(&body, bytes_of(cursor_u64(&body), WIRE_WORD));
		return !body.overrun;
	}
	if (details->type != PERF_RECORD_KSYMBOL)
		return true;
	record->pid = record->tid = KERNEL_PID;
	record->symbol.start = cursor_u64(&body);
	record->symbol.size = cursor_u32(&body);
	cursor_u16(&body);
	if (!(cursor_u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		record->kind = RECORD_SYMBOL;
	record->symbol.name = cursor_text(&body);
	record->symbol.named = true;
	return !body.overrun;
}

/* With all inlined, the compiler knows the direction and leaves out the other. */
__attribute__((flatten)) bool layout_decode(const struct perf_event_attr *attr, struct cursor body,
					    struct record *record, struct wire_details *details)
{
	struct codec codec = {.in = body};
	if (record->kind == RECORD_SAMPLE) {
		codec_sample(&codec, attr, record, details);
		return !codec.in.overrun;
	}
	const uint64_t id_fields = attr->sample_id_all ? attr->sample_type & LAYOUT_SAMPLE_ID : 0;
	details->raw = cursor_part(&codec.in, body.left - layout_bytes(id_fields));
	codec_sample_id(&codec, id_fields, record, details);
	codec.in = details->raw;
	if (record->kind == RECORD_UNDECODED)
		return decode_other(details->raw, record, details);
	codec_side_band(&codec, attr, record, details);
	return !codec.in.overrun;
}

__attribute__((flatten)) void layout_encode(const struct perf_event_attr *attr, struct buffer *out,
					    struct record *record, struct wire_details *details)
{
	struct codec codec = {.out = out};
	if (record->kind == RECORD_SAMPLE) {
		codec_sample(&codec, attr, record, details);
		return;
	}
	if (record->kind == RECORD_VERBATIM)
		buffer_append(out, record->verbatim.bytes, record->verbatim.size);
	codec_side_band(&codec, attr, record, details);
	codec_sample_id(&codec, attr->sample_id_all ? attr->sample_type : 0, record, details);
}
