/* Reads what /proc/PID/smaps says about one mapping (VMA). */
#pragma once

#include <stdio.h>

#include "core/record/record.h"

/* Fills in the bounds, `huge_bytes` and flags of the area that holds backing->address. It reads no
 * further than that, since the kernel walks the page tables of each area that it prints. If there
 * is no such area, nothing changes. */
bool smaps_describe(FILE *smaps, struct backing_record *backing);
