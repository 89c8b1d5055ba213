/* CSV cells. Each is followed by a comma, which csv_end_row takes back. What is not known is empty.
 */
#pragma once

#include "core/base/buffer.h"

/* Quoted as needed, and never a spreadsheet formula. NULL is empty. */
void csv_text(struct buffer *out, const char *text);
void csv_count(struct buffer *out, uint64_t count);
void csv_id(struct buffer *out, int64_t id);
void csv_real(struct buffer *out, double value);
void csv_end_row(struct buffer *out);
