#include "output/export/flame_tree.h"

#include <inttypes.h>

#include "core/base/names/short_names.h"

enum {
	BRIEF_COLUMNS = 40,
	/* libxml2 refuses a text of over 10 MB. */
	ELEMENT_BYTES = 768 * 1024
};

void flame_tree_start(struct flame_tree *tree)
{
	*tree = (struct flame_tree){0};
	gzip_start(&tree->json, &tree->packed);
	buffer_append_text(&tree->json.plain.text, "{\"nodes\":[");
}

static uint32_t number_function(struct flame_tree *tree, const struct calltree_node *node)
{
	const struct flame_function *function =
		MAP_ITEM(&tree->function_numbers, node->function, &tree->functions,
			 (struct flame_function){*node});
	return (uint32_t)(function - tree->functions.items);
}

static uint32_t number_callee(struct flame_tree *tree, uint32_t caller, uint32_t function)
{
	number_list *callees = &tree->functions.items[caller].callees;
	const uint32_t *callee =
		MAP_ITEM(&tree->callee_numbers, map_pair(caller, function), callees, function);
	return (uint32_t)(callee - callees->items);
}

void flame_tree_add(struct flame_tree *tree, const struct calltree_node *node)
{
	const struct flame_step step = {
		number_function(tree, node),
		1 + intern_value(&tree->weights, &node->total, sizeof node->total)};
	struct buffer *out = &tree->json.plain.text;
	if (node->depth) {
		const struct flame_step parent = tree->path.items[node->depth - 1];
		buffer_format(out, ",%zu,%u,%u", tree->path.count - node->depth,
			      number_callee(tree, parent.function, step.function),
			      step.weight == parent.weight ? 0 : step.weight);
	} else {
		buffer_format(out, "0,0,%u", step.weight);
	}
	tree->path.count = node->depth;
	ARRAY_PUSH(&tree->path, step);
	stream_flush_if_full(&tree->json.plain);
}

static void append_string(struct buffer *out, const char *text, const char *after)
{
	ARRAY_PUSH(out, '"');
	text_append_escaped(out, text, "\"\\", (const char *const[]){"\\\"", "\\\\"});
	ARRAY_PUSH(out, '"');
	buffer_append_text(out, after);
}

static bool is_long(const char *name)
{
	return strnlen(name, BRIEF_COLUMNS + 1) > BRIEF_COLUMNS;
}

static void add_functions(struct flame_tree *tree)
{
	CLEANUP(short_names_deinit) struct short_names briefs = {0};
	ARRAY_EACH(function, &tree->functions)
		if (is_long(function->node.name))
			short_names_add(&briefs, function->node.name, BRIEF_COLUMNS);
	short_names_fit(&briefs);
	struct buffer *out = &tree->json.plain.text;
	CLEANUP(buffer_deinit) struct buffer origin = {0};
	size_t brief = 0;
	ARRAY_EACH(function, &tree->functions) {
		const struct calltree_node *node = &function->node;
		origin.count = 0;
		flame_append_origin(&origin, node);
		buffer_append_text(out, function == tree->functions.items ? "[" : ",[");
		append_string(out, node->name, ",");
		append_string(out, is_long(node->name) ? short_names_text(&briefs, brief++) : "",
			      ",");
		append_string(out, buffer_text(&origin), ",");
		append_string(out, flame_colour(node).text, ",[");
		ARRAY_EACH(callee, &function->callees)
			buffer_format(out, "%s%u", callee == function->callees.items ? "" : ",",
				      *callee);
		buffer_append_text(out, "]]");
		stream_flush_if_full(&tree->json.plain);
	}
}

static void add_weights(struct flame_tree *tree, struct event_kind kind)
{
	struct buffer *out = &tree->json.plain.text;
	const struct weight *weights = tree->weights.items;
	for (size_t index = 0; index < tree->weights.count; index++) {
		buffer_format(out, "%s[%" PRIu64 ",", index ? "," : "", weights[index].period);
		append_string(out, flame_amount(weights[index], kind).text, "]");
		stream_flush_if_full(&tree->json.plain);
	}
}

static void append_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const uint8_t DIGITS[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		const size_t taken = MIN(size - at, 3);
		uint32_t group = 0;
		for (size_t index = 0; index < 3; index++)
			group = group << 8 | (index < taken ? bytes[at + index] : 0);
		for (size_t index = 0; index < 4; index++)
			ARRAY_PUSH(out,
				   index <= taken ? DIGITS[group >> (18 - 6 * index) & 63] : '=');
	}
}

void flame_tree_finish(struct flame_tree *tree, struct event_kind kind, struct stream *stream)
{
	struct buffer *json = &tree->json.plain.text;
	buffer_append_text(json, "],\"functions\":[");
	add_functions(tree);
	buffer_append_text(json, "],\"weights\":[");
	add_weights(tree, kind);
	buffer_append_text(json, "]}");
	gzip_finish(&tree->json);
	const struct buffer *packed = &tree->packed.text;
	for (size_t at = 0; at < packed->count && stream_flush_if_full(stream);
	     at += ELEMENT_BYTES) {
		buffer_append_text(&stream->text, "<metadata>");
		append_base64(&stream->text, packed->items + at,
			      MIN(packed->count - at, ELEMENT_BYTES));
		buffer_append_text(&stream->text, "</metadata>\n");
	}
	buffer_deinit(&tree->packed.text);
	map_deinit(&tree->function_numbers);
	ARRAY_EACH(function, &tree->functions)
		ARRAY_FREE(&function->callees);
	ARRAY_FREE(&tree->functions);
	map_deinit(&tree->callee_numbers);
	ARRAY_FREE(&tree->path);
	intern_table_deinit(&tree->weights);
}
