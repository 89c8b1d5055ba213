/* Rebuilds an ELF file from a live process that has it mapped, for when no path or descriptor
 * leads to the file. Memory holds the code, the unwind tables and the exported names. */
#pragma once

#include "core/symbols/elf/image.h"

/* NULL if the process has gone, is closed to ptop, or has no ELF file at this mapping. */
struct image *memory_image_read(int32_t pid, const struct mmap_record *mapping);
