/* Stops a command that ptop started and waits for it, after the recording or the report. */
#pragma once

#include "pmu/target/command.h"

/* All zeroes asks the command to stop now. */
struct ending {
	/* After a failure of ptop's own, the command runs on until this time or an interrupt. */
	uint64_t spared_until_ns;
	bool after_screens; /* The screens catch signals themselves, so one may have come. */
	int output;         /* With after_screens: the command's output, which is passed on. */
};

/* Returns when the command and its children have exited. It says what it waits for, and only a
 * Ctrl-C after that kills them. What a command leaves behind as it ends by itself is named. */
void ending_await(const struct launched_command *command, struct ending ending);
