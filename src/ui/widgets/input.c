#include "ui/widgets/input.h"

#include "core/base/text.h"

bool input_edit_text(char *typed, size_t size_bytes, uint32_t key)
{
	CLEANUP(buffer_deinit) struct buffer character = {0};
	size_t length = strlen(typed);
	if (key == INPUT_BACKSPACE) {
		while (length && (typed[--length] & 0xc0) == 0x80)
			continue;
	} else if (key == INPUT_CONTROL('U') || key == INPUT_CONTROL('W')) {
		length = 0;
	} else if (key < ' ' || key >= INPUT_UP) {
		return false;
	} else {
		text_append_character(&character, key);
	}
	if (length + character.count < size_bytes)
		memcpy(typed + length, buffer_text(&character), character.count + 1);
	return true;
}
