#include "ui/terminal/keyboard.h"

#include <curses.h>

#include "core/base/text.h"

/* ncurses merges mouse reports that come close together, so what a click did would depend on
 * timing. It is told to treat their prefixes as keys, and the rest is read here. */
enum {
	CODE_MOUSE = 0x7f00,
	CODE_OLD_MOUSE
};

static const struct {
	int code;
	uint32_t key;
	const char *sequences[4];
} KEYS[] = {
	{KEY_UP, INPUT_UP, {"\033[A", "\033OA"}},
	{KEY_DOWN, INPUT_DOWN, {"\033[B", "\033OB"}},
	{KEY_RIGHT, INPUT_RIGHT, {"\033[C", "\033OC"}},
	{KEY_LEFT, INPUT_LEFT, {"\033[D", "\033OD"}},
	{KEY_HOME, INPUT_HOME, {"\033[H", "\033OH", "\033[1~", "\033[7~"}},
	{KEY_END, INPUT_END, {"\033[F", "\033OF", "\033[4~", "\033[8~"}},
	{KEY_PPAGE, INPUT_PAGE_UP, {"\033[5~"}},
	{KEY_NPAGE, INPUT_PAGE_DOWN, {"\033[6~"}},
	{KEY_BTAB, INPUT_BACK_TAB, {"\033[Z"}},
	{KEY_ENTER, INPUT_ENTER, {NULL}},
	{'\r', INPUT_ENTER, {NULL}},
	{KEY_BACKSPACE, INPUT_BACKSPACE, {NULL}},
	{'\b', INPUT_BACKSPACE, {NULL}},
	{KEY_F(1), '?', {NULL}},
};

static void define_sequence(const char *sequence, int code)
{
	define_key(sequence, 0);
	define_key(sequence, code);
}

void keyboard_define_keys(void)
{
	for (size_t index = 0; index < COUNT_OF(KEYS); index++)
		for (size_t slot = 0; slot < 4 && KEYS[index].sequences[slot]; slot++)
			define_sequence(KEYS[index].sequences[slot], KEYS[index].code);
	define_key(NULL, KEY_MOUSE);
	define_sequence("\033[<", CODE_MOUSE);
	define_sequence("\033[M", CODE_OLD_MOUSE);
}

static bool mouse_input(long button, long column, long row, struct keystroke *input)
{
	enum {
		MODIFIERS = 4 | 8 | 16,
		LEFT = 0,
		WHEEL_UP = 64,
		WHEEL_DOWN = 65
	};
	button &= ~MODIFIERS;
	*input = (struct keystroke){.x = (int)(column & INT16_MAX) - 1,
				    .y = (int)(row & INT16_MAX) - 1};
	if (button == LEFT)
		input->key = INPUT_CLICK;
	else if (button == WHEEL_UP || button == WHEEL_DOWN)
		input->key = button == WHEEL_UP ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN;
	return input->key;
}

/* A report is "button;column;row", then M for a press or m for a release. */
static bool end_mouse_report(char *text, int last, struct keystroke *input)
{
	long numbers[3];
	for (size_t index = 0; index < COUNT_OF(numbers); index++)
		numbers[index] = strtol(text + (*text == ';'), &text, 10);
	return last == 'M' && mouse_input(numbers[0], numbers[1], numbers[2], input);
}

static bool feed_byte(struct keyboard *keyboard, int byte, struct keystroke *input)
{
	if (keyboard->reading == READING_KEY && (byte & 0xc0) != 0x80)
		*keyboard = (struct keyboard){0};
	keyboard->bytes[keyboard->count++] = (char)byte;
	const uint8_t *bytes = (const uint8_t *)keyboard->bytes;
	const bool full = keyboard->count == sizeof keyboard->bytes - 1;
	bool complete = false;
	*input = (struct keystroke){0};
	if (keyboard->reading == READING_MOUSE) {
		if (!full && (byte == ';' || (byte >= '0' && byte <= '9')))
			return false;
		complete = end_mouse_report(keyboard->bytes, byte, input);
	} else if (keyboard->reading == READING_OLD_MOUSE) {
		if (keyboard->count < 3)
			return false;
		complete = mouse_input(bytes[0] - ' ', bytes[1] - ' ', bytes[2] - ' ', input);
	} else {
		complete = text_decode(keyboard->bytes, &input->key);
		if (!complete && !full)
			return false;
	}
	*keyboard = (struct keyboard){0};
	return complete;
}

bool keyboard_feed(struct keyboard *keyboard, int code, struct keystroke *input)
{
	if (code == CODE_MOUSE || code == CODE_OLD_MOUSE) {
		*keyboard = (struct keyboard){.reading = code == CODE_MOUSE ? READING_MOUSE
									    : READING_OLD_MOUSE};
		return false;
	}
	for (size_t index = 0; index < COUNT_OF(KEYS); index++) {
		if (KEYS[index].code == code) {
			*keyboard = (struct keyboard){0};
			*input = (struct keystroke){.key = KEYS[index].key};
			return true;
		}
	}
	return code <= UINT8_MAX && feed_byte(keyboard, code, input);
}
