/* The commands and options, once, for the parser and for --help. */
#pragma once

#include "cli/options.h"

struct command_entry {
	const char *name;
	const char *operands;
	const char *help;
	int (*run)(const struct options *options);
};

/* By enum command. */
extern const struct command_entry COMMANDS[COMMAND_COUNT];

struct option_entry {
	const char *name;
	char letter;       /* Or 0. */
	const char *value; /* Its name in the help, or NULL for a switch. */
	const char *help;  /* NULL for the names of the views. */
	uint32_t commands; /* A bit for each command that takes it. */
	bool for_sampling; /* It means nothing for a recording. */
	/* On failure, gives what was expected. */
	const char *(*set)(struct options *options, const char *value);
};

/* Ends with a NULL name. */
extern const struct option_entry OPTIONS[];

/* The `set` of --capture, which the environment can give too. */
const char *option_set_capture(struct options *options, const char *value);

void help_write(enum command command, struct buffer *out);
