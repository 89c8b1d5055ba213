/* The whole call tree, packed for the flame graph's script to zoom and search. It is JSON, gzipped,
 * in base64, so no name in it can be taken for markup:
 *	{"nodes": [rise, callee, weight, rise, ...],
 *	 "functions": [[name, short name, origin, colour, [function, ...]], ...],
 *	 "weights": [[period, amount], ...]}
 * Nodes come depth first, and are told relative to their parent, as small numbers compress well.
 *The parent is `rise` levels above the node before. `callee` is a place in the list that ends the
 * parent's function. `weight` counts from 1, and 0 is the parent's. The root has function 0. */
#pragma once

#include "output/export/flame_frame.h"
#include "output/export/gzip.h"

struct flame_function {
	struct calltree_node node; /* Its first. */
	number_list callees;
};

struct flame_step {
	uint32_t function;
	uint32_t weight;
};

/* It must not move. */
struct flame_tree {
	struct stream packed;
	struct gzip json;
	struct map function_numbers;
	ARRAY(struct flame_function) functions;
	struct map callee_numbers; /* By caller and callee. */
	struct intern_table weights;
	ARRAY(struct flame_step) path; /* From the root to the last node. */
};

void flame_tree_start(struct flame_tree *tree);
void flame_tree_add(struct flame_tree *tree, const struct calltree_node *node);

/* Writes it as `metadata` elements, and frees it. */
void flame_tree_finish(struct flame_tree *tree, struct event_kind kind, struct stream *stream);
