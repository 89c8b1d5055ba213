/* The stacks again, by function in place of address: the top-down call tree. */
#pragma once

#include "core/query/queries.h"

struct path_links {
	uint32_t first_child; /* STACK_ROOT for none. */
	uint32_t next_sibling;
};

/* Makes a path the first child of its parent. */
static inline void paths_link(struct path_links *links, uint32_t parent, uint32_t path)
{
	links[path].next_sibling = links[parent].first_child;
	links[parent].first_child = path;
}

struct path_weights {
	struct window window;
	ARRAY(struct weight) totals;
};

struct paths {
	struct stacks tree; /* Its frames are functions. */
	ARRAY(struct path_links) links;
	ARRAY(uint32_t) path_of_stack;
	struct path_weights weights[2];
	uint64_t revision;
};

/* Brings queries->paths up to date, and gives the selection's weight in and under each path.
 * That is valid until the next query. */
const struct weight *paths_weigh(struct queries *queries, const struct selection *selection);
void paths_free(struct paths *paths);
