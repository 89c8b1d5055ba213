#include "core/query/time/overhead_columns.h"

#define OVERHEAD(field) .offset = offsetof(struct overhead, field)
const struct column TOTALS_COLUMNS[] = {
	{"samples", "kept", COLUMN_COUNT, OVERHEAD(kept)},
	{"lost", "lost by the kernel", COLUMN_COUNT, OVERHEAD(summary.lost)},
	{"dropped", "dropped by ptop", COLUMN_COUNT, OVERHEAD(summary.dropped)},
	{NULL, "in all", COLUMN_COUNT, OVERHEAD(taken)},
	{"throttled_ns", "throttled for", COLUMN_DURATION, OVERHEAD(summary.throttled_ns)},
	{0},
};

enum {
	OF_TARGET,
	OF_PTOP
};

#define COST(field) .offset = offsetof(struct cost_row, field)
static const struct column COST_COLUMNS[] = {
	{"key", NULL, COLUMN_TEXT, COST(key)},
	{"count", NULL, COLUMN_COUNT, COST(count), .only_in = VARIANT(OF_TARGET)},
	{"ns", NULL, COLUMN_DURATION, COST(ns)},
	{"percent", NULL, COLUMN_PERCENT, COST(percent)},
	{"measured_ns", NULL, COLUMN_DURATION, COST(measured_ns), .only_in = VARIANT(OF_TARGET)},
	{"estimated_ns", NULL, COLUMN_DURATION, COST(estimated_ns), .only_in = VARIANT(OF_TARGET)},
	{0},
};

static struct cell_value source_of(const void *overhead)
{
	static const char *const KEYS[] = {
		[COST_ESTIMATED] = "estimated", [COST_FROM_KERNEL] = "kernel"};
	return cell_of_text(KEYS[((const struct overhead *)overhead)->summary.cost_source]);
}

static struct table target_parts_of(const void *overhead)
{
	const struct cost_row *rows = ((const struct overhead *)overhead)->costs;
	return table_over(COST_COLUMNS, rows, COST_PART_COUNT, sizeof *rows, 0);
}

static struct table self_stages_of(const void *overhead)
{
	const struct cost_row *rows = ((const struct overhead *)overhead)->stages;
	return table_variant(table_over(COST_COLUMNS, rows, STAGE_COUNT, sizeof *rows, 0), OF_PTOP);
}

const struct column OVERHEAD_COLUMNS[] = {
	{"source", NULL, COLUMN_TEXT, .compute = source_of},
	{"target_percent", NULL, COLUMN_PERCENT, OVERHEAD(summary.cost_percent)},
	{"measured_percent", NULL, COLUMN_PERCENT, OVERHEAD(measured_percent)},
	{"estimated_percent", NULL, COLUMN_PERCENT, OVERHEAD(estimated_percent)},
	{"self_percent", NULL, COLUMN_PERCENT, OVERHEAD(self_percent)},
	{"target_parts", NULL, COLUMN_MAP, .nested = target_parts_of},
	{"self_stages", NULL, COLUMN_MAP, .nested = self_stages_of},
	{"memory_bytes", NULL, COLUMN_SIZE, OVERHEAD(memory_bytes)},
	{"memory_budget_bytes", NULL, COLUMN_SIZE, OVERHEAD(memory_budget_bytes)},
	{"ring_bytes", NULL, COLUMN_SIZE, OVERHEAD(ring_bytes)},
	{"ring_peak_percent", NULL, COLUMN_PERCENT, OVERHEAD(ring_peak_percent)},
	{"hidden_kernel_percent", NULL, COLUMN_PERCENT, OVERHEAD(summary.hidden_kernel_percent)},
	{0},
};

static struct cell_value cause_of(const void *row)
{
	static const char *const KEYS[] = {"ring", "hardware", "dropped", "throttled"};
	return cell_of_text(KEYS[((const struct gap_row *)row)->gap.kind]);
}

#define GAP(field) .offset = offsetof(struct gap_row, field)
const struct column GAP_COLUMNS[] = {
	{"from_ns", NULL, COLUMN_DURATION, GAP(gap.from_ns)},
	{"to_ns", NULL, COLUMN_DURATION, GAP(gap.to_ns)},
	{"cpu", NULL, COLUMN_ID, GAP(gap.cpu)},
	{"count", NULL, COLUMN_COUNT, GAP(gap.amount), .only_in = VARIANT(GAPS_LOSSES)},
	{"cause", NULL, COLUMN_TEXT, .compute = cause_of, .only_in = VARIANT(GAPS_LOSSES)},
	{"exact", NULL, COLUMN_BOOL, GAP(gap.exact), .only_in = VARIANT(GAPS_LOSSES)},
	{"throttled_ns", NULL, COLUMN_DURATION, GAP(gap.amount),
	 .only_in = VARIANT(GAPS_THROTTLES)},
	{"remedy", NULL, COLUMN_CHARS, GAP(remedy)},
	{0},
};

struct figure {
	struct label name;
	struct cell_value value;
	struct gap gap; /* A figure of the whole run has no times and no CPU. */
};

static struct cell_value value_of(const void *figure)
{
	return ((const struct figure *)figure)->value;
}

#define FIGURE(field) .offset = offsetof(struct figure, field)
static const struct column FIGURE_COLUMNS[] = {
	{"name", NULL, COLUMN_CHARS, FIGURE(name)},
	{"value", NULL, COLUMN_REAL, .compute = value_of},
	{"from_ns", NULL, COLUMN_DURATION, FIGURE(gap.from_ns)},
	{"to_ns", NULL, COLUMN_DURATION, FIGURE(gap.to_ns)},
	{"cpu", NULL, COLUMN_ID, FIGURE(gap.cpu)},
	{0},
};

static const struct gap NO_GAP = {.from_ns = UNKNOWN, .to_ns = UNKNOWN, .cpu = NO_CPU};

/* `key` is that of a column of the totals or of the costs. */
static struct figure figure_of(const struct overhead *overhead, const char *key)
{
	struct table table = TABLE_OF_ROW(TOTALS_COLUMNS, overhead);
	if (!table_column(&table, key))
		table.columns = OVERHEAD_COLUMNS;
	return (struct figure){label_of("%s", key),
			       cell_read(&table, table_column(&table, key), overhead), NO_GAP};
}

void overhead_figures_query(struct queries *queries, const struct selection *selection,
			    struct table *table)
{
	static const char *const BEFORE_COUNTERS[] = {
		"samples",        "lost",         "dropped",      "throttled_ns",     "source",
		"target_percent", "self_percent", "memory_bytes", "ring_peak_percent"};
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(queries, selection, &overhead);
	ARRAY(struct figure) rows = {0};
	for (size_t index = 0; index < COUNT_OF(BEFORE_COUNTERS); index++)
		ARRAY_PUSH(&rows, figure_of(&overhead, BEFORE_COUNTERS[index]));
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		ARRAY_PUSH(&rows,
			   (struct figure){label_of("%s", METRICS[metric].key),
					   cell_of_real(overhead.readings[metric].value), NO_GAP});
	ARRAY_PUSH(&rows, figure_of(&overhead, "measured_percent"));
	ARRAY_PUSH(&rows, figure_of(&overhead, "estimated_percent"));
	ARRAY_EACH(row, &overhead.gaps)
		ARRAY_PUSH(&rows, (struct figure){label_of("gap_%s", cause_of(row).text),
						  cell_of_count(row->gap.amount), row->gap});
	*table = TABLE_OF(FIGURE_COLUMNS, &rows, 0);
}

#define READING(field) .offset = offsetof(struct counter_reading, field)
const struct column READING_COLUMNS[] = {
	{"value", NULL, COLUMN_REAL, READING(value)},
	{"counted_percent", NULL, COLUMN_PERCENT, READING(counted_percent)},
	{0},
};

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
