#include "core/query/events.h"

struct listed_event {
	const char *name;
	const char *requested;
	const char *unit;
	uint64_t precise_ip;
	struct weight weight;
	struct table fallbacks;
	bool selected;
	const struct listed_event *exact; /* The precise event that runs beside it, or NULL. */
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

static struct table fallbacks_of(const void *row)
{
	return ((const struct listed_event *)row)->fallbacks;
}

static struct table exact_of(const void *row);

#define EVENT(field) .offset = offsetof(struct listed_event, field)
static const struct column EVENT_COLUMNS[] = {
	{"name", NULL, COLUMN_TEXT, EVENT(name)},
	{"requested", NULL, COLUMN_TEXT, EVENT(requested)},
	{"unit", NULL, COLUMN_TEXT, EVENT(unit)},
	{"precise_ip", NULL, COLUMN_COUNT, EVENT(precise_ip)},
	{"samples", NULL, COLUMN_COUNT, EVENT(weight.samples)},
	{"period", NULL, COLUMN_COUNT, EVENT(weight.period)},
	{"fallbacks", NULL, COLUMN_ARRAY, .nested = fallbacks_of},
	{"selected", NULL, COLUMN_BOOL, EVENT(selected), .only_in = VARIANT(LISTED)},
	{"exact_addresses", NULL, COLUMN_OBJECT, .nested = exact_of, .only_in = VARIANT(LISTED)},
	{0},
};

static struct table exact_of(const void *row)
{
	const struct listed_event *exact = ((const struct listed_event *)row)->exact;
	return table_variant(table_over(EVENT_COLUMNS, exact, exact ? 1 : 0, sizeof *exact, 0),
			     EXACT);
}

static struct weight weight_in_range(struct queries *queries, struct selection selection,
				     uint32_t number)
{
	const struct profile_event *event = &queries->profile->events.items[number];
	if (!selection.from_ns && selection.to_ns == UNKNOWN)
		return (struct weight){event->samples, event->period};
	struct weight weight = {0};
	selection.event = number;
	struct scan scan = scan_start(queries, &selection);
	for (const struct entry *entry; (entry = scan_next(&scan));)
		weight_add(&weight, weight_of(entry));
	return weight;
}

void events_query(struct queries *queries, const struct selection *selection, struct table *table)
{
	const struct profile *profile = queries->profile;
	struct listed_event *rows = memory_zeroed(profile->events.count, sizeof *rows);
	for (uint32_t number = 0; number < profile->events.count; number++) {
		const struct event_record *event = &profile->events.items[number].description;
		rows[number] = (struct listed_event){
			.name = event->name,
			.requested = event->requested,
			.unit = event_unit(event->kind)->name,
			.precise_ip = event->attr.precise_ip,
			.weight = weight_in_range(queries, *selection, number),
			.fallbacks = table_over(FALLBACK_COLUMNS, event->fallbacks,
						event->fallback_count, sizeof *event->fallbacks, 0),
			.selected = number == selection_event(profile, selection)};
	}
	if (profile_address_event(profile) != NO_ID)
		rows[0].exact = &rows[profile_address_event(profile)];
	*table = table_over(EVENT_COLUMNS, rows, profile_event_count(profile), sizeof *rows, 0);
}
