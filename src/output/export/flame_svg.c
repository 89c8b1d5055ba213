/* A flame graph as one SVG file. flame.js, which it embeds, zooms and searches. */
#include "core/base/short_names.h"
#include "core/base/text.h"
#include "core/query/stacks/calltree.h"
#include "core/query/summary.h"
#include "core/symbols/elf/aliases.h"
#include "flame.js.h"
#include "output/export/exports.h"
#include "output/export/xml.h"

enum {
	PAGE_WIDTH = 1200,
	MARGIN = 10,
	GRAPH_WIDTH = PAGE_WIDTH - 2 * MARGIN,
	ROW_HEIGHT = 17,
	TOP = 62,
	ALIAS_COLUMNS = 120,
	BRIEF_COLUMNS = 40,
	LABEL_PADDING = 6
};
#define COLUMN_WIDTH 7.25
/* A tenth of a pixel: invisible at first, and still there to zoom into. */
#define LEAST_SHARE (0.1 / GRAPH_WIDTH)

static void write_colour(struct buffer *out, const struct calltree_node *node)
{
	static const int HUES[] = {
		[FRAME_COLOUR_USER] = 10, [FRAME_COLOUR_KERNEL] = 195, [FRAME_COLOUR_RUNTIME] = 95};
	const uint64_t hash = hash_bytes(node->name, strlen(node->name));
	const enum frame_colour colour = frame_traits(node->object_kind)->colour;
	buffer_format(out, "hsl(%d,%d%%,%d%%)", HUES[colour] + (int)(hash % 36),
		      colour == FRAME_COLOUR_MARK ? 0 : 80, 64 + (int)(hash / 36 % 12));
}

/* What is written in each frame at first, and a short name for when the script has zoomed. */
struct labels {
	struct short_names fitted;
	struct short_names brief;
	struct map brief_of_function; /* Counted from 1. */
	size_t next;
};

static void labels_deinit(struct labels *labels)
{
	short_names_deinit(&labels->fitted);
	short_names_deinit(&labels->brief);
	map_deinit(&labels->brief_of_function);
}

static size_t label_columns(const struct calltree_node *node, uint64_t all)
{
	const double width = (double)node->total.period / (double)all * GRAPH_WIDTH;
	const size_t columns = (size_t)(MAX(width - LABEL_PADDING, 0) / COLUMN_WIDTH);
	return columns < 3 ? 0 : columns;
}

static struct labels labels_of(const struct calltree *tree, uint64_t all)
{
	struct labels labels = {0};
	ARRAY_EACH(node, &tree->nodes) {
		if (label_columns(node, all))
			short_names_add(&labels.fitted, node->name, label_columns(node, all));
		if (strnlen(node->name, BRIEF_COLUMNS + 1) <= BRIEF_COLUMNS ||
		    map_get(&labels.brief_of_function, node->function))
			continue;
		short_names_add(&labels.brief, node->name, BRIEF_COLUMNS);
		*map_at(&labels.brief_of_function, node->function) = labels.brief.all.count;
	}
	short_names_fit(&labels.fitted);
	short_names_fit(&labels.brief);
	return labels;
}

static void write_node(struct buffer *out, const struct calltree_node *node, struct labels *labels,
		       uint64_t all, struct event_kind kind)
{
	const double start = (double)node->before / (double)all;
	const double share = (double)node->total.period / (double)all;
	const double x = MARGIN + start * GRAPH_WIDTH;
	const uint32_t y = TOP + node->depth * ROW_HEIGHT;
	buffer_format(out,
		      "<g class=\"frame\" data-start=\"%.9f\" data-share=\"%.9f\" "
		      "data-depth=\"%u\" data-name=\"",
		      start, share, node->depth);
	xml_text(out, node->name);
	const uint64_t brief = map_get(&labels->brief_of_function, node->function);
	buffer_append_text(out, brief ? "\" data-brief=\"" : "");
	xml_text(out, brief ? short_names_text(&labels->brief, brief - 1) : "");
	buffer_append_text(out, "\"><title>");
	xml_text(out, node->name);
	buffer_append_text(out, *node->object_name ? " in " : "");
	xml_text(out, node->object_name);
	CLEANUP(buffer_deinit) struct buffer aliases = {0};
	aliases_append_note(&aliases, node->aliases, node->symbol, ALIAS_COLUMNS);
	xml_text(out, buffer_text(&aliases));
	/* "1 samples" too: every title has the same form, for scripts. */
	if (event_role(kind)->total_word)
		buffer_format(out, ": %s", event_total(kind, 0, node->total.period).text);
	else
		buffer_format(out, ": %s samples", units_count(node->total.samples).text);
	buffer_format(out, ", %.2f %%</title>", 100 * share);
	buffer_format(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"", x, y,
		      share * GRAPH_WIDTH, ROW_HEIGHT - 1);
	write_colour(out, node);
	buffer_format(out, "\"/><text x=\"%.2f\" y=\"%u\">", x + LABEL_PADDING / 2.0,
		      y + ROW_HEIGHT - 5);
	if (label_columns(node, all))
		xml_text(out, short_names_text(&labels->fitted, labels->next++));
	buffer_append_text(out, "</text></g>\n");
}

static void write_heading(struct buffer *out, const struct summary *summary, uint32_t height)
{
	buffer_format(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %u\" width=\"%d\" "
		"height=\"%u\">\n"
		"<style>text{font:12px monospace;fill:#111}.frame,.button{cursor:pointer}"
		".frame rect{stroke:#fff;stroke-width:.3}.frame:hover "
		"rect{stroke:#000;stroke-width:1}"
		".match "
		"rect{fill:#d98cf5}.above{opacity:.55}.button{fill:#05c;text-anchor:end}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"20\" style=\"font-weight:bold\">",
		PAGE_WIDTH, height, PAGE_WIDTH, height, MARGIN);
	xml_text(out, summary->target);
	buffer_append_text(out, *summary->target ? " · " : "");
	xml_text(out, summary->event_name);
	buffer_format(out, " · %s samples, ", units_count(summary->selected.samples).text);
	summary_append_ledger(out, summary, false);
	buffer_append_text(out, "</text>\n");
	buffer_format(out,
		      "<text x=\"%d\" y=\"37\">Click to zoom, Esc to go back, / to search. Warm is "
		      "user code, blue the kernel, green JIT code.</text>\n"
		      "<text id=\"detail\" x=\"%d\" y=\"54\"> </text>\n"
		      "<text id=\"search\" class=\"button\" x=\"%d\" y=\"20\">Search</text>\n"
		      "<text id=\"matched\" x=\"%d\" y=\"37\" text-anchor=\"end\"> </text>\n",
		      MARGIN, MARGIN, PAGE_WIDTH - MARGIN, PAGE_WIDTH - MARGIN);
}

bool flame_svg_write(struct queries *queries, const struct selection *selection,
		     struct stream *stream, struct error *error)
{
	struct buffer *out = &stream->text;
	CLEANUP(calltree_deinit) struct calltree tree;
	calltree_query(queries, selection, &(struct calltree_request){.least_share = LEAST_SHARE},
		       &tree);
	const uint64_t all = tree.nodes.items[0].total.period;
	if (!all)
		return error_set(error, "there are no samples to draw. `ptop report` says why.");
	uint32_t depth = 0;
	ARRAY_EACH(node, &tree.nodes)
		depth = MAX(depth, node->depth);
	struct summary summary;
	summary_query(queries, selection, &summary);
	write_heading(out, &summary, TOP + (depth + 1) * ROW_HEIGHT + MARGIN);
	CLEANUP(labels_deinit) struct labels labels = labels_of(&tree, all);
	for (size_t index = 0; index < tree.nodes.count && stream_flush_if_full(stream); index++)
		write_node(out, &tree.nodes.items[index], &labels, all, summary.kind);
	buffer_format(out,
		      "<script><![CDATA[\nconst MARGIN = %d, WIDTH = %d, PADDING = %d, COLUMN = "
		      "%g;\n%s]]></script>\n</svg>\n",
		      MARGIN, GRAPH_WIDTH, LABEL_PADDING, COLUMN_WIDTH, (const char *)FLAME_SCRIPT);
	return true;
}
