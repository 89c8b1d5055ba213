#include "core/query/events.h"

struct event_sums {
	const struct event_record *description; /* NULL for no event. */
	struct weight weight;
};

struct listed_event {
	struct event_sums sums;  /* First, so that its columns also describe `exact`. */
	struct event_sums exact; /* The precise event that runs beside it. */
	bool selected;
};

enum {
	LISTED,
	EXACT
};

#define STEP(field) .offset = offsetof(struct fallback_step, field)
static const struct column FALLBACK_COLUMNS[] = {
	{"tried", NULL, COLUMN_TEXT, STEP(tried)},
	{"error", NULL, COLUMN_TEXT, STEP(error)},
	{"remedy", NULL, COLUMN_TEXT, STEP(remedy)},
	{0},
};

static const struct event_record *description_of(const void *row)
{
	return ((const struct event_sums *)row)->description;
}

static struct cell_value name_of(const void *row)
{
	return cell_of_text(description_of(row)->name);
}

static struct cell_value requested_of(const void *row)
{
	return cell_of_text(description_of(row)->requested);
}

static struct cell_value unit_of(const void *row)
{
	return cell_of_text(event_unit(description_of(row)->kind)->name);
}

static struct cell_value precise_ip_of(const void *row)
{
	return cell_of_count(description_of(row)->attr.precise_ip);
}

static struct table fallbacks_of(const void *row)
{
	const struct event_record *event = description_of(row);
	return table_over(FALLBACK_COLUMNS, event->fallbacks, event->fallback_count,
			  sizeof *event->fallbacks, 0);
}

static struct table exact_of(const void *row);

#define EVENT(field) .offset = offsetof(struct listed_event, field)
static const struct column EVENT_COLUMNS[] = {
	{"name", NULL, COLUMN_TEXT, .compute = name_of},
	{"requested", NULL, COLUMN_TEXT, .compute = requested_of},
	{"unit", NULL, COLUMN_TEXT, .compute = unit_of},
	{"precise_ip", NULL, COLUMN_COUNT, .compute = precise_ip_of},
	{"samples", NULL, COLUMN_COUNT, EVENT(sums.weight.samples)},
	{"period", NULL, COLUMN_COUNT, EVENT(sums.weight.period)},
	{"fallbacks", NULL, COLUMN_ARRAY, .nested = fallbacks_of},
	{"selected", NULL, COLUMN_BOOL, EVENT(selected), .only_in = VARIANT(LISTED)},
	{"exact_addresses", NULL, COLUMN_OBJECT, .nested = exact_of, .only_in = VARIANT(LISTED)},
	{0},
};

static struct table exact_of(const void *row)
{
	const struct event_sums *exact = &((const struct listed_event *)row)->exact;
	const size_t count = exact->description ? 1 : 0;
	return table_variant(table_over(EVENT_COLUMNS, exact, count, sizeof *exact, 0), EXACT);
}

static struct event_sums sums_of(struct queries *queries, struct selection selection,
				 uint32_t number)
{
	const struct profile_event *event = &queries->profile->events.items[number];
	if (!selection.from_ns && selection.to_ns == UNKNOWN)
		return (struct event_sums){&event->description, {event->samples, event->period}};
	struct event_sums sums = {.description = &event->description};
	selection.event = number;
	struct scan scan = scan_start(queries, &selection);
	for (const struct entry *entry; (entry = scan_next(&scan));)
		weight_add(&sums.weight, weight_of(entry));
	return sums;
}

void events_query(struct queries *queries, const struct selection *selection, struct table *table)
{
	const struct profile *profile = queries->profile;
	ARRAY(struct listed_event) rows = {0};
	for (uint32_t number = 0; number < profile_event_count(profile); number++)
		ARRAY_PUSH(&rows,
			   (struct listed_event){sums_of(queries, *selection, number),
						 .selected = number ==
							     selection_event(profile, selection)});
	const uint32_t exact = profile_address_event(profile);
	if (rows.count && exact != NO_ID)
		rows.items[0].exact = sums_of(queries, *selection, exact);
	*table = TABLE_OF(EVENT_COLUMNS, &rows, 0);
}
