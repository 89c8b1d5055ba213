#include "core/formats/folded/stack.h"

#include "core/formats/folded/line.h"
#include "core/record/named_frames.h"

enum {
	BLOCK_BYTES = 128
};

static size_t common_length(const uint8_t *first, const uint8_t *second, size_t limit)
{
	size_t same = 0;
	while (limit - same >= BLOCK_BYTES && !memcmp(first + same, second + same, BLOCK_BYTES))
		same += BLOCK_BYTES;
	while (limit - same >= sizeof(uint64_t) &&
	       !memcmp(first + same, second + same, sizeof(uint64_t)))
		same += sizeof(uint64_t);
	while (same < limit && first[same] == second[same])
		same++;
	return same;
}

static uint32_t bytes_above(const struct folded_stack *stack, size_t level)
{
	return level ? stack->levels.items[level - 1].frame_bytes : 0;
}

static void grow(struct folded_stack *stack, size_t used, size_t wanted)
{
	const size_t before = stack->room_bytes;
	stack->room = array_reserve(stack->room, &stack->room_bytes, wanted, 1);
	memmove(stack->room + stack->room_bytes - used, stack->room + before - used, used);
}

static void add_level(struct folded_stack *stack, struct cursor name, size_t text_end)
{
	const struct named_frame frame = {.kind = FRAME_FOLDED,
					  .function = (const char *)name.next,
					  .file = FOLDED_OBJECT_NAME,
					  .names_thread = !stack->levels.count};
	const size_t used = bytes_above(stack, stack->levels.count);
	const size_t wanted = used + named_frame_bytes(&frame, name.left);
	if (wanted > stack->room_bytes)
		grow(stack, used, wanted);
	named_frame_put(stack->room + stack->room_bytes - wanted, &frame, name.left);
	ARRAY_PUSH(&stack->levels, (struct folded_level){(uint32_t)text_end, (uint32_t)wanted});
}

size_t folded_stack_set(struct folded_stack *stack, struct cursor text)
{
	static const char NAMELESS[] = "[unknown]";
	const size_t same =
		common_length(stack->text.items, text.next, MIN(stack->text.count, text.left));
	stack->text.count = same;
	buffer_append(&stack->text, text.next + same, text.left - same);
	/* Whether a semicolon ends a name depends on the byte after it too. */
	while (stack->levels.count && ARRAY_LAST(&stack->levels)->text_end >= same)
		stack->levels.count--;
	const size_t kept = stack->levels.count;
	struct cursor rest = cursor_from(text, kept ? ARRAY_LAST(&stack->levels)->text_end : 0);
	do {
		const struct cursor name = folded_take_name(&rest);
		/* bcc's tools put a - between the user's frames and the kernel's. */
		if (stack->levels.count && (!name.left || (name.left == 1 && *name.next == '-')))
			continue;
		add_level(stack, name.left ? name : cursor_over(NAMELESS, strlen(NAMELESS)),
			  text.left - rest.left);
	} while (rest.left);
	return kept;
}

void folded_stack_deinit(struct folded_stack *stack)
{
	buffer_deinit(&stack->text);
	ARRAY_FREE(&stack->levels);
	free(stack->room);
}

struct cursor folded_stack_frames(const struct folded_stack *stack, size_t level)
{
	const size_t all = bytes_above(stack, stack->levels.count);
	return cursor_over(stack->room + stack->room_bytes - all, all - bytes_above(stack, level));
}

const char *folded_stack_name(const struct folded_stack *stack, size_t level)
{
	return (const char *)stack->room + stack->room_bytes - bytes_above(stack, level + 1) +
	       sizeof(struct named_frame_header);
}
