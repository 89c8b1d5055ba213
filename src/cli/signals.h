/* ptop's own signals. It installs handlers and never ignores a signal, as a command that it starts
 * would inherit that. */
#pragma once

#include <stdbool.h>

/* A closed pipe or a file size limit then fails the write, and ptop can say so. */
void signals_survive_failed_writes(void);

/* Ctrl-C, SIGTERM and SIGHUP then ask for a normal end. The third one ends ptop at once. */
void signals_catch_interrupts(void);
/* How many of them there have been. */
int signals_interrupted(void);

/* Forgets the interrupts so far, and says whether one of them was a SIGINT. */
bool signals_take_ctrl_c(void);

/* Readable once interrupted; -1 if interrupts are not caught. */
int signals_descriptor(void);
