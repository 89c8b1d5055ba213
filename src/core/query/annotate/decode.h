/* The part of an annotation that samples do not change: instructions, lines and their texts. */
#pragma once

#include "core/query/annotate/annotate.h"

/* Fills in the instructions and lines of annotation->function. If its code cannot be read, it says
 * why and lists the sampled addresses. */
void annotation_decode(struct profile *profile, struct annotation *annotation);

/* The last step of annotation_decode. */
void annotation_add_lines(struct profile *profile, struct annotation *annotation);

/* The instruction that holds this offset. There must be some. */
uint32_t annotation_instruction_at(const struct annotation *annotation, uint64_t offset);

PRINTF_LIKE(4)
void annotation_add_notice(struct profile *profile, struct annotation *annotation,
			   enum annotation_notice_kind kind, const char *format, ...);

static inline const struct object *annotation_object(const struct profile *profile,
						     const struct annotation *annotation)
{
	const struct code *code = &profile->code;
	return &code->objects.items[code->functions.items[annotation->function].object];
}
