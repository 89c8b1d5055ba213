#include "output/export/flame_frame.h"

#include "core/symbols/elf/aliases.h"

enum {
	ALIAS_COLUMNS = 120
};

struct label flame_colour(const struct calltree_node *node)
{
	static const int HUES[] = {
		[FRAME_COLOUR_USER] = 10, [FRAME_COLOUR_KERNEL] = 195, [FRAME_COLOUR_RUNTIME] = 95};
	const uint64_t hash = hash_bytes(node->name, strlen(node->name));
	const enum frame_colour colour = frame_traits(node->object_kind)->colour;
	return label_of("hsl(%d,%d%%,%d%%)", HUES[colour] + (int)(hash % 36),
			colour == FRAME_COLOUR_MARK ? 0 : 80, 64 + (int)(hash / 36 % 12));
}

void flame_append_origin(struct buffer *out, const struct calltree_node *node)
{
	buffer_append_text(out, *node->object_name ? " in " : "");
	buffer_append_text(out, node->object_name);
	aliases_append_note(out, node->aliases, node->symbol, ALIAS_COLUMNS);
}

struct sentence flame_amount(struct weight weight, struct event_kind kind)
{
	/* "1 samples" too: every title has the same form, for scripts. */
	return event_role(kind)->total_word
		       ? event_total(kind, 0, weight.period)
		       : sentence_of("%s samples", units_count(weight.samples).text);
}
