/* A trail is joined only where every frame above is provably unchanged. */
#include "core/unwind/trail.h"
#include "unit.h"

enum {
	FRAMES = 100,
	BOTTOM = 0x10000,
	LAID_IN_COPY = 5,
	FRAME_WORDS = 4,
	FRAME_BYTES = FRAME_WORDS * sizeof(uint64_t),
};

/* Each frame ends with its caller's frame pointer and return address. */
static uint64_t words[FRAMES * FRAME_WORDS];
static struct trail trail;

static struct trail_frame frame_at(uint64_t depth)
{
	return (struct trail_frame){0x400000 + depth % 7, BOTTOM + depth * FRAME_BYTES, depth, -8,
				    -16};
}

static void lay_trail(void)
{
	AUTO_FREE trail_frames walked = {0};
	for (size_t depth = 0; depth < FRAMES; depth++) {
		ARRAY_PUSH(&walked, frame_at(depth));
		words[depth * FRAME_WORDS + 2] = frame_at(depth + 1).fp;
		words[depth * FRAME_WORDS + 3] = frame_at(depth + 1).pc;
	}
	trail_update(&trail, 0, &walked, &(struct stack_copy){.number = LAID_IN_COPY});
}

/* The depth at which a walk over the same frames first joins the trail, or FRAMES. */
static size_t first_joined(size_t copied_bytes, uint64_t number, uint64_t kept_from)
{
	const struct stack_copy stack = {(const uint8_t *)words, BOTTOM, copied_bytes - 7, number,
					 kept_from};
	size_t left = trail.frames.count;
	size_t depth = 0;
	while (depth < FRAMES &&
	       !trail_is_joined(&trail, &left, frame_at(depth), &stack, UINT64_MAX))
		depth++;
	ck_assert(depth == FRAMES || left == FRAMES - depth);
	trail_deinit(&trail);
	return depth;
}

START_TEST(a_change_is_seen_in_just_the_words_that_a_walk_reads)
{
	for (size_t word = 0; word < (FRAMES - 1) * FRAME_WORDS; word++) {
		lay_trail();
		words[word] ^= 1;
		const bool is_local = word % FRAME_WORDS < 2;
		ck_assert_uint_eq(first_joined(sizeof words, 0, 0),
				  is_local ? 0 : word / FRAME_WORDS + 1);
	}
}

START_TEST(frames_beyond_the_copy_are_not_taken_on_trust)
{
	lay_trail();
	ck_assert_uint_eq(first_joined(sizeof words / 2, 0, 0), FRAMES - 1);
}

START_TEST(only_the_very_next_copy_can_vouch_for_its_kept_part)
{
	const uint64_t kept_from = frame_at(50).sp;
	for (uint64_t number = 0; number < LAID_IN_COPY + 3; number++) {
		for (size_t depth = 49; depth <= 50; depth++) {
			lay_trail();
			words[depth * FRAME_WORDS + 3] ^= 1;
			const bool is_unread = number == LAID_IN_COPY + 1 && depth == 50;
			ck_assert_uint_eq(first_joined(sizeof words, number, kept_from),
					  is_unread ? 0 : depth + 1);
		}
	}
}

UNIT_TESTS(only_the_very_next_copy_can_vouch_for_its_kept_part,
	   a_change_is_seen_in_just_the_words_that_a_walk_reads,
	   frames_beyond_the_copy_are_not_taken_on_trust)
