/* Gives the frames of a saved sample addresses again. It follows what a reader of the recording has
 * mapped, and makes up the mappings that the budget has taken from the journal. */
#pragma once

#include "core/model/profile.h"

struct save_places;

struct saved_stack {
	uint64_t ip;
	bool in_kernel;
	const uint64_t *chain; /* It lasts until the next call. */
	uint32_t length;
};

/* `emit` gets the mappings and names that have to come before a sample. */
struct save_places *save_places_new(const struct profile *profile,
				    void (*emit)(void *context, const struct record *record),
				    void *context);
void save_places_free(struct save_places *self);

/* The tasks as the reader has them. */
struct tasks *save_places_tasks(struct save_places *self);

/* Takes each record of the journal as it is saved, with its mapping if it is an MMAP. */
void save_places_follow(struct save_places *self, const struct record *record,
			const struct mapping *mapping);

/* `sample` has the ids and the time that the entry is saved with. */
struct saved_stack save_places_find(struct save_places *self, const struct entry *entry,
				    const struct record *sample);
