#include "ui/terminal/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "core/base/file.h"
#include "ui/terminal/guard.h"
#include "ui/terminal/keyboard.h"

#define MOUSE_ON "\033[?1000h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1000l"

enum {
	/* How long Esc waits to see whether it is the start of a longer key. */
	ESCAPE_WAIT_MS = 20
};

struct terminal {
	SCREEN *screen;
	FILE *keys;
	int signals;
	bool ascii;
	bool mouse;
	struct keyboard keyboard;
	ARRAY(struct keystroke) put_back;
	attr_t attributes[STYLE_COUNT];
	short pairs[STYLE_COUNT];
};

static int open_keys(void)
{
	return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				    : open("/dev/tty", O_RDWR | O_CLOEXEC);
}

bool terminal_present(void)
{
	AUTO_CLOSE int keys = isatty(STDOUT_FILENO) ? open_keys() : -1;
	return keys >= 0;
}

static const char *capability(const char *name)
{
	const char *text = tigetstr(name);
	return text && (intptr_t)text != -1 ? text : "";
}

bool terminal_check(struct error *error)
{
	const char *name = getenv("TERM");
	const char *remedy = "Try TERM=xterm-256color, or use ptop report.";
	int status = 0;
	if (!name || !*name)
		return error_set(error, "cannot show screens: TERM is not set.\n%s", remedy);
	if (setupterm(name, STDOUT_FILENO, &status) != OK)
		return error_set(error, "cannot show screens: TERM=%s is an unknown terminal.\n%s",
				 name, remedy);
	const bool capable = *capability("cup");
	del_curterm(cur_term);
	return capable ||
	       error_set(error, "cannot show screens: TERM=%s cannot move its cursor.\n%s", name,
			 remedy);
}

static void load_theme(struct terminal *terminal)
{
	const char *no_colour = getenv("NO_COLOR");
	const bool coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
			      use_default_colors() == OK && COLOR_PAIRS > STYLE_COUNT;
	/* A direct-colour terminal reads numbers above 7 as red, green and blue. */
	const int colours = !coloured ? 0 : COLORS > 256 ? 8 : COLORS;
	for (unsigned style = 0; style < STYLE_COUNT; style++) {
		const struct text_attributes shown = theme_attributes(style, colours);
		if (shown.foreground != COLOUR_DEFAULT) {
			terminal->pairs[style] = (short)(style + 1);
			init_pair(terminal->pairs[style], shown.foreground, shown.background);
		}
		terminal->attributes[style] = (shown.bold ? A_BOLD : 0) | (shown.dim ? A_DIM : 0) |
					      (shown.reverse ? A_REVERSE : 0) |
					      (shown.underline ? A_UNDERLINE : 0);
	}
}

static void set_mouse(const struct terminal *terminal, const char *sequence)
{
	if (terminal->mouse)
		file_write_all(STDOUT_FILENO, sequence, strlen(sequence));
}

/* What endwin would send, for where it cannot be called. */
static void prepare_exit_sequence(const struct terminal *terminal)
{
	static const char *const NAMES[] = {"sgr0", "rmkx", "cnorm", "rmcup"};
	CLEANUP(buffer_deinit) struct buffer exit_sequence = {0};
	buffer_append_text(&exit_sequence, terminal->mouse ? MOUSE_OFF : "");
	for (size_t index = 0; index < COUNT_OF(NAMES); index++) {
		const char *text = capability(NAMES[index]);
		buffer_append(&exit_sequence, text, strcspn(text, "$")); /* Without its padding. */
	}
	guard_set_exit_sequence(buffer_text(&exit_sequence));
}

static bool start_screen(struct terminal *terminal)
{
	int keys = open_keys();
	terminal->keys = keys < 0 ? NULL : fdopen(keys, "r");
	if (!terminal->keys) {
		file_close(&keys);
		return false;
	}
	/* Before ncurses, which handles only the signals that nobody else does. */
	terminal->signals = guard_start(fileno(terminal->keys));
	if (terminal->signals < 0)
		return false;
	terminal->screen = newterm(NULL, stdout, terminal->keys);
	return terminal->screen;
}

struct terminal *terminal_open(struct error *error)
{
	if (!terminal_check(error))
		return NULL;
	struct terminal *terminal = NEW(struct terminal);
	terminal->signals = -1;
	setlocale(LC_CTYPE, "");
	terminal->ascii = strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
	if (!start_screen(terminal)) {
		error_set(error, "cannot use the terminal: %s. Try ptop report.", strerror(errno));
		terminal_close(terminal);
		return NULL;
	}
	terminal->mouse = *capability("kmous");
	prepare_exit_sequence(terminal);
	/* Until ncurses has been suspended once, it writes at each move of the cursor. */
	endwin();
	refresh();
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	leaveok(stdscr, true);
	typeahead(-1);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_WAIT_MS);
	keyboard_define_keys();
	curs_set(0);
	load_theme(terminal);
	set_mouse(terminal, MOUSE_ON);
	return terminal;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->screen) {
		set_mouse(terminal, MOUSE_OFF);
		endwin();
		delscreen(terminal->screen);
	}
	if (terminal->signals >= 0)
		guard_end();
	if (terminal->keys)
		fclose(terminal->keys);
	ARRAY_FREE(&terminal->put_back);
	free(terminal);
}

struct terminal_info terminal_info(const struct terminal *terminal)
{
	return (struct terminal_info){getmaxx(stdscr), getmaxy(stdscr), terminal->ascii,
				      fileno(terminal->keys), terminal->signals};
}

static void follow_size(void)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

static void suspend(struct terminal *terminal)
{
	set_mouse(terminal, MOUSE_OFF);
	endwin();
	guard_suspend();
	refresh();
}

bool terminal_read(struct terminal *terminal, struct keystroke *input)
{
	file_clear_signal(terminal->signals);
	if (guard_caught(SIGINT) || guard_caught(SIGTERM) || guard_caught(SIGHUP)) {
		*input = (struct keystroke){.key = INPUT_CONTROL('C')};
		return true;
	}
	const bool suspended = guard_caught(SIGTSTP);
	if (suspended)
		suspend(terminal);
	const bool continued = guard_caught(SIGCONT);
	if (guard_caught(SIGWINCH) || continued || suspended) {
		/* After a SIGSTOP, the shell has had the terminal and set its own modes. */
		reset_prog_mode();
		set_mouse(terminal, MOUSE_ON);
		follow_size();
	}
	if (terminal->put_back.count) {
		*input = terminal->put_back.items[0];
		ARRAY_DROP_FIRST(&terminal->put_back, 1);
		return true;
	}
	for (int code; (code = getch()) != ERR;) {
		if (code == INPUT_CONTROL('L'))
			clearok(curscr, true);
		if (keyboard_feed(&terminal->keyboard, code, input))
			return true;
	}
	return false;
}

void terminal_put_back(struct terminal *terminal, struct keystroke input)
{
	ARRAY_PUSH(&terminal->put_back, input);
}

static unsigned style_of_cell(const struct cell *cell)
{
	const unsigned style = cell->style & STYLE_MASK;
	if (!(cell->style & STYLE_SELECTED))
		return style;
	const bool block = cell->character >= U'▁' && cell->character <= U'▏';
	return style == STYLE_ACCENT && block ? STYLE_CURSOR_BAR : STYLE_CURSOR;
}

static void show_cell(const struct terminal *terminal, const struct cell *cell, int x, int y)
{
	const unsigned style = style_of_cell(cell);
	const attr_t attributes = terminal->attributes[style] |
				  (cell->style & STYLE_BOLD ? A_BOLD : 0) |
				  (cell->style & STYLE_UNDERLINE ? A_UNDERLINE : 0);
	const wchar_t characters[] = {(wchar_t)cell->character, (wchar_t)cell->combining, 0};
	cchar_t shown;
	if (setcchar(&shown, characters, attributes, terminal->pairs[style], NULL) == OK)
		mvadd_wch(y, x, &shown);
}

void terminal_show(struct terminal *terminal, const struct canvas *canvas)
{
	erase();
	for (int y = 0; y < canvas->height; y++) {
		for (int x = 0; x < canvas->width; x++) {
			const struct cell *cell = &canvas->cells[y * canvas->width + x];
			if (cell->character && (cell->character != ' ' || cell->style))
				show_cell(terminal, cell, x, y);
		}
	}
	refresh();
}
