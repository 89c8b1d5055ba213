/* Opens the debug info that an image holds. */
#pragma once

#include <elfutils/libdw.h>

#include "core/symbols/elf/image.h"

/* Whether it has `.debug_PART`, compressed or not. The image may be NULL. */
bool debug_info_has(struct image *image, const char *part);

/* A handle on a copy of the parts that ptop reads: all, or only .debug_frame. */
struct debug_info {
	Dwarf *dwarf; /* NULL if there is no usable debug info. */
	Elf *elf;
	struct buffer bytes;
};

void debug_info_init(struct debug_info *info, struct image *image, bool frames_only);
void debug_info_deinit(struct debug_info *info);

/* The symbols of MiniDebugInfo, as an image of their own, or NULL. */
struct image *debug_info_mini(struct image *image);
