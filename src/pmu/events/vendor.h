/* The CPU vendor's event names, from libpfm4. Without that library there are none. */
#pragma once

#include "pmu/events/catalogue.h"

bool vendor_find(const char *name, struct encoding *encoding);
void vendor_visit(catalogue_visitor *visit, void *context);
