/* An annotation as tables. Free the two that have many rows with table_deinit. */
#pragma once

#include "core/query/annotate/annotate.h"

/* For the struct annotation itself. */
extern const struct column ANNOTATION_COLUMNS[];

/* The lines that have samples, hottest first. */
struct table annotation_line_table(const struct annotation *annotation);
struct table annotation_instruction_table(const struct annotation *annotation);
