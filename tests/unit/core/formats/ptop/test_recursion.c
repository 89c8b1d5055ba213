#include "core/base/map.h"
#include "core/formats/ptop/recursion.h"
#include "unit.h"

#define USER PERF_CONTEXT_USER
#define KERNEL PERF_CONTEXT_KERNEL

static void expect_chain(const uint64_t *chain, size_t size, uint32_t frames,
			 const uint64_t *wanted, size_t wanted_size)
{
	CLEANUP(buffer_deinit) struct buffer room = {0};
	struct sample_record sample = {.chain = chain, .chain_length = size / sizeof *chain};
	ck_assert(recursion_shorten(&sample, frames, &room) == (wanted_size < size));
	ck_assert_uint_eq(sample.chain_length * sizeof *chain, wanted_size);
	for (size_t index = 0; index < wanted_size / sizeof *wanted; index++)
		ck_assert_uint_eq(sample.chain[index], wanted[index]);
}

#define EXPECT(chain, frames, ...)                                                                 \
	expect_chain(chain, sizeof(chain), frames, (uint64_t[]){__VA_ARGS__},                      \
		     sizeof((uint64_t[]){__VA_ARGS__}))

START_TEST(no_more_is_left_out_than_the_limit_asks)
{
	static const uint64_t CHAIN[] = {USER, 9, 2, 2, 2, 2, 1};
	EXPECT(CHAIN, 6, USER, 9, 2, 2, 2, 2, 1);
	EXPECT(CHAIN, 5, USER, 9, 2, 2, 2, 1);
	EXPECT(CHAIN, 1, USER, 9, 2, 1);
}

START_TEST(the_frames_near_the_leaf_go_last)
{
	static const uint64_t CHAIN[] = {USER, 4, 4, 4, 3, 2, 3, 2, 3, 2, 1};
	EXPECT(CHAIN, 8, USER, 4, 4, 4, 3, 2, 3, 2, 1);
}

START_TEST(a_deep_stack_without_recursion_stays_whole)
{
	static const uint64_t CHAIN[] = {KERNEL, 7, 6, USER, 3, 2, 1};
	EXPECT(CHAIN, 2, KERNEL, 7, 6, USER, 3, 2, 1);
}

START_TEST(no_caller_is_lost_and_no_call_invented)
{
	uint64_t seed = 5;
	uint32_t shortened = 0;
	for (int round = 0; round < 2000; round++) {
		uint64_t chain[400] = {USER};
		const uint32_t length = 2 + unit_random(&seed) % (COUNT_OF(chain) - 1);
		const uint64_t addresses = 1 + unit_random(&seed) % 40;
		for (uint32_t index = 1; index < length; index++)
			chain[index] = unit_random(&seed) % addresses;
		CLEANUP(buffer_deinit) struct buffer room = {0};
		struct sample_record sample = {.chain = chain, .chain_length = length};
		shortened += recursion_shorten(&sample, 1 + unit_random(&seed) % 200, &room);

		CLEANUP(map_deinit) struct map calls = {0};
		CLEANUP(map_deinit) struct map kept = {0};
		for (uint32_t index = 1; index < length; index++)
			*map_at(&calls, map_pair(chain[index], chain[index - 1])) = true;
		bool sound = sample.chain[0] == USER && sample.chain[1] == chain[1] &&
			     sample.chain[sample.chain_length - 1] == chain[length - 1];
		for (uint32_t index = 1; index < sample.chain_length; index++) {
			sound &= map_get(&calls,
					 map_pair(sample.chain[index], sample.chain[index - 1]));
			*map_at(&kept, sample.chain[index]) = true;
		}
		for (uint32_t index = 1; index < length; index++)
			sound &= map_get(&kept, chain[index]);
		ck_assert_msg(sound, "round %d", round);
	}
	ck_assert_uint_gt(shortened, 500);
}

UNIT_TESTS(no_more_is_left_out_than_the_limit_asks, the_frames_near_the_leaf_go_last,
	   a_deep_stack_without_recursion_stays_whole, no_caller_is_lost_and_no_call_invented)
