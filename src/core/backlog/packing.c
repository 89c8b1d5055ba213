#include "core/backlog/packing.h"

#include "core/formats/ptop/field_macros.h"

/* What a sample and its details point to. */
enum sample_part {
	PART_CHAIN,
	PART_NAMED_FRAMES,
	PART_REGISTERS,
	PART_STACK,
	PART_RAW,
	PART_BRANCHES,
	PART_BRANCH_COUNTERS,
	PART_INTERRUPT_REGISTERS,
	PART_COUNT
};

/* A record whose sample has had its pointers moved out. The rest of the sample and of its details
 * is stored as plain bytes, so a number added to either is kept with no change here. */
struct flat_record {
	struct record record;
	struct wire_details details;
	bool has_details;
	const uint8_t *parts[PART_COUNT];
	uint32_t part_bytes[PART_COUNT];
	uint32_t verbatim_bytes;
	const uint8_t *verbatim;
};

#define FLAT(number, kind, member)                                                                 \
	{                                                                                          \
		.tag = (number), .type = (kind), MEMBER(struct flat_record, member)                \
	}
#define RUN_OF_BYTES(number, pointer, count)                                                       \
	{                                                                                          \
		.tag = (number), .type = PTOP_LIST,                                                \
		.offset = offsetof(struct flat_record, pointer), .size = 1,                        \
		.count_offset = offsetof(struct flat_record, count)                                \
	}
#define PART(part) RUN_OF_BYTES(11 + (part), parts[part], part_bytes[part])

static const struct ptop_field SAMPLE[] = {
	FIELD(8, PTOP_BYTES, sample),
	FLAT(9, PTOP_NUMBER, has_details),
	FLAT(10, PTOP_BYTES, details),
	PART(PART_CHAIN),
	PART(PART_NAMED_FRAMES),
	PART(PART_REGISTERS),
	PART(PART_STACK),
	PART(PART_RAW),
	PART(PART_BRANCHES),
	PART(PART_BRANCH_COUNTERS),
	PART(PART_INTERRUPT_REGISTERS),
	{0},
};

static const struct ptop_field MMAP[] = {
	NUMBER(8, mmap.start),
	NUMBER(9, mmap.length),
	NUMBER(10, mmap.file_offset),
	NUMBER(11, mmap.major),
	NUMBER(12, mmap.minor),
	NUMBER(13, mmap.inode),
	NUMBER(14, mmap.inode_generation),
	FIELD(15, PTOP_BYTES, mmap.build_id),
	NUMBER(16, mmap.protection),
	NUMBER(17, mmap.flags),
	TEXT(18, mmap.path),
	{0},
};

static const struct ptop_field COMM[] = {TEXT(8, comm.name), FLAG(9, comm.exec), {0}};
static const struct ptop_field TASK[] = {FIELD(8, PTOP_BYTES, task), {0}};
static const struct ptop_field THROTTLE[] = {FIELD(8, PTOP_BYTES, throttle), {0}};

/* A file has these in its attrs. The rest of the event follows as an item of its own. */
static const struct ptop_field STORED_EVENT[] = {
	NUMBER(8, description.stored_fields),
	FLAG(9, description.stored_switches),
	TEXT(10, description.name),
	{0},
};

static const struct ptop_field VERBATIM[] = {
	NUMBER(8, verbatim.kind),
	NUMBER(9, verbatim.number),
	NUMBER(10, verbatim.size),
	RUN_OF_BYTES(11, verbatim, verbatim_bytes),
	{0},
};

/* These numbers never reach a file. They count down, to stay clear of those that do. */
static const struct ptop_kind KERNEL_KINDS[] = {
	{127, RECORD_SAMPLE, SAMPLE},       {126, RECORD_MMAP, MMAP},
	{125, RECORD_COMM, COMM},           {124, RECORD_FORK, TASK},
	{123, RECORD_EXIT, TASK},           {122, RECORD_THROTTLE, THROTTLE},
	{121, RECORD_UNTHROTTLE, THROTTLE}, {120, RECORD_VERBATIM, VERBATIM},
	{119, RECORD_EVENT, STORED_EVENT},  {0},
};

static void set_part(struct flat_record *flat, enum sample_part part, const void *bytes,
		     size_t size)
{
	flat->parts[part] = bytes;
	flat->part_bytes[part] = bytes ? (uint32_t)size : 0;
}

static void flatten_details(struct flat_record *flat, const struct wire_details *given)
{
	set_part(flat, PART_RAW, given->raw.next, given->raw.left);
	set_part(flat, PART_BRANCHES, given->branches.next, given->branches.left);
	set_part(flat, PART_BRANCH_COUNTERS, given->branch_counters,
		 given->branches.left / WIRE_BRANCH_BYTES * WIRE_WORD);
	set_part(flat, PART_INTERRUPT_REGISTERS, given->interrupt_registers,
		 given->interrupt_register_bytes);
	struct wire_details *details = &flat->details;
	*details = *given;
	details->read = details->raw = details->branches = details->chain = (struct cursor){0};
	details->branch_counters = details->interrupt_registers = NULL;
	flat->has_details = true;
}

static void flatten_sample(struct flat_record *flat)
{
	struct sample_record *sample = &flat->record.sample;
	set_part(flat, PART_CHAIN, sample->chain, sample->chain_length * sizeof *sample->chain);
	set_part(flat, PART_REGISTERS, sample->registers,
		 (size_t)__builtin_popcountll(sample->register_mask) * sizeof *sample->registers);
	set_part(flat, PART_NAMED_FRAMES, sample->named_frames, sample->named_frames_bytes);
	set_part(flat, PART_STACK, sample->stack, sample->stack_bytes);
	if (sample->details)
		flatten_details(flat, sample->details);
	sample->chain = sample->registers = NULL;
	sample->stack = sample->named_frames = NULL;
	sample->details = NULL;
}

static void restore_sample(struct flat_record *flat, struct wire_details *details)
{
	struct sample_record *sample = &flat->record.sample;
	sample->chain = (const void *)flat->parts[PART_CHAIN];
	sample->registers = (const void *)flat->parts[PART_REGISTERS];
	sample->named_frames = flat->parts[PART_NAMED_FRAMES];
	sample->stack = flat->parts[PART_STACK];
	if (!flat->has_details)
		return;
	*details = flat->details;
	details->raw = cursor_over(flat->parts[PART_RAW], flat->part_bytes[PART_RAW]);
	details->branches =
		cursor_over(flat->parts[PART_BRANCHES], flat->part_bytes[PART_BRANCHES]);
	details->branch_counters = flat->parts[PART_BRANCH_COUNTERS];
	details->interrupt_registers = flat->parts[PART_INTERRUPT_REGISTERS];
	sample->details = details;
}

bool packing_append(struct buffer *out, const struct record *record)
{
	if (record->kind == RECORD_EVENT) {
		ptop_encode(out, KERNEL_KINDS, record);
		return ptop_encode(out, NULL, record);
	}
	if (record->kind != RECORD_SAMPLE && record->kind != RECORD_VERBATIM)
		return ptop_encode(out, KERNEL_KINDS, record);
	struct flat_record flat = {.record = *record};
	if (record->kind == RECORD_SAMPLE) {
		flatten_sample(&flat);
	} else {
		const struct verbatim_record *verbatim = &record->verbatim;
		flat.verbatim = verbatim->bytes;
		flat.verbatim_bytes = (uint32_t)verbatim->size;
	}
	return ptop_encode(out, KERNEL_KINDS, &flat.record);
}

static void take_rest_of_event(struct unpacker *unpacker, struct cursor *bytes,
			       struct record *record)
{
	const struct event_record stored = record->description;
	ptop_decode(&unpacker->reader, NULL, bytes, record);
	record->description.stored_fields = stored.stored_fields;
	record->description.stored_switches = stored.stored_switches;
}

struct record packing_take(struct unpacker *unpacker, struct cursor *bytes)
{
	struct flat_record flat = {0};
	ptop_decode(&unpacker->reader, KERNEL_KINDS, bytes, &flat.record);
	if (flat.record.kind == RECORD_SAMPLE)
		restore_sample(&flat, &unpacker->details);
	else if (flat.record.kind == RECORD_VERBATIM)
		flat.record.verbatim.bytes = flat.verbatim;
	else if (flat.record.kind == RECORD_EVENT)
		take_rest_of_event(unpacker, bytes, &flat.record);
	return flat.record;
}

void unpacker_deinit(struct unpacker *unpacker)
{
	ptop_reader_deinit(&unpacker->reader);
}
