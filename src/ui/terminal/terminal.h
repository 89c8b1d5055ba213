/* The terminal itself: the only part of ptop that knows ncurses. There is one at a time.
 * While it is open, every way out of the process puts it back as it was, a crash included. */
#pragma once

#include "ui/widgets/canvas.h"
#include "ui/widgets/input.h"

struct terminal;

/* Whether standard output is a terminal, and there are keys to read. */
bool terminal_present(void);

/* Fails if TERM names nothing that can show screens. It changes nothing. */
bool terminal_check(struct error *error);

/* Keys come from standard input, or from /dev/tty if that is something else. */
struct terminal *terminal_open(struct error *error);
void terminal_close(struct terminal *terminal);

struct terminal_info {
	int width;
	int height;
	bool ascii; /* The locale is not UTF-8. */
	/* Call terminal_read until it returns false, whenever one of these is readable. */
	int key_descriptor;
	int signal_descriptor;
};
struct terminal_info terminal_info(const struct terminal *terminal);

/* Gives the next input, if there is one. A signal that asks ptop to end comes as Ctrl-C.
 * It handles Ctrl-Z, Ctrl-L and a resize itself, after which the screen must be shown again. */
bool terminal_read(struct terminal *terminal, struct keystroke *input);

/* Leaves an input for the next screens that use this terminal. */
void terminal_put_back(struct terminal *terminal, struct keystroke input);

void terminal_show(struct terminal *terminal, const struct canvas *canvas);
