#pragma once

#include "output/report.h"

extern const struct report_section functions_section;
extern const struct report_section callers_section;
