#include "core/record/layout.h"
#include "core/record/patched_abi.h"

static void append_zeroes(struct buffer *out, size_t size)
{
	ARRAY_EXTEND(out, out->count + size);
}

size_t wire_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = {.type = type, .misc = misc};
	buffer_append(out, &header, sizeof header);
	return out->count - sizeof header;
}

bool wire_end(struct buffer *out, size_t start)
{
	const size_t size = wire_align(out->count - start);
	if (size > WIRE_RECORD_LIMIT) {
		out->count = start;
		return false;
	}
	ARRAY_EXTEND(out, start + size);
	const uint16_t stated = (uint16_t)size;
	memcpy(out->items + start + offsetof(struct perf_event_header, size), &stated,
	       sizeof stated);
	return true;
}

static void word_if(struct buffer *out, uint64_t present, uint64_t word)
{
	if (present)
		buffer_u64(out, word);
}

static uint64_t pack_pair(int32_t first, int32_t second)
{
	return map_pair((uint32_t)second, (uint32_t)first);
}

static void encode_text(struct buffer *out, const char *text)
{
	const size_t length = strlen(text);
	buffer_append(out, text, length);
	append_zeroes(out, wire_align(length + 1) - length);
}

static void encode_read(struct buffer *out, uint64_t format, const struct read_record *read,
			const struct wire_details *details)
{
	if (details->read.left) {
		buffer_append(out, details->read.next, details->read.left);
		return;
	}
	buffer_u64(out, format & PERF_FORMAT_GROUP ? 1 : read->value);
	word_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, read->enabled_ns);
	word_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, read->running_ns);
	word_if(out, format & PERF_FORMAT_GROUP, read->value);
	word_if(out, format & PERF_FORMAT_ID, details->id);
	word_if(out, format & PERF_FORMAT_LOST, 0);
}

static void encode_raw(struct buffer *out, struct cursor raw)
{
	const size_t padded = wire_align(sizeof(uint32_t) + raw.left) - sizeof(uint32_t);
	buffer_u32(out, (uint32_t)padded);
	buffer_append(out, raw.next, raw.left);
	append_zeroes(out, padded - raw.left);
}

/* Writes zeroes if `words` is NULL. */
static void encode_words(struct buffer *out, const void *words, size_t size)
{
	if (words)
		buffer_append(out, words, size);
	else
		append_zeroes(out, size);
}

static void encode_branches(struct buffer *out, uint64_t branch_type,
			    const struct wire_details *details)
{
	const size_t count = details->branches.left / WIRE_BRANCH_BYTES;
	buffer_u64(out, count);
	word_if(out, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, details->branch_index);
	buffer_append(out, details->branches.next, count * WIRE_BRANCH_BYTES);
	if (branch_type & WIRE_BRANCH_COUNTERS)
		encode_words(out, details->branch_counters, count * WIRE_WORD);
}

static void encode_registers(struct buffer *out, uint64_t mask, const struct sample_record *sample)
{
	const bool present = sample->registers && sample->register_mask == mask;
	buffer_u64(out, present ? sample->register_abi : 0);
	if (present && sample->register_abi)
		buffer_append(out, sample->registers, layout_bytes(mask));
}

/* Writes only the used part. One unused word after it shows that the copy was not truncated. */
static void encode_stack(struct buffer *out, const struct sample_record *sample)
{
	const size_t used = sample->stack_bytes;
	const size_t room = wire_align(used) + (used < sample->stack_limit_bytes ? WIRE_WORD : 0);
	buffer_u64(out, room);
	if (!room)
		return;
	buffer_append(out, sample->stack, used);
	append_zeroes(out, room - used);
	buffer_u64(out, used);
}

static void encode_sample(struct buffer *out, const struct perf_event_attr *attr,
			  const struct record *record, const struct wire_details *details)
{
	const uint64_t type = attr->sample_type;
	const struct sample_record *sample = &record->sample;
	word_if(out, type & PERF_SAMPLE_IDENTIFIER, details->id);
	word_if(out, type & PERF_SAMPLE_IP, sample->ip);
	word_if(out, type & PERF_SAMPLE_TID, pack_pair(record->pid, record->tid));
	word_if(out, type & PERF_SAMPLE_TIME, record->time_ns);
	word_if(out, type & PERF_SAMPLE_ADDR, sample->data_address);
	word_if(out, type & PERF_SAMPLE_ID, details->id);
	word_if(out, type & PERF_SAMPLE_STREAM_ID, details->stream_id);
	word_if(out, type & PERF_SAMPLE_CPU, (uint32_t)record->cpu);
	word_if(out, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		encode_read(out, attr->read_format, &(struct read_record){0}, details);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		buffer_u64(out, sample->chain_length);
		buffer_append(out, sample->chain, sample->chain_length * sizeof *sample->chain);
	}
	if (type & PERF_SAMPLE_RAW)
		encode_raw(out, details->raw);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		encode_branches(out, attr->branch_sample_type, details);
	if (type & PERF_SAMPLE_REGS_USER)
		encode_registers(out, attr->sample_regs_user, sample);
	if (type & PERF_SAMPLE_STACK_USER)
		encode_stack(out, sample);
	const uint64_t *weights = sample->weights.parts;
	const union perf_sample_weight packed = {.var1_dw = (uint32_t)weights[WEIGHT_ACCESS],
						 .var2_w = (uint16_t)weights[WEIGHT_INSTRUCTION],
						 .var3_w = (uint16_t)weights[WEIGHT_PIPELINE]};
	word_if(out, type & SAMPLE_WEIGHTS,
		type & PERF_SAMPLE_WEIGHT ? weights[WEIGHT_ACCESS] : packed.full);
	word_if(out, type & PERF_SAMPLE_DATA_SRC, sample->facts.data_source);
	word_if(out, type & PERF_SAMPLE_TRANSACTION, details->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		encode_words(out, details->interrupt_registers,
			     WIRE_WORD + (details->interrupt_registers
						  ? layout_bytes(attr->sample_regs_intr)
						  : 0));
	word_if(out, type & PERF_SAMPLE_PHYS_ADDR, details->physical_address);
	word_if(out, type & PERF_SAMPLE_CGROUP, details->cgroup);
	word_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_bytes);
	word_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_bytes);
	word_if(out, type & PERF_SAMPLE_AUX, 0);
}

static void encode_mmap(struct buffer *out, const struct record *record, bool old)
{
	const struct mmap_record *mmap = &record->mmap;
	buffer_u64(out, pack_pair(record->pid, record->tid));
	buffer_u64(out, mmap->start);
	buffer_u64(out, mmap->length);
	buffer_u64(out, mmap->file_offset);
	if (old) {
		encode_text(out, mmap->path);
		return;
	}
	if (mmap->build_id.size) {
		buffer_u32(out, mmap->build_id.size);
		buffer_append(out, mmap->build_id.bytes, BUILD_ID_BYTES);
	} else {
		buffer_u32(out, mmap->major);
		buffer_u32(out, mmap->minor);
		buffer_u64(out, mmap->inode);
		buffer_u64(out, mmap->inode_generation);
	}
	buffer_u32(out, mmap->protection);
	buffer_u32(out, mmap->flags);
	encode_text(out, mmap->path);
}

static void encode_loss(struct buffer *out, const struct loss_record *loss, uint64_t id)
{
	const bool ring = loss->cause == LOSS_RING;
	word_if(out, ring, id);
	buffer_u64(out, loss->count);
	word_if(out, ring && loss->exact, loss->from_ns);
	word_if(out, ring && loss->exact, loss->to_ns);
}

static uint16_t with_flag(uint16_t misc, uint32_t flag, bool set)
{
	return (uint16_t)(set ? misc | flag : misc & ~flag);
}

/* Writes the header and all but the sample_id. False for a kind that the kernel does not have. */
static bool encode_body(struct buffer *out, const struct perf_event_attr *attr,
			const struct record *record, const struct wire_details *details)
{
	uint16_t misc = record->misc;
	switch (record->kind) {
	case RECORD_SAMPLE:
		wire_begin(out, PERF_RECORD_SAMPLE, misc);
		encode_sample(out, attr, record, details);
		return true;
	case RECORD_MMAP: {
		const bool old = details->type == PERF_RECORD_MMAP;
		misc = with_flag(misc, PERF_RECORD_MISC_MMAP_BUILD_ID,
				 !old && record->mmap.build_id.size);
		wire_begin(out, old ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2, misc);
		encode_mmap(out, record, old);
		return true;
	}
	case RECORD_COMM:
		wire_begin(out, PERF_RECORD_COMM,
			   with_flag(misc, PERF_RECORD_MISC_COMM_EXEC, record->comm.exec));
		buffer_u64(out, pack_pair(record->pid, record->tid));
		encode_text(out, record->comm.name);
		return true;
	case RECORD_FORK:
	case RECORD_EXIT:
		wire_begin(out, record->kind == RECORD_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
			   misc);
		buffer_u64(out, pack_pair(record->pid, record->task.parent_pid));
		buffer_u64(out, pack_pair(record->tid, record->task.parent_tid));
		buffer_u64(out, record->time_ns);
		return true;
	case RECORD_SWITCH:
		misc = with_flag(misc, PERF_RECORD_MISC_SWITCH_OUT, record->context_switch.out);
		misc = with_flag(misc, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
				 record->context_switch.preempted);
		wire_begin(out, PERF_RECORD_SWITCH, misc);
		return true;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		wire_begin(out,
			   record->kind == RECORD_THROTTLE ? PERF_RECORD_THROTTLE
							   : PERF_RECORD_UNTHROTTLE,
			   misc);
		buffer_u64(out, record->time_ns);
		buffer_u64(out, details->id);
		buffer_u64(out, record->throttle.stream_id);
		return true;
	case RECORD_LOSS: {
		const bool ring = record->loss.cause == LOSS_RING;
		misc = with_flag(misc, PATCHED_MISC_LOST_TIMES, ring && record->loss.exact);
		wire_begin(out, ring ? PERF_RECORD_LOST : PERF_RECORD_LOST_SAMPLES, misc);
		encode_loss(out, &record->loss, details->id);
		return true;
	}
	case RECORD_READ:
		wire_begin(out, PERF_RECORD_READ, misc);
		buffer_u64(out, pack_pair(record->pid, record->tid));
		encode_read(out, attr->read_format, &record->read, details);
		return true;
	case RECORD_VERBATIM:
		wire_begin(out, record->verbatim.number, misc);
		buffer_append(out, record->verbatim.bytes, record->verbatim.size);
		return true;
	default:
		return false;
	}
}

bool wire_encode(struct buffer *out, const struct perf_event_attr *attr,
		 const struct record *record, const struct wire_details *details)
{
	static const struct wire_details NO_DETAILS;
	if (!details)
		details = &NO_DETAILS;
	const size_t start = out->count;
	if (!encode_body(out, attr, record, details))
		return false;
	if (record->kind != RECORD_SAMPLE && attr->sample_id_all) {
		const uint64_t type = attr->sample_type;
		word_if(out, type & PERF_SAMPLE_TID, pack_pair(record->pid, record->tid));
		word_if(out, type & PERF_SAMPLE_TIME, record->time_ns);
		word_if(out, type & PERF_SAMPLE_ID, details->id);
		word_if(out, type & PERF_SAMPLE_STREAM_ID, details->stream_id);
		word_if(out, type & PERF_SAMPLE_CPU, (uint32_t)record->cpu);
		word_if(out, type & PERF_SAMPLE_IDENTIFIER, details->id);
	}
	return wire_end(out, start);
}
