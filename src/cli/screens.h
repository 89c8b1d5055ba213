/* The screens, for the commands other than `ptop` itself. */
#pragma once

#include "output/diff.h"

/* Shows a difference until the user quits. */
bool screens_show_diff(const struct diff_report *report, struct error *error);
