/* Every value that was read from a counter, as a table. */
#include "core/query/time/overhead.h"

struct read_row {
	struct exit_read read;
	const char *event;
	bool polled;
};

#define READ(field) .offset = offsetof(struct read_row, field)
static const struct column READ_COLUMNS[] = {
	{"time_ns", NULL, COLUMN_DURATION, READ(read.point.time_ns)},
	{"pid", NULL, COLUMN_ID, READ(read.pid)},
	{"tid", NULL, COLUMN_ID, READ(read.tid)},
	{"event", NULL, COLUMN_TEXT, READ(event)},
	{"value", NULL, COLUMN_COUNT, READ(read.point.values[COUNTER_VALUE])},
	{"enabled_ns", NULL, COLUMN_DURATION, READ(read.point.values[COUNTER_ENABLED_NS])},
	{"running_ns", NULL, COLUMN_DURATION, READ(read.point.values[COUNTER_RUNNING_NS])},
	{"polled", NULL, COLUMN_BOOL, READ(polled)},
	{0},
};

typedef ARRAY(struct read_row) read_rows;

static int compare_reads(const void *first_row, const void *second_row)
{
	const struct exit_read *first = &((const struct read_row *)first_row)->read;
	const struct exit_read *second = &((const struct read_row *)second_row)->read;
	return COMPARE(first->point.time_ns, second->point.time_ns)
		       ?: COMPARE(map_pair(first->counter, (uint32_t)first->tid),
				  map_pair(second->counter, (uint32_t)second->tid));
}

static void add_read(const struct ledger *ledger, const struct selection *selection,
		     struct exit_read read, bool polled, read_rows *rows)
{
	uint64_t *values = read.point.values;
	if (!values[COUNTER_ENABLED_NS])
		values[COUNTER_ENABLED_NS] = values[COUNTER_RUNNING_NS] = UNKNOWN;
	if (read.point.time_ns >= selection->from_ns && read.point.time_ns < selection->to_ns)
		ARRAY_PUSH(rows, (struct read_row){read, ledger->counters.items[read.counter].name,
						   polled});
}

void reads_query(struct queries *queries, const struct selection *selection, struct table *table)
{
	const struct ledger *ledger = &queries->profile->ledger;
	read_rows rows = {0};
	for (uint32_t number = 0; number < ledger->counters.count; number++) {
		const struct counter *counter = &ledger->counters.items[number];
		for (size_t index = 1; index < counter->polled.points.count; index++)
			add_read(ledger, selection,
				 (struct exit_read){counter->polled.points.items[index], number,
						    counter->pid, counter->tid},
				 true, &rows);
	}
	ARRAY_EACH(read, &ledger->exit_reads)
		add_read(ledger, selection, *read, false, &rows);
	ARRAY_SORT(&rows, compare_reads);
	for (size_t index = 0; !queries->profile->run.timed && index < rows.count; index++)
		rows.items[index].read.point.time_ns = UNKNOWN;
	*table = TABLE_OF(READ_COLUMNS, &rows, 0);
}
