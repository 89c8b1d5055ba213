#include "pmu/capture/tables/event_table.h"

#include <errno.h>

#include "pmu/cost/patches.h"

static const int ROW_ATTEMPTS = 3;

void event_table_add_column(struct event_table *table, struct event_column column)
{
	column.attr.inherit_thread = column.attr.inherit && table->threads_only;
	/* A software counter has no cost to report: it writes nothing and is never multiplexed. */
	if (table->patched &&
	    (column.purpose < PURPOSE_COUNTER || column.attr.type != PERF_TYPE_SOFTWARE))
		patched_attr_set(&column.attr, PATCHED_ATTR_ALL);
	/* The decoder finds a record's id by the layout of the first event that it knows. */
	if (column.purpose != PURPOSE_COUNTER)
		column.wire_event = wire_add_event(&table->rings->format, &column.attr);
	ARRAY_PUSH(&table->columns, column);
}

static void close_cells_from(struct event_table *table, size_t first)
{
	while (table->cells.count > first) {
		const int descriptor = table->cells.items[--table->cells.count].descriptor;
		if (descriptor >= 0)
			table->kernel->close(descriptor);
	}
}

static int open_cell(struct event_table *table, const struct event_column *column, pid_t tid,
		     unsigned long flags)
{
	const struct kernel *kernel = table->kernel;
	const size_t first = table->rows.count * table->columns.count;
	const int leader = column->leader < 0
				   ? -1
				   : table->cells.items[first + (size_t)column->leader].descriptor;
	const int descriptor = kernel_open(kernel, &column->attr, tid, column->cpu, leader, flags);
	if (descriptor < 0 && (column->purpose < PURPOSE_COUNTER || errno == ESRCH))
		return errno;
	ARRAY_PUSH(&table->cells, (struct event_cell){.descriptor = descriptor});
	if (descriptor < 0)
		return 0;
	uint64_t id = 0;
	if (kernel->control(descriptor, PERF_EVENT_IOC_ID, (uintptr_t)&id) != 0)
		return errno;
	wire_add_id(&table->rings->format, id, column->wire_event);
	*map_at(&table->cell_of_id, id) = table->cells.count;
	if (column->output >= 0 &&
	    kernel->control(descriptor, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)column->output) != 0)
		return errno;
	return 0;
}

static int add_row(struct event_table *table, pid_t tid, unsigned long flags)
{
	const size_t first = table->cells.count;
	int cause = EINVAL;
	/* Joining a group fails if the thread swaps its events with a sibling's at that moment. */
	for (int attempt = 0; cause == EINVAL && attempt < ROW_ATTEMPTS; attempt++) {
		cause = 0;
		for (size_t index = 0; !cause && index < table->columns.count; index++)
			cause = open_cell(table, &table->columns.items[index], tid, flags);
		if (cause)
			close_cells_from(table, first);
	}
	if (!cause)
		ARRAY_PUSH(&table->rows, tid);
	return cause;
}

int event_table_add_row(struct event_table *table, pid_t tid)
{
	return add_row(table, tid, 0);
}

int event_table_add_cpu_row(struct event_table *table, int cgroup)
{
	table->first_scan_rows = 1;
	return add_row(table, cgroup, cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP);
}

/* Columns open in order, so a thread that inherited one has inherited those before it. */
static void turn_off_duplicates(struct event_table *table, size_t last)
{
	for (size_t index = last - last % table->columns.count; index <= last; index++) {
		struct event_cell *cell = &table->cells.items[index];
		if (!cell->duplicate && cell->descriptor >= 0)
			table->kernel->control(cell->descriptor, PERF_EVENT_IOC_DISABLE, 0);
		cell->duplicate = true;
	}
}

const struct event_column *event_table_identify(struct event_table *table, uint64_t id, pid_t tid,
						bool *wanted)
{
	const uint64_t number = map_get(&table->cell_of_id, id);
	if (!number || number > table->cells.count)
		return NULL;
	const size_t width = table->columns.count;
	const size_t column = (number - 1) % width;
	*wanted = !table->cells.items[number - 1].duplicate;
	if (*wanted && table->rows.count > table->first_scan_rows && tid > 0) {
		uint64_t *previous =
			map_at(&table->cell_of_task, map_pair((uint32_t)tid, (uint32_t)column));
		const uint64_t later = MAX(*previous, number) - 1;
		if (*previous && *previous != number &&
		    !table->cells.items[*previous - 1].duplicate &&
		    later / width >= table->first_scan_rows) {
			turn_off_duplicates(table, later);
			*wanted = false;
			*previous = MIN(*previous, number);
		} else {
			*previous = number;
		}
	}
	return &table->columns.items[column];
}

void event_table_forget(struct event_table *table, pid_t tid)
{
	for (uint32_t column = 0; table->cell_of_task.count && column < table->columns.count;
	     column++)
		map_remove(&table->cell_of_task, map_pair((uint32_t)tid, column));
}

struct wire_read event_table_read(const struct event_table *table,
				  const struct event_column *column)
{
	const uint64_t format = column->attr.read_format;
	struct wire_read total = {0};
	for (size_t row = 0; row < table->rows.count; row++) {
		const struct event_cell *cell = event_table_cell(table, row, column);
		uint64_t words[5];
		const ssize_t size =
			cell->descriptor < 0 || cell->duplicate
				? 0
				: table->kernel->read(cell->descriptor, words, sizeof words);
		struct wire_read read =
			wire_read_begin(cursor_over(words, (size_t)MAX(size, 0)), format);
		if (!wire_read_next(&read))
			continue;
		total.value += read.value;
		total.enabled_ns += read.enabled_ns == UNKNOWN ? 0 : read.enabled_ns;
		total.running_ns += read.running_ns == UNKNOWN ? 0 : read.running_ns;
		total.lost += read.lost == UNKNOWN ? 0 : read.lost;
	}
	return total;
}

struct cost_record event_table_read_cost(const struct event_table *table)
{
	/* The columns of one event are on different CPUs, so their rotations add up. */
	AUTO_FREE ARRAY(struct cost_record) by_number = {0};
	ARRAY_EACH(column, &table->columns) {
		ARRAY_EXTEND(&by_number, column->number + 1);
		const bool measured = patched_attr_flags(&column->attr) & PATCHED_ATTR_OVERHEAD;
		for (size_t row = 0; measured && row < table->rows.count; row++)
			patches_add_event_cost(table->kernel,
					       event_table_cell(table, row, column)->descriptor,
					       &by_number.items[column->number]);
	}
	struct cost_record sum = {.from_kernel = true};
	ARRAY_EACH(cost, &by_number)
		patches_add_cost(&sum, cost, true);
	return sum;
}

bool event_table_has_ended(struct event_table *table, bool only_named)
{
	for (; table->ended_rows < table->rows.count; table->ended_rows++) {
		const size_t row = table->ended_rows;
		if (only_named && map_get(&table->descendants, (uint64_t)table->rows.items[row]))
			continue;
		if (!table->kernel->has_ended(
			    event_table_cell(table, row, table->columns.items)->descriptor))
			return false;
	}
	return true;
}

void event_table_disable(const struct event_table *table)
{
	ARRAY_EACH(cell, &table->cells)
		if (cell->descriptor >= 0)
			table->kernel->control(cell->descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

void event_table_enable(const struct event_table *table, enum event_purpose purpose, bool enabled)
{
	const unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	ARRAY_EACH(column, &table->columns)
		for (size_t row = 0; column->purpose == purpose && row < table->rows.count; row++) {
			const struct event_cell *cell = event_table_cell(table, row, column);
			if (cell->descriptor >= 0 && !cell->duplicate)
				table->kernel->control(cell->descriptor, request, 0);
		}
}

void event_table_clear(struct event_table *table)
{
	close_cells_from(table, 0);
	ARRAY_FREE(&table->columns);
	ARRAY_FREE(&table->rows);
	ARRAY_FREE(&table->cells);
	map_deinit(&table->cell_of_id);
	map_deinit(&table->cell_of_task);
	map_deinit(&table->descendants);
	*table = (struct event_table){table->kernel, table->rings, table->patched,
				      .threads_only = table->threads_only};
}
