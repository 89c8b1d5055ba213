/* Signals, while the screens have the terminal. */
#pragma once

#include <stdbool.h>

/* From here on, a crash or an exit first writes `exit_sequence` to standard output and gives the
 * terminal behind `descriptor` the modes that it has now. Other signals are deferred, and make the
 * returned descriptor readable. Returns -1, with errno, on failure. */
int guard_start(int descriptor);
/* Takes the signals back from whoever has set handlers since. */
void guard_renew(void);
void guard_set_exit_sequence(const char *exit_sequence);
void guard_end(void);

/* True once for each time that the signal has come. */
bool guard_caught(int number);

/* Stops the process as Ctrl-Z does, and returns when it is continued. */
void guard_suspend(void);
