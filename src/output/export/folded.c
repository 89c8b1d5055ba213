/* Folded stacks: one line for each distinct stack, sorted as text. */
#include <inttypes.h>

#include "output/export/exports.h"
#include "output/export/folded_order.h"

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
	CLEANUP(folded_order_deinit) struct folded_order order;
	folded_order_init(&order, profile, &list);
	const uint64_t unit = unit_of(&list, event);
	/* Remainders carry over, or the unsampled time of many brief threads would round to
	 * nothing. */
	uint64_t carried = unit / 2;
	ARRAY_EACH(line, &order.lines) {
		carried += line->period % unit;
		const uint64_t count = line->period / unit + carried / unit;
		carried %= unit;
		if (!count)
			continue;
		folded_order_append_stack(&order, line, &stream->text);
		buffer_append_text(&stream->text, " ");
		append_count(&stream->text, count, (int)event->decimals);
		if (!stream_end_line(stream))
			break;
	}
	return true;
}
