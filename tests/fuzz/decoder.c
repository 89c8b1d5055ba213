/* Five words that describe the events, then one record. */
#include "core/record/wire.h"
#include "fuzz.h"

static void touch_record(const struct record *record, const struct wire_details *details,
			 uint64_t read_format)
{
	fuzz_touch(details->raw.next, details->raw.left);
	fuzz_touch(details->branches.next, details->branches.left);
	fuzz_touch(details->chain.next, details->chain.left);
	for (struct wire_read read = wire_read_begin(details->read, read_format);
	     wire_read_next(&read);)
		continue;
	if (record->kind == RECORD_SYMBOL)
		fuzz_touch(record->symbol.name, strlen(record->symbol.name));
}

static void check_trimming(const struct wire_format *format, const void *bytes, size_t size,
			   const struct record *whole)
{
	CLEANUP(buffer_deinit) struct buffer room = {0};
	const struct cursor copy = wire_trim(format, cursor_over(bytes, size), &room);
	struct record trimmed;
	REQUIRE(copy.left <= size && wire_decode(format, copy.next, copy.left, &trimmed, NULL));
	REQUIRE(trimmed.kind == whole->kind && trimmed.time_ns == whole->time_ns);
	if (whole->kind != RECORD_SAMPLE)
		return;
	REQUIRE(trimmed.sample.stack_bytes == whole->sample.stack_bytes);
	REQUIRE(trimmed.sample.code_page_bytes == whole->sample.code_page_bytes);
	REQUIRE(!whole->sample.stack_bytes ||
		!memcmp(trimmed.sample.stack, whole->sample.stack, whole->sample.stack_bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor input = cursor_over(bytes, size);
	struct perf_event_attr attr = {0};
	attr.sample_type = cursor_u64(&input);
	attr.read_format = cursor_u64(&input);
	attr.branch_sample_type = cursor_u64(&input);
	attr.sample_regs_user = attr.sample_regs_intr = cursor_u64(&input);
	const uint64_t flags = cursor_u64(&input);
	attr.sample_id_all = flags & 1;
	attr.freq = flags >> 1 & 1;
	if (input.left < sizeof(struct perf_event_header) || input.left > UINT16_MAX)
		return 0;
	struct wire_format format = {0};
	wire_add_event(&format, &attr);
	if (flags & 4)
		wire_add_id(&format, 1, wire_add_event(&format, &attr));

	AUTO_FREE struct perf_event_header *header = memory_copy(input.next, input.left);
	header->size = (uint16_t)input.left;
	struct record record;
	struct wire_details details;
	const uint64_t time_ns = wire_time(&format, header, input.left);
	if (wire_decode(&format, header, input.left, &record, &details)) {
		REQUIRE(record.time_ns == time_ns || record.kind == RECORD_UNDECODED);
		touch_record(&record, &details, attr.read_format);
		check_trimming(&format, header, input.left, &record);
		CLEANUP(buffer_deinit) struct buffer again = {0};
		struct record twin;
		if (wire_encode(&again, &attr, &record, &details))
			REQUIRE(wire_decode(&format, again.items, again.count, &twin, NULL) &&
				twin.kind == record.kind && twin.time_ns == time_ns);
	}
	wire_format_deinit(&format);
	return 0;
}
