/* Whatever is lost, dropped or late on the way, a stack that arrives is the one that was copied. */
#include "core/base/buffer.h"
#include "core/unwind/registers.h"
#include "pmu/capture/cpus/stack_copy.h"
#include "unit.h"

enum {
	PAGES = 12,
	PAGE = FILTER_PAGE_BYTES,
	CPU = 1,
	ABSENT_PAGE = 7, /* From the top. */
};

static uint8_t memory[PAGES * PAGE];
static struct joined_stack joined;
static struct suffix_buffer last_copies[CPU + 1];
static uint32_t copies;

static void clean_up(void)
{
	suffix_buffer_deinit(&joined.bytes);
	suffix_buffer_deinit(&last_copies[CPU]);
}

/* As the BPF program does. The piece at `lost_offset` does not get through. */
static void send_copy(uint32_t pages, uint32_t kept_pages, uint32_t lost_offset)
{
	struct filter_piece piece = {true,          ++copies,     0,
				     sizeof memory, pages * PAGE, kept_pages * PAGE};
	for (uint32_t depth = kept_pages; depth < pages; depth++) {
		piece.offset = (pages - depth - 1) * PAGE;
		piece.size = depth == ABSENT_PAGE ? 0 : PAGE;
		if (!piece.size && piece.offset)
			continue;
		CLEANUP(buffer_deinit) struct buffer raw = {0};
		buffer_append(&raw, &piece, sizeof piece);
		buffer_append(&raw, memory + (size_t)(PAGES - depth - 1) * PAGE, piece.size);
		if (piece.offset != lost_offset)
			joined_stack_add(&joined, cursor_over(raw.items, raw.count), 0);
		piece.first = false;
	}
}

static bool attach(struct record *record, uint64_t time_ns)
{
	static const uint64_t REGISTERS[64];
	*record = record_of(RECORD_SAMPLE, time_ns);
	record->sample.registers = REGISTERS;
	return joined_stack_attach(&joined, CPU, record, 0);
}

START_TEST(a_stack_that_arrives_is_whole_and_right)
{
	unsigned seed = 1;
	uint32_t pages = 0;
	uint64_t sent_bytes = 0;
	uint64_t whole_bytes = 0;
	for (uint64_t time_ns = 100; time_ns < 4000; time_ns++) {
		const uint32_t had = joined.lacks_kept_part ? 0 : pages;
		pages = 1 + (uint32_t)rand_r(&seed) % PAGES;
		const uint32_t changed = 1 + (uint32_t)rand_r(&seed) % 2;
		const uint32_t kept = MIN(had, pages - MIN(pages, changed));
		for (uint32_t depth = kept; depth < pages; depth++)
			memset(memory + (size_t)(PAGES - depth - 1) * PAGE,
			       depth == ABSENT_PAGE ? 0x7f : rand_r(&seed), PAGE);
		const int fate = rand_r(&seed) % 20;
		const bool loses_piece = fate == 0 && pages - kept > 1 &&
					 pages - 1 != ABSENT_PAGE && kept != ABSENT_PAGE;
		send_copy(pages, kept, loses_piece ? 0 : UINT32_MAX);
		struct record record;
		const bool attached = attach(&record, fate == 1 ? 1 : time_ns);
		ck_assert(attached == (!loses_piece && !joined.lacks_kept_part));
		if (!attached || fate == 2)
			continue;
		joined_stack_note_queued(&joined, &record);
		sent_bytes += record.sample.stack_bytes;
		stack_copy_restore(last_copies, &record.sample);
		whole_bytes += record.sample.stack_bytes;
		ck_assert_uint_eq(record.sample.stack_bytes, (size_t)pages * PAGE);
		ck_assert(!memcmp(record.sample.stack, memory + (size_t)(PAGES - pages) * PAGE,
				  (size_t)pages * PAGE));
	}
	ck_assert_uint_lt(sent_bytes, whole_bytes * 2 / 3);
	clean_up();
}

START_TEST(a_copy_that_builds_on_a_missing_one_is_refused_until_a_whole_one_comes)
{
	struct record record;
	send_copy(4, 0, UINT32_MAX);
	send_copy(4, 3, 0);
	for (int times = 0; times < 2; times++) {
		send_copy(4, 3, UINT32_MAX);
		ck_assert(!attach(&record, 1) && joined.lacks_kept_part);
	}
	send_copy(4, 0, UINT32_MAX);
	ck_assert(attach(&record, 1));
	clean_up();
}

UNIT_TESTS(a_stack_that_arrives_is_whole_and_right,
	   a_copy_that_builds_on_a_missing_one_is_refused_until_a_whole_one_comes)
