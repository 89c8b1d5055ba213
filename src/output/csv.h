/* Writes a table as CSV. Text is quoted as needed and is never a spreadsheet formula, and what is
 * not known is an empty cell. */
#pragma once

#include "core/table/table.h"
#include "output/stream.h"

void csv_table(struct stream *stream, struct table table);
