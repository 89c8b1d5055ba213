/* Where a call through the PLT arrives: the functions that binaries export, by name. */
#pragma once

#include "core/base/map.h"
#include "core/symbols/binary.h"

/* All zeroes is a new one. */
struct exports {
	struct map read;      /* The binaries whose names are in `addresses`. */
	struct map addresses; /* By binary and name. */
};

void exports_deinit(struct exports *exports);

/* False if the binary has no such function, or chooses among several. */
bool exports_find(struct exports *exports, struct binary *binary, const char *name, size_t length,
		  uint64_t *offset);
