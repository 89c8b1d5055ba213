/* Precise samples in the kernel, whose frames are those of the interrupt too. */
#include "core/analyser/callchains.h"
#include "core/base/buffer.h"
#include "core/base/file.h"
#include "support/one_event.h"
#include "unit.h"

static uint64_t outer;
static uint64_t middle;
static uint64_t inner;
static uint64_t other;

/* Returns the length of the chain that the sample ends up with, its mark included. */
static uint32_t length_after(uint32_t type, uint64_t ip, enum stack_end expected)
{
	struct profile *profile = profile_of_one_event(type, CALL_GRAPH_FP);
	struct record record = record_of(RECORD_SAMPLE, 0);
	record.event = 0;

	const uint64_t chain[] = {PERF_CONTEXT_KERNEL, inner + 4, middle + 8, outer + 8};
	record.misc = PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_EXACT_IP;
	record.sample =
		(struct sample_record){.ip = ip, .chain = chain, .chain_length = COUNT_OF(chain)};
	struct source source = {0};
	struct callchains step;
	callchains_init(&step, &source, profile, UNWINDER_FAST);
	callchains_complete(&step, &record);
	ck_assert(record.sample.end == expected);
	ck_assert(record.sample.chain[1] == (type == PRECISE_PMU ? ip : chain[1]));
	ck_assert(record.sample.chain[record.sample.chain_length - 1] == outer + 8);
	callchains_deinit(&step);
	profile_free(profile);
	return record.sample.chain_length;
}

START_TEST(later_calls_are_left_out_and_a_function_that_returned_is_broken)
{
	ck_assert_uint_eq(length_after(PRECISE_PMU, inner, STACK_COMPLETE), 4);
	ck_assert_uint_eq(length_after(PRECISE_PMU, middle, STACK_COMPLETE), 3);
	ck_assert_uint_eq(length_after(PRECISE_PMU, other, STACK_BROKEN), 5);
}
END_TEST

START_TEST(an_event_that_is_not_precise_keeps_its_chain)
{
	ck_assert_uint_eq(length_after(PERF_TYPE_HARDWARE, inner + 4, STACK_COMPLETE), 4);
	ck_assert_uint_eq(length_after(PERF_TYPE_HARDWARE, middle, STACK_COMPLETE), 4);
}
END_TEST

static uint64_t address_in(const char *symbols, const char *line_end)
{
	const char *found = strstr(symbols, line_end);
	return found ? strtoull(found - strlen("ffffffff81000000"), NULL, 16) : 0;
}

void unit_add_tests(TCase *tests)
{
	CLEANUP(buffer_deinit) struct buffer symbols = {0};
	file_read(&symbols, "/proc/kallsyms");
	outer = address_in(buffer_text(&symbols), " T ksys_read\n");
	middle = address_in(buffer_text(&symbols), " T vfs_read\n");
	inner = address_in(buffer_text(&symbols), " T schedule\n");
	other = address_in(buffer_text(&symbols), " T vfs_write\n");
	if (!outer || !middle || !inner || !other)
		unit_skip("the kernel's addresses are hidden");
	tcase_add_test(tests, later_calls_are_left_out_and_a_function_that_returned_is_broken);
	tcase_add_test(tests, an_event_that_is_not_precise_keeps_its_chain);
}
