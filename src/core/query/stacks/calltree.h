/* The tree behind a flame graph. */
#pragma once

#include "core/query/queries.h"

struct calltree_request {
	bool bottom_up; /* The roots are the sampled functions, and children their callers. */
	/* The functions that lead from the root to the node that fills the width. */
	const uint32_t *zoom;
	size_t zoom_length;
	double least_share; /* Nodes below this fraction of the zoomed one are left out. */
	const char *search; /* Part of a name, in any case; or NULL. */
};

struct calltree_node {
	uint32_t parent;   /* An index; NO_ID for the root. */
	uint32_t function; /* NO_ID for the root. */
	uint32_t depth;
	const char *name;
	const char *object_name;
	const char *symbol; /* These two are as in struct function. */
	const char *aliases;
	enum frame_kind object_kind;
	bool inlined;
	bool matches;
	struct weight total;
	uint64_t before; /* The period of all that lies to its left, left-out nodes included. */
	uint64_t children_period; /* Of all its children, left-out ones included. */
};

struct calltree {
	/* Depth first, and siblings by name so that they keep their order. Above the zoomed node
	 * only its ancestors are here. */
	ARRAY(struct calltree_node) nodes;
	uint32_t zoomed;       /* As far along the path as the tree goes. */
	struct weight matched; /* Samples with a match anywhere on their stack. */
};

void calltree_query(struct queries *queries, const struct selection *selection,
		    const struct calltree_request *request, struct calltree *tree);
void calltree_deinit(struct calltree *tree);

typedef void calltree_visitor(void *context, const struct calltree_node *node);

/* Shows every node of the top-down tree to `visit`, in the same order, and keeps none. */
void calltree_walk(struct queries *queries, const struct selection *selection,
		   calltree_visitor *visit, void *context);

/* Sets weights[i] to what another selection has on the path of tree->nodes.items[i]. */
void calltree_weigh(struct queries *queries, const struct selection *selection, bool bottom_up,
		    const struct calltree *tree, struct weight *weights);
