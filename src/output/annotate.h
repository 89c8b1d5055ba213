/* `ptop report --annotate FUNCTION`. It describes report.annotated_function. */
#pragma once

#include "output/report.h"

extern const struct report_section annotate_section;
