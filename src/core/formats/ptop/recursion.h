/* Shortens the recursion in a callchain, for readers that need each frame spelt out. */
#pragma once

#include "core/base/buffer.h"
#include "core/record/record.h"

/* Leaves out repeats, from the root down, until the sample has at most `frames` or none is left.
 * Every address stays, and each still follows one that it followed before. The new chain lies in
 * `room`. False if nothing changed. */
bool recursion_shorten(struct sample_record *sample, uint32_t frames, struct buffer *room);
