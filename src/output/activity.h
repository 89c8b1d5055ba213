/* The sections on when samples were taken, and in which threads. */
#pragma once

#include "output/report.h"

extern const struct report_section timeline_section;
extern const struct report_section threads_section;
