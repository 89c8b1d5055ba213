#include <sys/mman.h>

#include "core/record/patched_abi.h"
#include "core/record/wire.h"
#include "unit.h"

/* check's own assertions write to a file each time, which is too slow for thousands of cases. */
#define SAME(a, b) ((a) == (b) ? (void)0 : ck_abort_msg("%s differs from %s", #a, #b))

enum {
	CASES = 3000,
	NOISE_WORDS = 256,
	ID = 77
};

static uint64_t seed;
static uint64_t noise[NOISE_WORDS];

static uint64_t any(void)
{
	return unit_random(&seed);
}

static uint64_t any_if(uint64_t present, uint64_t otherwise)
{
	return present ? any() : otherwise;
}

static struct perf_event_attr any_attr(void)
{
	for (size_t index = 0; index < NOISE_WORDS; index++)
		noise[index] = any();
	return (struct perf_event_attr){
		.sample_period = 1000,
		.sample_type = any() % (PERF_SAMPLE_WEIGHT_STRUCT << 1),
		.read_format = any() % (PERF_FORMAT_LOST << 1),
		.branch_sample_type = any() & (PERF_SAMPLE_BRANCH_HW_INDEX | WIRE_BRANCH_COUNTERS),
		.sample_regs_user = any(),
		.sample_regs_intr = any(),
		.sample_stack_user = 1024,
		.sample_id_all = true,
	};
}

/* Only what the layout can carry is set. */
static struct record any_record(enum record_kind kind, uint64_t type)
{
	struct record record = record_of(kind, any_if(type & PERF_SAMPLE_TIME, 0));
	record.event = 0;
	record.pid = (int32_t)any_if(type & PERF_SAMPLE_TID, UINT64_MAX);
	record.tid = (int32_t)any_if(type & PERF_SAMPLE_TID, UINT64_MAX);
	record.cpu = (int32_t)any_if(type & PERF_SAMPLE_CPU, UINT64_MAX);
	return record;
}

static struct sample_weights any_weights(uint64_t type)
{
	if (type & PERF_SAMPLE_WEIGHT_STRUCT && !(type & PERF_SAMPLE_WEIGHT))
		return (struct sample_weights){{(uint32_t)any(), (uint16_t)any(), (uint16_t)any()}};
	return (struct sample_weights){{any_if(type & PERF_SAMPLE_WEIGHT, 0)}};
}

static struct sample_record any_sample(const struct perf_event_attr *attr)
{
	const uint64_t type = attr->sample_type;
	const bool has_registers = type & PERF_SAMPLE_REGS_USER && any() % 4;
	const bool has_stack = type & PERF_SAMPLE_STACK_USER && any() % 4;
	return (struct sample_record){
		.ip = any_if(type & PERF_SAMPLE_IP, 0),
		.period = any_if(type & PERF_SAMPLE_PERIOD, attr->sample_period),
		.data_address = any_if(type & PERF_SAMPLE_ADDR, 0),
		.code_page_bytes = any_if(type & PERF_SAMPLE_CODE_PAGE_SIZE, 0),
		.data_page_bytes = any_if(type & PERF_SAMPLE_DATA_PAGE_SIZE, 0),
		.facts.data_source = any_if(type & PERF_SAMPLE_DATA_SRC, 0),
		.weights = any_weights(type),
		.chain = noise,
		.chain_length = any_if(type & PERF_SAMPLE_CALLCHAIN, 0) % 20,
		.register_abi = has_registers ? PERF_SAMPLE_REGS_ABI_64 : 0,
		.register_mask = has_registers ? attr->sample_regs_user : 0,
		.registers = has_registers ? noise + 1 : NULL,
		.stack = (const uint8_t *)(noise + 2),
		.stack_bytes = !has_stack  ? 0
			       : any() % 2 ? any() % 200
					   : attr->sample_stack_user,
		.stack_limit_bytes = has_stack ? attr->sample_stack_user : 0,
	};
}

/* The read_format of one event, laid out as the kernel does. */
static struct cursor read_format_of(uint64_t format, const struct read_record *read)
{
	static uint64_t words[6];
	const bool group = format & PERF_FORMAT_GROUP;
	size_t count = 0;
	words[count++] = group ? 1 : read->value;
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		words[count++] = read->enabled_ns;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		words[count++] = read->running_ns;
	if (group)
		words[count++] = read->value;
	count += __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	return cursor_over(words, count * WIRE_WORD);
}

static struct wire_details any_details(const struct perf_event_attr *attr,
				       const struct read_record *read)
{
	const uint64_t type = attr->sample_type;
	const bool interrupted = type & PERF_SAMPLE_REGS_INTR && any() % 4;
	return (struct wire_details){
		.read = read_format_of(attr->read_format, read),
		.interrupt_abi = interrupted ? PERF_SAMPLE_REGS_ABI_64 : 0,
		.interrupt_registers = cursor_over(
			noise + 5,
			interrupted * WIRE_WORD * __builtin_popcountll(attr->sample_regs_intr)),
		.id = type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? ID : 0,
		.stream_id = any_if(type & PERF_SAMPLE_STREAM_ID, 0),
		.raw = cursor_over(noise + 3, type & PERF_SAMPLE_RAW ? 4 + any() % 4 * 8 : 0),
		.branches = cursor_over(noise + 4, any_if(type & PERF_SAMPLE_BRANCH_STACK, 0) % 5 *
							   WIRE_BRANCH_BYTES),
		.transaction = any_if(type & PERF_SAMPLE_TRANSACTION, 0),
		.physical_address = any_if(type & PERF_SAMPLE_PHYS_ADDR, 0),
		.cgroup = any_if(type & PERF_SAMPLE_CGROUP, 0),
	};
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
	return !size || (a && b && memcmp(a, b, size) == 0);
}

static void check_sample(const struct sample_record *got, const struct sample_record *want)
{
	SAME(got->ip, want->ip);
	SAME(got->period, want->period);
	SAME(got->count, 1);
	SAME(got->data_address, want->data_address);
	SAME(got->code_page_bytes, want->code_page_bytes);
	SAME(got->data_page_bytes, want->data_page_bytes);
	SAME(got->facts.data_source, want->facts.data_source);
	SAME(same_bytes(&got->weights, &want->weights, sizeof want->weights), true);
	SAME(got->chain_length, want->chain_length);
	SAME(same_bytes(got->chain, want->chain, want->chain_length * sizeof *want->chain), true);
	SAME(got->register_abi, want->register_abi);
	SAME(got->register_mask, want->register_mask);
	SAME(same_bytes(got->registers, want->registers,
			__builtin_popcountll(want->register_mask) * sizeof *want->registers),
	     true);
	SAME(got->stack_bytes, want->stack_bytes);
	SAME(got->stack_limit_bytes, want->stack_limit_bytes);
	SAME(same_bytes(got->stack, want->stack, want->stack_bytes), true);
}

static void check_details(const struct wire_details *got, const struct wire_details *want)
{
	SAME(got->id, want->id);
	SAME(got->stream_id, want->stream_id);
	SAME(got->raw.left, want->raw.left);
	SAME(same_bytes(got->raw.next, want->raw.next, want->raw.left), true);
	SAME(got->branches.left, want->branches.left);
	SAME(same_bytes(got->branches.next, want->branches.next, want->branches.left), true);
	SAME(got->interrupt_abi, want->interrupt_abi);
	SAME(got->interrupt_registers.left, want->interrupt_registers.left);
	SAME(same_bytes(got->interrupt_registers.next, noise + 5, got->interrupt_registers.left),
	     true);
	SAME(got->transaction, want->transaction);
	SAME(got->physical_address, want->physical_address);
	SAME(got->cgroup, want->cgroup);
}

static struct buffer bytes;

static void set_size(void *record, size_t size)
{
	((struct perf_event_header *)record)->size = (uint16_t)size;
}

/* Where the layout has an id, the event is the second of two, so the id has to be found. */
static struct record round_trip(const struct perf_event_attr *attr, const struct record *record,
				const struct wire_details *details,
				struct wire_details *got_details)
{
	struct wire_format format = {0};
	if (details->id)
		wire_add_event(&format, attr);
	wire_add_id(&format, ID, wire_add_event(&format, attr));
	bytes.count = 0;
	SAME(wire_encode(&bytes, attr, record, details), true);
	struct record got;
	if (record->kind == RECORD_SAMPLE) {
		/* Every word of a sample is needed. The copy lets a sanitizer see an overrun. */
		const size_t size = any() % (bytes.count - WIRE_WORD + 1) + WIRE_WORD - 1;
		AUTO_FREE void *shorter = memory_copy(bytes.items, MAX(size, WIRE_WORD));
		set_size(shorter, size);
		SAME(wire_decode(&format, shorter, size, &got, NULL), false);
	}
	SAME(wire_decode(&format, bytes.items, bytes.count, &got, got_details), true);
	SAME(wire_time(&format, bytes.items, bytes.count), record->time_ns);
	SAME(got.kind, record->kind);
	SAME(got.event, details->id ? 1U : 0U);
	SAME(got.pid, record->pid);
	SAME(got.tid, record->tid);
	SAME(got.cpu, record->cpu);
	SAME(got.time_ns, record->time_ns);
	wire_format_deinit(&format);
	return got;
}

START_TEST(samples_survive_any_combination_of_fields)
{
	for (int round = 0; round < CASES; round++) {
		const struct perf_event_attr attr = any_attr();
		struct record record = any_record(RECORD_SAMPLE, attr.sample_type);
		record.sample = any_sample(&attr);
		const struct wire_details details = any_details(&attr, &(struct read_record){0});
		struct wire_details got_details;
		const struct record got = round_trip(&attr, &record, &details, &got_details);
		check_sample(&got.sample, &record.sample);
		check_details(&got_details, &details);
	}
}

static struct record side_band_trip(const struct perf_event_attr *attr, const struct record *record)
{
	const struct wire_details details = any_details(attr, &record->read);
	return round_trip(attr, record, &details, NULL);
}

static void check_mmap(const struct perf_event_attr *attr)
{
	struct record record = any_record(RECORD_MMAP, attr->sample_type | PERF_SAMPLE_TID);
	record.mmap = (struct mmap_record){.start = any(),
					   .length = any(),
					   .file_offset = any(),
					   .protection = any(),
					   .flags = any(),
					   .path = &"/usr/lib/a.so"[any() % 10]};
	if (any() % 2) {
		record.mmap.build_id.size = 16;
		memcpy(record.mmap.build_id.bytes, noise, 16);
	} else {
		record.mmap.minor = any();
		record.mmap.inode = any();
	}
	const struct mmap_record got = side_band_trip(attr, &record).mmap;
	SAME(got.start, record.mmap.start);
	SAME(got.length, record.mmap.length);
	SAME(got.file_offset, record.mmap.file_offset);
	SAME(got.minor, record.mmap.minor);
	SAME(got.inode, record.mmap.inode);
	SAME(got.protection, record.mmap.protection);
	SAME(got.flags, record.mmap.flags);
	SAME(same_bytes(&got.build_id, &record.mmap.build_id, sizeof got.build_id), true);
	SAME(strcmp(got.path, record.mmap.path), 0);
}

static void check_tasks(const struct perf_event_attr *attr)
{
	struct record record = any_record(RECORD_COMM, attr->sample_type | PERF_SAMPLE_TID);
	record.comm = (struct comm_record){&"fifteen letters"[any() % 16], any() % 2};
	struct record got = side_band_trip(attr, &record);
	SAME(strcmp(got.comm.name, record.comm.name), 0);
	SAME(got.comm.exec, record.comm.exec);

	record.kind = any() % 2 ? RECORD_FORK : RECORD_EXIT;
	record.task = (struct task_record){(int32_t)any(), (int32_t)any()};
	got = side_band_trip(attr, &record);
	SAME(got.task.parent_pid, record.task.parent_pid);
	SAME(got.task.parent_tid, record.task.parent_tid);

	record.kind = RECORD_READ;
	record.read = (struct read_record){
		.value = any(),
		.enabled_ns = any_if(attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED, UNKNOWN),
		.running_ns = any_if(attr->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING, UNKNOWN)};
	got = side_band_trip(attr, &record);
	SAME(got.read.value, record.read.value);
	SAME(got.read.enabled_ns, record.read.enabled_ns);
	SAME(got.read.running_ns, record.read.running_ns);
}

static void check_timing(const struct perf_event_attr *attr)
{
	struct record record = any_record(RECORD_SWITCH, attr->sample_type);
	record.context_switch = (struct switch_record){.out = any() % 2, .preempted = any() % 2};
	struct record got = side_band_trip(attr, &record);
	SAME(got.context_switch.out, record.context_switch.out);
	SAME(got.context_switch.preempted, record.context_switch.preempted);

	record.kind = any() % 2 ? RECORD_THROTTLE : RECORD_UNTHROTTLE;
	record.throttle.stream_id = any();
	SAME(side_band_trip(attr, &record).throttle.stream_id, record.throttle.stream_id);

	const bool ring = any() % 2;
	const bool exact = ring && any() % 2;
	record.kind = RECORD_LOSS;
	record.loss = (struct loss_record){
		ring ? LOSS_RING : LOSS_HARDWARE, any(), any_if(exact, UNKNOWN),
		any_if(exact, record.time_ns ? record.time_ns : UNKNOWN), exact};
	got = side_band_trip(attr, &record);
	SAME(got.loss.cause, record.loss.cause);
	SAME(got.loss.count, record.loss.count);
	SAME(got.loss.from_ns, record.loss.from_ns);
	SAME(got.loss.to_ns, record.loss.to_ns);
	SAME(got.loss.exact, exact);
}

START_TEST(other_records_survive_any_sample_id)
{
	for (int round = 0; round < CASES; round++) {
		const struct perf_event_attr attr = any_attr();
		check_mmap(&attr);
		check_tasks(&attr);
		check_timing(&attr);
	}
}

#define HEADER(type, misc, words)                                                                  \
	((uint64_t)(type) | (uint64_t)(misc) << 32 | (uint64_t)(words)*WIRE_WORD << 48)

/* Laid out by hand, so that a mistake which the encoder shares would show. */
START_TEST(trimming_drops_only_the_unused_stack)
{
	struct wire_format format = {0};
	wire_add_event(&format, &(struct perf_event_attr){.sample_type = PERF_SAMPLE_IP |
									 PERF_SAMPLE_STACK_USER |
									 PERF_SAMPLE_CODE_PAGE_SIZE,
							  .sample_stack_user = 40});
	uint64_t words[] = {
		HEADER(PERF_RECORD_SAMPLE, 0, 10), 0x1234, 40, 11, 12, 0, 0, 0, 16, 4096};
	CLEANUP(buffer_deinit) struct buffer room = {0};
	const struct cursor copy = wire_trim(&format, cursor_over(words, sizeof words), &room);
	ck_assert_uint_eq(copy.left, 8 * sizeof *words);
	struct record record;
	ck_assert(wire_decode(&format, copy.next, copy.left, &record, NULL));
	check_sample(&record.sample, &(struct sample_record){.ip = 0x1234,
							     .period = 1,
							     .code_page_bytes = 4096,
							     .stack = (const uint8_t *)(words + 3),
							     .stack_bytes = 16,
							     .stack_limit_bytes = 40});
	words[8] = 41;
	ck_assert(!wire_decode(&format, words, sizeof words, &record, NULL));
	wire_format_deinit(&format);
}

/* Each word is its place in the list of perf_event_open(2), or a size. */
START_TEST(every_field_of_a_sample_is_where_the_kernel_puts_it)
{
	const struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_WEIGHT_STRUCT - 1,
					     .sample_regs_user = 1,
					     .sample_regs_intr = 1};
	const uint64_t words[] = {HEADER(PERF_RECORD_SAMPLE, 0, 33), ID, 2, map_pair(4, 3), 5, 6,
				  ID, 8, 9, 10, 11,
				  /* The call chain, raw data and branches. */
				  1, 12, map_pair(13, 4), 1, 14, 14, 14,
				  /* User registers and stack. */
				  PERF_SAMPLE_REGS_ABI_64, 15, 8, 16, 8,
				  /* From the weight on. */
				  17, 18, 19, PERF_SAMPLE_REGS_ABI_64, 20, 21, 22, 23, 24, 0};
	struct wire_format format = {0};
	wire_add_event(&format, &attr);
	struct record record;
	struct wire_details details;
	ck_assert(wire_decode(&format, words, sizeof words, &record, &details));
	const struct sample_record *sample = &record.sample;
	const uint64_t got[] = {sample->ip,
				record.pid,
				record.tid,
				record.time_ns,
				sample->data_address,
				details.id - ID + 7,
				details.stream_id,
				record.cpu,
				sample->period,
				*details.read.next,
				*sample->chain,
				*details.raw.next,
				*details.branches.next,
				*sample->registers,
				*sample->stack,
				sample->weights.parts[WEIGHT_ACCESS],
				sample->facts.data_source,
				details.transaction,
				*details.interrupt_registers.next,
				details.physical_address,
				details.cgroup,
				sample->data_page_bytes,
				sample->code_page_bytes};
	for (size_t index = 0; index < COUNT_OF(got); index++)
		ck_assert_uint_eq(got[index], index + 2);
	bytes.count = 0;
	ck_assert(wire_encode(&bytes, &attr, &record, &details));
	ck_assert(bytes.count == sizeof words && same_bytes(bytes.items, words, sizeof words));
	wire_format_deinit(&format);
}

START_TEST(old_and_patched_layouts_decode)
{
	struct wire_format format = {0};
	wire_add_event(&format, &(struct perf_event_attr){0});
	struct record record;
	uint64_t mmap[] = {
		HEADER(PERF_RECORD_MMAP, 0, 6), map_pair(8, 7), 0x1000, 0x2000, 0x3000, 'a'};
	ck_assert(wire_decode(&format, mmap, sizeof mmap, &record, NULL));
	ck_assert(record.pid == 7 && record.tid == 8 && record.mmap.file_offset == 0x3000);
	ck_assert_uint_eq(record.mmap.protection, PROT_READ | PROT_EXEC);
	ck_assert_str_eq(record.mmap.path, "a");
	mmap[5] = UINT64_MAX;
	ck_assert_msg(!wire_decode(&format, mmap, sizeof mmap, &record, NULL),
		      "the path has no end");

	const struct patched_lost_record lost = {
		{PERF_RECORD_LOST, PATCHED_MISC_LOST_TIMES, sizeof lost}, ID, 5, 100, 200};
	ck_assert(wire_decode(&format, &lost, sizeof lost, &record, NULL));
	ck_assert(record.loss.exact && record.loss.count == 5 && record.loss.from_ns == 100 &&
		  record.loss.to_ns == 200);
	const struct patched_overhead_record cost = {
		.header = {PATCHED_RECORD_OVERHEAD, 0, sizeof cost}};
	ck_assert(wire_decode(&format, &cost, sizeof cost, &record, NULL));
	ck_assert_int_eq(record.kind, RECORD_UNDECODED);
	wire_format_deinit(&format);
}

UNIT_TESTS(samples_survive_any_combination_of_fields, other_records_survive_any_sample_id,
	   every_field_of_a_sample_is_where_the_kernel_puts_it,
	   trimming_drops_only_the_unused_stack, old_and_patched_layouts_decode)
