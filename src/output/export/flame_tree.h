/* The whole call tree, packed for the flame graph's script to zoom and search. It is JSON, gzipped,
 * in base64, so no name in it can be taken for markup:
 *	{"nodes": [rise, function, weight, rise, ...],
 *	 "functions": [[name, short name, origin, colour], ...],
 *	 "weights": [[period, amount], ...]}
 * Nodes come depth first. A node's parent is `rise` levels above the node before it. */
#pragma once

#include "output/export/flame_frame.h"
#include "output/export/gzip.h"

/* It must not move. */
struct flame_tree {
	struct stream packed;
	struct gzip json;
	struct map function_numbers;
	ARRAY(struct calltree_node) functions; /* The first node of each. */
	struct intern_table weights;
	uint32_t next_depth; /* Of a child of the last node. */
};

void flame_tree_start(struct flame_tree *tree);
void flame_tree_add(struct flame_tree *tree, const struct calltree_node *node);

/* Writes it as `metadata` elements, and frees it. */
void flame_tree_finish(struct flame_tree *tree, struct event_kind kind, struct stream *stream);
