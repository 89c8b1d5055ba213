/* Opens a call tree one node at a time, in either direction, so only what is shown is built. */
#pragma once

#include "core/query/stacks/paths.h"

struct branch {
	uint32_t function;
	uint32_t handle; /* Top down, its path. Bottom up, its first caller_cursor. */
	struct weight total;
};

typedef ARRAY(struct branch) branch_list;

/* A bottom-up branch is a linked list of these. Each is a sampled path, at the caller that the walk
 * from its leaf has reached. */
struct caller_cursor {
	uint32_t path;
	uint32_t next; /* Or NO_ID. */
	struct weight weight;
};

struct branches {
	const struct paths *paths;
	const struct weight *totals; /* By path. */
	struct branch root;
	bool bottom_up;
	ARRAY(struct caller_cursor) cursors;
	uint32_t *branch_of_function;
};

void branches_init(struct branches *branches, struct queries *queries,
		   const struct selection *selection, bool bottom_up);
void branches_deinit(struct branches *branches);

/* Appends the children that have weight, in no order. A branch can be opened once. */
void branches_open(struct branches *branches, uint32_t handle, branch_list *children);
