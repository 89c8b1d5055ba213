/* Gives functions that would read alike just enough more to tell them apart: `work(int)`,
 * `work.cold`, `Row::~Row[deleting]`, `sum#h3fa2`, `helper@parse.c`, `helper@libz.so.1`. */
#pragma once

#include "core/model/code/code.h"

struct label_subject {
	const struct function *function;
	const struct object *object;
	uint32_t object_number; /* Equal for the functions of one object. */
	uint32_t number;        /* The caller's own. Ordinals go by it. */
	/* The results, as in struct function. */
	const char *name;
	const char *name_in_object;
};

/* The new texts are the pool's. */
void labels_assign(struct label_subject *subjects, size_t count, struct text_pool *texts);

/* Brings the names of a profile's functions up to date. Cheap if none has been added. */
void labels_update(struct code *code);

/* For formats with room for nothing but a name: the aliases follow it, as in `sum|total|+12`. */
const char *labels_for_export(const struct function *function, struct text_pool *texts);
