/* A flame graph as one SVG file. The main frames are drawn here, for viewers that run no scripts.
 * flame.js, which it embeds, draws again from the whole tree, and zooms and searches. */
#include "core/base/names/short_names.h"
#include "core/query/summary.h"
#include "flame.js.h"
#include "output/export/exports.h"
#include "output/export/flame_tree.h"
#include "output/export/xml.h"

enum {
	PAGE_WIDTH = 1200,
	MARGIN = 10,
	GRAPH_WIDTH = PAGE_WIDTH - 2 * MARGIN,
	ROW_HEIGHT = 17,
	BASELINE = ROW_HEIGHT - 5,
	TOP = 62,
	LABEL_PADDING = 6,
	MOST_FRAMES = 10000,
	MOST_FRAME_BYTES = 3 << 19
};
#define COLUMN_WIDTH 7.25
/* In pixels. Narrower frames leave no trace. */
#define LEAST_WIDTH 0.1

struct drawn_frame {
	struct calltree_node node;
	uint32_t number; /* In the whole tree. */
};

struct flame {
	struct flame_tree tree;
	ARRAY(struct drawn_frame) frames;
	uint32_t node_count;
	uint64_t period; /* Of the root. */
	struct event_kind kind;
};

static double pixels(const struct flame *flame, uint64_t period)
{
	return (double)period / (double)flame->period * GRAPH_WIDTH;
}

static size_t label_columns(const struct flame *flame, const struct drawn_frame *frame)
{
	const double width = pixels(flame, frame->node.total.period);
	const size_t columns = (size_t)(MAX(width - LABEL_PADDING, 0) / COLUMN_WIDTH);
	return columns < 3 ? 0 : columns;
}

static void write_frame(struct buffer *out, const struct flame *flame,
			const struct drawn_frame *frame, const char *label)
{
	const struct calltree_node *node = &frame->node;
	const double x = MARGIN + pixels(flame, node->before);
	const uint32_t y = TOP + node->depth * ROW_HEIGHT;
	CLEANUP(buffer_deinit) struct buffer origin = {0};
	flame_append_origin(&origin, node);
	buffer_append_text(out, "<g class=\"frame\" data-name=\"");
	xml_text(out, node->name);
	buffer_append_text(out, "\"><title>");
	xml_text(out, node->name);
	xml_text(out, buffer_text(&origin));
	buffer_format(out, ": %s, %.2f %%</title>", flame_amount(node->total, flame->kind).text,
		      units_share(node->total.period, flame->period));
	buffer_format(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>",
		      x, y, pixels(flame, node->total.period), ROW_HEIGHT - 1,
		      flame_colour(node).text);
	if (label) {
		buffer_format(out, "<text x=\"%.2f\" y=\"%u\" data-node=\"%u\">",
			      x + LABEL_PADDING / 2.0, y + BASELINE, frame->number);
		xml_text(out, label);
		buffer_append_text(out, "</text>");
	}
	buffer_append_text(out, "</g>\n");
}

static int compare_numbers(const void *first, const void *second)
{
	return COMPARE(((const struct drawn_frame *)first)->number,
		       ((const struct drawn_frame *)second)->number);
}

/* By width alone, a few deep recursions would crowd out the top of the graph. This falls from a
 * parent to its child, so no frame is kept without its callers. */
static double prominence(const struct drawn_frame *frame)
{
	return (double)frame->node.total.period / (frame->node.depth + 1.0);
}

static int compare_prominence(const void *first, const void *second)
{
	return COMPARE(prominence(second), prominence(first)) ?: compare_numbers(first, second);
}

static void keep_prominent(struct flame *flame)
{
	ARRAY_SORT(&flame->frames, compare_prominence);
	flame->frames.count = MIN(flame->frames.count, MOST_FRAMES);
}

static void take_node(void *context, const struct calltree_node *node)
{
	struct flame *flame = context;
	flame_tree_add(&flame->tree, node);
	if (pixels(flame, node->total.period) >= LEAST_WIDTH)
		ARRAY_PUSH(&flame->frames, (struct drawn_frame){*node, flame->node_count});
	if (flame->frames.count == (size_t)2 * MOST_FRAMES)
		keep_prominent(flame);
	flame->node_count++;
}

/* Names can be kilobytes long, so the number of frames alone does not bound the file. */
static void choose_frames(struct flame *flame)
{
	keep_prominent(flame);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	size_t count = 0;
	for (size_t bytes = 0; count < flame->frames.count && bytes < MOST_FRAME_BYTES; count++) {
		const struct drawn_frame *frame = &flame->frames.items[count];
		const size_t columns = label_columns(flame, frame);
		text.count = 0;
		write_frame(&text, flame, frame, columns ? "" : NULL);
		bytes += text.count + strnlen(frame->node.name, columns);
	}
	flame->frames.count = count;
	ARRAY_SORT(&flame->frames, compare_numbers);
}

static void write_frames(struct stream *stream, const struct flame *flame)
{
	CLEANUP(short_names_deinit) struct short_names labels = {0};
	ARRAY_EACH(frame, &flame->frames)
		if (label_columns(flame, frame))
			short_names_add(&labels, frame->node.name, label_columns(flame, frame));
	short_names_fit(&labels);
	buffer_append_text(&stream->text, "<g id=\"frames\">\n");
	size_t label = 0;
	ARRAY_EACH(frame, &flame->frames) {
		write_frame(&stream->text, flame, frame,
			    label_columns(flame, frame) ? short_names_text(&labels, label++)
							: NULL);
		stream_flush_if_full(stream);
	}
	buffer_append_text(&stream->text, "</g>\n");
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
		".match rect{fill:#d98cf5}.hides rect{stroke:#90c;stroke-width:.5}"
		".above{opacity:.55}.button{fill:#05c;text-anchor:end}</style>\n"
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
	struct summary summary;
	summary_query(queries, selection, &summary);
	if (!summary.selected.period)
		return error_set(error, "there are no samples to draw. `ptop report` says why.");
	struct flame flame = {.period = summary.selected.period, .kind = summary.kind};
	flame_tree_start(&flame.tree);
	calltree_walk(queries, selection, take_node, &flame);
	choose_frames(&flame);
	uint32_t depth = 0;
	ARRAY_EACH(frame, &flame.frames)
		depth = MAX(depth, frame->node.depth);
	write_heading(&stream->text, &summary, TOP + (depth + 1) * ROW_HEIGHT + MARGIN);
	write_frames(stream, &flame);
	ARRAY_FREE(&flame.frames);
	flame_tree_finish(&flame.tree, flame.kind, stream);
	buffer_format(&stream->text,
		      "<script><![CDATA[\nconst MARGIN = %d, WIDTH = %d, TOP = %d, ROW = %d, "
		      "BASELINE = %d, PADDING = %d, COLUMN = %g, LEAST_WIDTH = %g;\n"
		      "%s]]></script>\n</svg>\n",
		      MARGIN, GRAPH_WIDTH, TOP, ROW_HEIGHT, BASELINE, LABEL_PADDING, COLUMN_WIDTH,
		      LEAST_WIDTH, (const char *)FLAME_SCRIPT);
	return true;
}
