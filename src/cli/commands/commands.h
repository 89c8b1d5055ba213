/* Each returns the exit status. */
#pragma once

#include "cli/options.h"

int command_screens(const struct options *options);
int command_record(const struct options *options);
int command_report(const struct options *options);
int command_export(const struct options *options);
int command_diff(const struct options *options);
int command_hugepages(const struct options *options);
int command_doctor(const struct options *options);
int command_list(const struct options *options);
int command_demo(const struct options *options);
