#include "output/export/folded_order.h"

#include "core/base/text.h"
#include "core/model/code/labels.h"
#include "core/query/stacks/paths.h"

struct tree_builder {
	struct folded_order *order;
	const struct profile *profile;
	uint32_t *path_of_stack;    /* STACK_ROOT until it is known. */
	uint32_t *name_of_function; /* Counted from 1. */
	struct text_pool labels;
	struct map name_numbers;
	number_list unknown;
};

/* A path's own line, or all the lines that go on from it. Others may sort between the two, as
 * `a.cold` does between `a` and `a;b`. */
struct block {
	uint32_t path;
	bool goes_on;
};

struct line_ranks {
	const struct folded_order *order;
	const uint32_t *rank_of_path;
};

static uint32_t number_name(struct tree_builder *builder, const char *name)
{
	struct text_pool *names = &builder->order->names;
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_escaped(&safe, *name ? name : "[unknown]", ";", (const char *const[]){":"});
	uint64_t *number =
		map_at(&builder->name_numbers, (uintptr_t)intern_text(names, buffer_text(&safe)));
	if (!*number)
		*number = names->texts.count;
	return (uint32_t)*number - 1;
}

static uint32_t name_of(struct tree_builder *builder, uint32_t stack)
{
	const uint32_t number = profile_function_of(builder->profile, stack);
	const struct function *function = &builder->profile->code.functions.items[number];
	uint32_t *name = &builder->name_of_function[number];
	if (!*name)
		*name = 1 + number_name(builder, labels_for_export(function, &builder->labels));
	return *name - 1;
}

/* A line that was read from folded stacks starts with its thread already. Gives that node, or
 * STACK_ROOT. */
static uint32_t thread_node(const struct profile *profile, uint32_t stack)
{
	while (stacks_parent(&profile->stacks, stack) != STACK_ROOT)
		stack = stacks_parent(&profile->stacks, stack);
	return profile->code.frames.items[stacks_frame(&profile->stacks, stack)].names_thread
		       ? stack
		       : STACK_ROOT;
}

static struct folded_row line_of(struct tree_builder *builder, const struct stack_row *row)
{
	const uint32_t thread = thread_node(builder->profile, row->stack);
	uint32_t stack = row->stack;
	for (; stack != thread && !builder->path_of_stack[stack];
	     stack = stacks_parent(&builder->profile->stacks, stack))
		ARRAY_PUSH(&builder->unknown, stack);
	uint32_t path = builder->path_of_stack[stack];
	while (builder->unknown.count) {
		stack = builder->unknown.items[--builder->unknown.count];
		path = stacks_child(&builder->order->tree, path, name_of(builder, stack));
		builder->path_of_stack[stack] = path;
	}
	return (struct folded_row){thread ? name_of(builder, thread)
					  : number_name(builder, row->thread_name),
				   path, row->weight.period};
}

static void add_lines(struct folded_order *order, const struct profile *profile,
		      const struct stack_list *list)
{
	AUTO_FREE uint32_t *paths = memory_zeroed(profile->stacks.nodes.count, sizeof *paths);
	AUTO_FREE uint32_t *names = memory_zeroed(profile->code.functions.count, sizeof *names);
	struct tree_builder builder = {.order = order,
				       .profile = profile,
				       .path_of_stack = paths,
				       .name_of_function = names};
	ARRAY_EACH(row, &list->rows)
		ARRAY_PUSH(&order->lines, line_of(&builder, row));
	text_pool_deinit(&builder.labels);
	map_deinit(&builder.name_numbers);
	ARRAY_FREE(&builder.unknown);
}

/* Each name is followed by a semicolon if its line goes on, and otherwise by nothing. */
static int compare_names(const struct folded_order *order, uint32_t first_name, bool first_goes_on,
			 uint32_t second_name, bool second_goes_on)
{
	const uint8_t *first = (const uint8_t *)order->names.texts.items[first_name];
	const uint8_t *second = (const uint8_t *)order->names.texts.items[second_name];
	if (first == second)
		return first_goes_on - second_goes_on;
	for (; *first == *second; first++)
		second++;
	return (*first ?: first_goes_on * ';') - (*second ?: second_goes_on * ';');
}

static int compare_blocks_backwards(const void *first_block, const void *second_block, void *lines)
{
	const struct folded_order *order = lines;
	const struct block *first = first_block;
	const struct block *second = second_block;
	return compare_names(order, stacks_frame(&order->tree, second->path), second->goes_on,
			     stacks_frame(&order->tree, first->path), first->goes_on);
}

/* Numbers the paths in the order of their text. The caller frees the result. */
static uint32_t *rank_paths(struct folded_order *order)
{
	const uint32_t count = (uint32_t)order->tree.nodes.count;
	AUTO_FREE struct path_links *links = memory_zeroed(count, sizeof *links);
	for (uint32_t path = 1; path < count; path++)
		paths_link(links, stacks_parent(&order->tree, path), path);
	uint32_t *rank_of_path = memory_zeroed(count, sizeof *rank_of_path);
	ARRAY(struct block) pending = {0};
	ARRAY_PUSH(&pending, (struct block){STACK_ROOT, true});
	for (uint32_t rank = 0; pending.count;) {
		const struct block block = pending.items[--pending.count];
		if (!block.goes_on) {
			rank_of_path[block.path] = ++rank;
			continue;
		}
		const size_t first = pending.count;
		for (uint32_t child = links[block.path].first_child; child;
		     child = links[child].next_sibling) {
			ARRAY_PUSH(&pending, (struct block){child, true});
			ARRAY_PUSH(&pending, (struct block){child, false});
		}
		qsort_r(pending.items + first, pending.count - first, sizeof *pending.items,
			compare_blocks_backwards, order);
	}
	ARRAY_FREE(&pending);
	return rank_of_path;
}

static int compare_lines(const void *first_line, const void *second_line, void *ranking)
{
	const struct line_ranks *context = ranking;
	const struct folded_row *first = first_line;
	const struct folded_row *second = second_line;
	return compare_names(context->order, first->thread, first->path != STACK_ROOT,
			     second->thread, second->path != STACK_ROOT)
		       ?: COMPARE(context->rank_of_path[first->path],
				  context->rank_of_path[second->path]);
}

void folded_order_init(struct folded_order *order, const struct profile *profile,
		       const struct stack_list *list)
{
	*order = (struct folded_order){0};
	stacks_init(&order->tree);
	add_lines(order, profile, list);
	if (!order->lines.count)
		return;
	AUTO_FREE uint32_t *rank_of_path = rank_paths(order);
	qsort_r(order->lines.items, order->lines.count, sizeof *order->lines.items, compare_lines,
		&(struct line_ranks){order, rank_of_path});
	struct folded_row *kept = order->lines.items;
	for (const struct folded_row *line = kept + 1; line <= ARRAY_LAST(&order->lines); line++) {
		if (line->thread == kept->thread && line->path == kept->path)
			kept->period += line->period;
		else
			*++kept = *line;
	}
	order->lines.count = (size_t)(kept - order->lines.items) + 1;
}

void folded_order_deinit(struct folded_order *order)
{
	ARRAY_FREE(&order->lines);
	stacks_deinit(&order->tree);
	text_pool_deinit(&order->names);
	ARRAY_FREE(&order->spelled);
}

void folded_order_append_stack(struct folded_order *order, const struct folded_row *line,
			       struct buffer *out)
{
	char *const *names = order->names.texts.items;
	number_list *spelled = &order->spelled;
	for (uint32_t path = line->path; path != STACK_ROOT;
	     path = stacks_parent(&order->tree, path))
		ARRAY_PUSH(spelled, stacks_frame(&order->tree, path));
	buffer_append_text(out, names[line->thread]);
	while (spelled->count) {
		ARRAY_PUSH(out, ';');
		buffer_append_text(out, names[spelled->items[--spelled->count]]);
	}
}
