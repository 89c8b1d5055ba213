/* Folded stacks: one line for each distinct stack, sorted as text. */
#include <inttypes.h>

#include "core/base/text.h"
#include "core/model/code/labels.h"
#include "core/query/stacks/stack_list.h"
#include "output/export/exports.h"

struct line {
	const char **names; /* From the root, then NULL. Equal names are one pointer. */
	struct weight weight;
};

struct folded_names {
	struct map of_function;
	struct text_pool texts;
};

static void folded_names_deinit(struct folded_names *names)
{
	map_deinit(&names->of_function);
	text_pool_deinit(&names->texts);
}

static const char *intern_name(struct folded_names *names, const char *name)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_escaped(&safe, *name ? name : "[unknown]", ";", (const char *const[]){":"});
	return intern_text(&names->texts, buffer_text(&safe));
}

static struct line line_of(const struct profile *profile, const struct stack_row *row,
			   struct folded_names *names)
{
	size_t depth = 0;
	uint32_t root = STACK_ROOT;
	for (uint32_t node = row->stack; node != STACK_ROOT;
	     node = stacks_parent(&profile->stacks, node)) {
		root = node;
		depth++;
	}
	/* A line that was read from folded stacks starts with its thread already. */
	const bool has_thread =
		depth &&
		profile->code.frames.items[stacks_frame(&profile->stacks, root)].names_thread;
	depth += !has_thread;
	const struct line line = {memory_zeroed(depth + 1, sizeof *line.names), row->weight};
	if (!has_thread)
		line.names[0] = intern_name(names, row->thread_name);
	for (uint32_t node = row->stack; node != STACK_ROOT;
	     node = stacks_parent(&profile->stacks, node)) {
		const uint32_t function = profile_function_of(profile, node);
		uint64_t *name = map_at(&names->of_function, function);
		if (!*name)
			*name = (uintptr_t)intern_name(
				names, labels_for_export(&profile->code.functions.items[function],
							 &names->texts));
		line.names[--depth] = map_pointer(*name);
	}
	return line;
}

/* A byte of the first name, or what follows it in the line. */
static int byte_at(const char **names, size_t index)
{
	const uint8_t end = names[1] ? ';' : 0;
	return (uint8_t)names[0][index] ?: end;
}

/* As strcmp would order the lines, which are too large to be all in memory as text. */
static int compare_lines(const void *first_line, const void *second_line)
{
	const char **first = ((const struct line *)first_line)->names;
	const char **second = ((const struct line *)second_line)->names;
	for (; *first && *first == *second; first++)
		second++;
	if (!*first || !*second)
		return COMPARE(*first != NULL, *second != NULL);
	size_t same = 0;
	while ((*first)[same] == (*second)[same])
		same++;
	return byte_at(first, same) - byte_at(second, same);
}

/* The period that every sample has, or 0 if they differ. Unsampled time has no samples. */
static uint64_t common_period(const struct stack_list *list)
{
	uint64_t period = 0;
	ARRAY_EACH(row, &list->rows) {
		const struct weight weight = row->weight;
		if (!weight.samples)
			continue;
		period = period ? period : weight.period / weight.samples;
		if (!period || weight.period % period || weight.period / period != weight.samples)
			return 0;
	}
	return period;
}

/* A timer's period, if all samples weigh a multiple of it, or else 1. Some kernels give a late
 * sample the ticks that it skipped, and one such must not turn the counts into nanoseconds. */
static uint64_t common_tick(const struct stack_list *list, const struct event_record *event)
{
	const uint64_t rate = event->attr.sample_period;
	if (!event_role(event->kind)->cpu_time || !rate)
		return 1;
	const uint64_t tick = MAX(event->attr.freq ? NS_PER_S / rate : rate, 1);
	ARRAY_EACH(row, &list->rows)
		if (row->weight.samples && row->weight.period % tick)
			return 1;
	return tick;
}

/* The period that counts 1. */
static uint64_t unit_of(const struct stack_list *list, const struct event_record *event)
{
	if (event_role(event->kind)->total_word)
		return event_unit(event->kind)->folded_step;
	return common_period(list) ?: common_tick(list, event);
}

/* Counts that were read with fractions get them back. */
static void append_count(struct buffer *out, uint64_t count, int places)
{
	buffer_format(out, "%0*" PRIu64, places + 1, count);
	for (; places && *ARRAY_LAST(out) == '0'; places--)
		out->count--;
	if (!places)
		return;
	ARRAY_PUSH(out, 0);
	uint8_t *point = ARRAY_LAST(out) - places;
	memmove(point + 1, point, (size_t)places);
	*point = '.';
}

bool folded_write(struct queries *queries, const struct selection *selection, struct stream *stream,
		  struct error *error)
{
	(void)error;
	const struct profile *profile = queries->profile;
	if (!profile->events.count)
		return true;
	const struct event_record *event =
		&profile->events.items[selection_event(profile, selection)].description;
	CLEANUP(stack_list_deinit) struct stack_list list;
	stack_list_query(queries, selection, &list);
	ARRAY(struct line) lines = {0};
	CLEANUP(folded_names_deinit) struct folded_names names = {0};
	ARRAY_EACH(row, &list.rows)
		ARRAY_PUSH(&lines, line_of(profile, row, &names));
	ARRAY_SORT(&lines, compare_lines);
	const uint64_t unit = unit_of(&list, event);
	/* Remainders carry over, or the unsampled time of many brief threads would round to
	 * nothing. */
	uint64_t carried = unit / 2;
	ARRAY_EACH(line, &lines) {
		uint64_t count = 0;
		/* Stacks that differ only in their addresses make one line. */
		if (line != ARRAY_LAST(&lines) && compare_lines(line, line + 1) == 0) {
			weight_add(&line[1].weight, line->weight);
		} else {
			carried += line->weight.period % unit;
			count = line->weight.period / unit + carried / unit;
			carried %= unit;
		}
		if (count && !stream->failed) {
			for (const char **name = line->names; *name; name++) {
				buffer_append_text(&stream->text, *name);
				buffer_append_text(&stream->text, name[1] ? ";" : " ");
			}
			append_count(&stream->text, count, (int)event->decimals);
			stream_end_line(stream);
		}
		free((void *)line->names);
	}
	ARRAY_FREE(&lines);
	return true;
}
