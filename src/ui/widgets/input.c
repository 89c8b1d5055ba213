#include "ui/widgets/input.h"

#include "core/base/text.h"

bool input_edit_text(struct buffer *typed, uint32_t key, size_t limit_bytes)
{
	enum {
		LONGEST_CHARACTER = 4
	};
	if (key == INPUT_BACKSPACE) {
		while (typed->count && (typed->items[--typed->count] & 0xc0) == 0x80)
			continue;
	} else if (key == INPUT_CONTROL('U') || key == INPUT_CONTROL('W')) {
		typed->count = 0;
	} else if (key < ' ' || key >= INPUT_UP) {
		return false;
	} else if (typed->count + LONGEST_CHARACTER < limit_bytes) {
		text_append_character(typed, key);
	}
	return true;
}
