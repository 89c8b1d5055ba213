/* The bounds of functions, from the unwind tables that even a stripped file keeps. */
#pragma once

#include "core/symbols/elf/image.h"
#include "core/symbols/spans.h"

/* Loads the unwind tables into the image. Returns .eh_frame, and its address. */
struct cursor eh_frame_load(struct image *image, uint64_t *address);

/* Adds the addresses of each entry, with its offset in .eh_frame as the value, and sorts. */
void eh_frame_functions(struct image *image, struct spans *functions);
