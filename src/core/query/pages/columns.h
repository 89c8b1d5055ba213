/* The result of pages_query as tables. */
#pragma once

#include "core/query/pages/pages.h"

/* "code" or "data". */
const char *pages_side_name(enum pages_side side);

/* One row, with its sizes and segments nested in it; none if page sizes were not sampled. */
struct table pages_nested_table(const struct pages *pages);

/* One row for each page size of each segment. Free it with table_deinit. */
struct table pages_flat_table(const struct pages *pages);
