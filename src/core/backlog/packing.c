#include "core/backlog/packing.h"

#include "core/formats/ptop/field_macros.h"

/* A record with its sample's details, and the lengths that those only imply. */
struct flat_record {
	struct record record;
	struct wire_details details;
	uint32_t register_bytes;
};

#define RUN_OF_BYTES(number, pointer, count)                                                       \
	{                                                                                          \
		.tag = (number), .type = PTOP_LIST,                                                \
		.offset = offsetof(struct flat_record, pointer), .size = 1,                        \
		.count_offset = offsetof(struct flat_record, count)                                \
	}

/* Both structs are stored as plain bytes, so a number added to either is kept with no change here.
 * Each pointer needs a line, which replaces it unless it points to nothing. */
static const struct ptop_field SAMPLE[] = {
	FIELD(8, PTOP_BYTES, sample),
	{.tag = 9, .type = PTOP_BYTES, MEMBER(struct flat_record, details)},
	LIST(10, sample.chain, sample.chain_length, NULL),
	LIST(11, sample.named_frames, sample.named_frames_bytes, NULL),
	LIST(12, sample.stack, sample.stack_bytes, NULL),
	RUN_OF_BYTES(13, record.sample.registers, register_bytes),
	RUN_OF_BYTES(14, details.raw.next, details.raw.left),
	RUN_OF_BYTES(15, details.branches.next, details.branches.left),
	RUN_OF_BYTES(16, details.branch_counters.next, details.branch_counters.left),
	RUN_OF_BYTES(17, details.interrupt_registers.next, details.interrupt_registers.left),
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

static const struct ptop_field VERBATIM[] = {
	NUMBER(8, verbatim.kind),
	NUMBER(9, verbatim.number),
	RUN_OF_BYTES(10, record.verbatim.bytes, record.verbatim.size),
	{0},
};

/* These numbers never reach a file. They count down, to stay clear of those that do. */
static const struct ptop_kind KERNEL_KINDS[] = {
	{127, RECORD_SAMPLE, SAMPLE},
	{126, RECORD_MMAP, MMAP},
	{125, RECORD_COMM, COMM},
	{124, RECORD_FORK, TASK},
	{123, RECORD_EXIT, TASK},
	{122, RECORD_THROTTLE, THROTTLE},
	{121, RECORD_UNTHROTTLE, THROTTLE},
	{120, RECORD_VERBATIM, VERBATIM},
	{0},
};

bool packing_append(struct buffer *out, const struct record *record)
{
	if (record->kind != RECORD_SAMPLE)
		return ptop_encode(out, KERNEL_KINDS, record);
	const struct sample_record *sample = &record->sample;
	struct flat_record flat = {.record = *record};
	struct wire_details *details = &flat.details;
	if (sample->details)
		*details = *sample->details;
	/* The reader has made samples and chains of these. */
	details->read = details->chain = (struct cursor){0};
	if (sample->registers)
		flat.register_bytes =
			(uint32_t)__builtin_popcountll(sample->register_mask) * WIRE_WORD;
	return ptop_encode(out, KERNEL_KINDS, &flat.record);
}

struct record packing_take(struct packing_reader *unpacker, struct cursor *bytes)
{
	struct flat_record flat = {0};
	ptop_decode(&unpacker->reader, KERNEL_KINDS, bytes, &flat.record);
	if (flat.record.kind == RECORD_SAMPLE && flat.record.sample.details) {
		unpacker->details = flat.details;
		flat.record.sample.details = &unpacker->details;
	}
	return flat.record;
}

void packing_reader_deinit(struct packing_reader *unpacker)
{
	ptop_reader_deinit(&unpacker->reader);
}
