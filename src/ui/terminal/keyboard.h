/* From what ncurses reads to keys and clicks. */
#pragma once

#include "ui/widgets/input.h"

/* All zeroes is a keyboard between keys. */
struct keyboard {
	enum {
		READING_KEY,
		READING_MOUSE,
		READING_OLD_MOUSE
	} reading;
	char bytes[32];
	size_t count;
};

/* Teaches the current ncurses screen the sequences that terminfo may not list. */
void keyboard_define_keys(void);

/* Takes a byte or key code from getch. True when that completes an input. */
bool keyboard_feed(struct keyboard *keyboard, int code, struct keystroke *input);
