/* The profile's events, as they were opened, with their sums over a selection's range. */
#pragma once

#include "core/query/queries.h"

/* Only for the profile's thread. */
table_query events_query;
